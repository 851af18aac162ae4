/* What a stream hands from call to call. */
#include "export/tracks.h"

tt_stream_state tt_add_state(tt_exporter *x, tt_form form) {
    const char *name = tt_onnx_format(x->o, "state.%zu.%s", x->states.count, x->o->label);
    return (tt_stream_state){tt_onnx_input(x->o, &x->o->main, &x->states, name, form), name, form};
}

void tt_set_next(tt_exporter *x, tt_stream_state state, tt_wire next) {
    tt_onnx_output(x->o, &x->next_states, tt_onnx_format(x->o, "next_%s", state.name), state.form,
                   next);
}

tt_wire tt_with_history(tt_exporter *x, tt_wire frames, size_t n_kept, size_t dim) {
    if (n_kept == 0) return frames;
    tt_form form = tt_batch_form(NULL, n_kept);
    if (dim) form.sizes[form.rank++] = (int64_t)dim;
    tt_stream_state kept = tt_add_state(x, form);
    tt_wire all = tt_onnx_concat(x->o, 1, TT_WIRES(kept.wire, frames));
    tt_set_next(x, kept, tt_onnx_slice(x->o, all, 1, -(int64_t)n_kept, INT64_MAX));
    return all;
}

static tt_wire is_zero(tt_onnx *o, tt_wire number) {
    return TT_ONNX(o, "Equal", number, tt_onnx_int(o, 0));
}

tt_carry tt_carry_in(tt_exporter *x, tt_track track, tt_wire initial, size_t dim) {
    tt_onnx *o = x->o;
    if (!track.is_streamed)
        return (tt_carry){initial ? initial : tt_repeated(x, tt_onnx_float(o, 0), dim, NULL),
                          track};
    tt_stream_state state = tt_add_state(x, tt_batch_form(NULL, dim));
    tt_wire before =
        initial ? TT_ONNX(o, "Where", is_zero(o, track.begin), initial, state.wire) : state.wire;
    return (tt_carry){before, track, state};
}

tt_wire tt_carry_out(tt_exporter *x, const tt_carry *carry, tt_wire after) {
    if (!carry->track.is_streamed) return after;
    after = TT_ONNX(x->o, "Where", is_zero(x->o, carry->track.count), carry->before, after);
    tt_set_next(x, carry->state, after);
    return after;
}

tt_wire tt_never_empty(tt_exporter *x, tt_wire frames, tt_track track) {
    tt_onnx *o = x->o;
    if (!track.is_streamed) return frames;
    tt_wire extra = tt_onnx_cast(o, is_zero(o, track.count), ONNX__ELEMENT__INT64);
    tt_wire only_after_time = tt_onnx_ints(o, TT_INTS(0, 0, 0, 0, 1, 0));
    return TT_ONNX(o, "Pad", frames, TT_ONNX(o, "Mul", extra, only_after_time));
}

tt_wire tt_trimmed(tt_exporter *x, tt_wire frames, tt_track track) {
    if (!track.is_streamed) return frames;
    return TT_ONNX(x->o, "Slice", frames, tt_onnx_int(x->o, 0), track.count, tt_onnx_int(x->o, 1));
}

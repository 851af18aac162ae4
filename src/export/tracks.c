/* Counting frames, and taking some of them. */
#include "export/tracks.h"

#include <string.h>

bool tt_is_streamed(const tt_exporter *x, const char *axis) {
    return x->streamed_axis && strcmp(x->streamed_axis, axis) == 0;
}

tt_track tt_input_span(tt_exporter *x, const char *axis, tt_wire input) {
    tt_onnx *o = x->o;
    tt_wire count = tt_onnx_slice(o, TT_ONNX(o, "Shape", input), 0, 1, 2);
    if (!tt_is_streamed(x, axis))
        return (tt_track){{axis, 1}, .begin = tt_onnx_int(o, 0), .end = count};
    tt_stream_state seen = tt_add_state(x, (tt_form){ONNX__ELEMENT__INT64, 1, {1}});
    tt_wire end = TT_ONNX(o, "Add", seen.wire, count);
    tt_set_next(x, seen, end);
    return (tt_track){{axis, 1}, .begin = seen.wire, .end = end};
}

tt_track tt_add_track(tt_exporter *x, tt_track track) {
    tt_onnx *o = x->o;
    track.is_streamed = tt_is_streamed(x, track.along.name);
    track.count = track.is_streamed ? TT_ONNX(o, "Sub", track.end, track.begin) : track.end;
    track.numbers = tt_onnx_range(o, track.begin, track.end);
    if (track.lengths)
        track.mask = TT_ONNX(o, "Less", tt_onnx_unsqueeze(o, track.numbers, TT_INTS(1)),
                             tt_onnx_unsqueeze(o, track.lengths, TT_INTS(1, 2)));
    tt_onnx_check(o, TT_PUSH(&x->tracks, track));
    return track;
}

static const tt_track *find_track(const tt_exporter *x, tt_timeline along, size_t lag) {
    for (size_t i = 0; i < x->tracks.count; i++)
        if (tt_same_timeline(x->tracks.items[i].along, along) && x->tracks.items[i].lag == lag)
            return &x->tracks.items[i];
    return NULL;
}

const tt_track *tt_first_track(const tt_exporter *x, const char *axis) {
    return find_track(x, (tt_timeline){axis, 1}, 0);
}

tt_wire tt_frames_ready(tt_exporter *x, tt_wire n, tt_wire lag, size_t stride) {
    tt_onnx *o = x->o;
    if (lag) n = TT_ONNX(o, "Max", TT_ONNX(o, "Sub", n, lag), tt_onnx_int(o, 0));
    if (stride == 1) return n;
    n = TT_ONNX(o, "Add", n, tt_onnx_int(o, (int64_t)stride - 1));
    return TT_ONNX(o, "Div", n, tt_onnx_int(o, (int64_t)stride));
}

tt_track tt_track_of(tt_exporter *x, tt_timeline along, size_t lag) {
    tt_onnx *o = x->o;
    const tt_track *known = find_track(x, along, lag), *first = tt_first_track(x, along.name);
    if (known || !first) return known ? *known : (tt_track){along};
    tt_wire before = lag ? tt_onnx_int(o, (int64_t)lag) : NULL;
    tt_wire after = lag ? TT_ONNX(o, "Where", x->is_last, tt_onnx_int(o, 0), before) : NULL;
    tt_track track = {along, lag, .begin = tt_frames_ready(x, first->begin, before, along.stride),
                      .end = tt_frames_ready(x, first->end, after, along.stride)};
    if (first->lengths) track.lengths = tt_frames_ready(x, first->lengths, NULL, along.stride);
    return tt_add_track(x, track);
}

tt_wire tt_without_padding(tt_exporter *x, tt_wire frames, tt_track track) {
    return track.mask ? TT_ONNX(x->o, "Where", track.mask, frames, tt_onnx_float(x->o, 0)) : frames;
}

tt_wire tt_frame_at(tt_exporter *x, tt_wire frames, tt_track track, tt_wire number) {
    tt_onnx *o = x->o;
    tt_wire is_it = TT_ONNX(o, "Equal", tt_onnx_unsqueeze(o, track.numbers, TT_INTS(1)),
                            tt_onnx_unsqueeze(o, number, TT_INTS(1, 2)));
    return tt_onnx_sum(o, TT_ONNX(o, "Where", is_it, frames, tt_onnx_float(o, 0)), 1, false);
}

static tt_wire frames_so_far(tt_track track) {
    return track.lengths ? track.lengths : track.end;
}

tt_wire tt_last_frame(tt_exporter *x, tt_wire frames, tt_track track) {
    tt_wire number = TT_ONNX(x->o, "Sub", frames_so_far(track), tt_onnx_int(x->o, 1));
    return tt_frame_at(x, frames, track, number);
}

tt_wire tt_per_frame(tt_exporter *x, tt_wire sum, tt_track track) {
    tt_onnx *o = x->o;
    tt_wire count = TT_ONNX(o, "Max", frames_so_far(track), tt_onnx_int(o, 1));
    count = tt_onnx_unsqueeze(o, tt_onnx_cast(o, count, ONNX__ELEMENT__FLOAT), TT_INTS(1));
    return TT_ONNX(o, "Div", sum, count);
}

/* The numbers of the frames that each frame of the track takes. */
static tt_wire tap_numbers(tt_onnx *o, tt_track track, tt_taps taps) {
    int64_t *offsets = tt_onnx_alloc(o, (size_t)taps.count, sizeof *offsets);
    for (int64_t k = 0; offsets && k < taps.count; k++)
        offsets[k] = taps.first + k * taps.dilation;
    tt_wire origins = track.numbers;
    if (taps.stride > 1) origins = TT_ONNX(o, "Mul", origins, tt_onnx_int(o, taps.stride));
    if (taps.count > 1) origins = tt_onnx_unsqueeze(o, origins, TT_INTS(1));
    return TT_ONNX(o, "Add", origins,
                   tt_onnx_constant(o, ONNX__ELEMENT__INT64, TT_INTS(taps.count), offsets));
}

/* Taps beyond the ends point to the filling, which is put after the frames. */
static tt_wire take(tt_exporter *x, const tt_value *value, tt_taps taps, tt_wire filling,
                    tt_track to) {
    tt_onnx *o = x->o;
    tt_track from = value->track;
    tt_wire frames = tt_flat_wire(x, value), numbers = tap_numbers(o, to, taps);
    if (from.mask) {
        tt_wire beyond = filling ? filling : tt_last_frame(x, frames, from);
        frames = TT_ONNX(o, "Where", from.mask, frames, tt_onnx_unsqueeze(o, beyond, TT_INTS(1)));
    }
    tt_wire last = TT_ONNX(o, "Sub", from.end, tt_onnx_int(o, 1));
    tt_wire inside = TT_ONNX(o, "Max", TT_ONNX(o, "Min", numbers, last), tt_onnx_int(o, 0));
    tt_wire places = inside;
    if (from.is_streamed) {
        int64_t behind = (int64_t)tt_divide_up(to.lag - from.lag, from.along.stride) - taps.first;
        int64_t n_kept = behind > 0 ? behind : 0;
        frames = tt_with_history(x, frames, (size_t)n_kept, value->shape.dim);
        places = TT_ONNX(o, "Sub", inside, TT_ONNX(o, "Sub", from.begin, tt_onnx_int(o, n_kept)));
    }
    if (filling) {
        frames = tt_onnx_concat(o, 1, TT_WIRES(frames, tt_onnx_unsqueeze(o, filling, TT_INTS(1))));
        tt_wire is_inside = TT_ONNX(o, "And", TT_ONNX(o, "Equal", numbers, inside),
                                    TT_ONNX(o, "Less", numbers, from.end));
        places = TT_ONNX(o, "Where", is_inside, places, tt_onnx_int(o, -1));
    }
    return tt_onnx_gather(o, frames, 1, places);
}

tt_wire tt_take_frames(tt_exporter *x, const tt_value *from, tt_taps taps, tt_wire filling,
                       tt_track *track) {
    int64_t ahead = taps.first + (int64_t)(taps.count - 1) * taps.dilation;
    tt_timeline along = from->track.along;
    size_t wait = from->track.is_streamed && ahead > 0 ? (size_t)ahead * along.stride : 0;
    along.stride *= (size_t)taps.stride;
    *track = tt_track_of(x, along, from->track.lag + wait);
    return take(x, from, taps, filling, *track);
}

const tt_value *tt_delayed(tt_exporter *x, const tt_value *value, size_t lag) {
    if (!value->track.is_streamed || value->track.lag == lag) return value;
    tt_track track = tt_track_of(x, value->track.along, lag);
    tt_value *delayed = tt_onnx_alloc(x->o, 1, sizeof *delayed);
    if (!delayed) return value;
    tt_wire frames = take(x, value, (tt_taps){1, 0, 1, 1}, NULL, track);
    *delayed = tt_shaped_value(x, frames, value->shape, &track);
    return delayed;
}

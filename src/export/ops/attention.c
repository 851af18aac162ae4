/* Attention as two products and a softmax. */
#include <float.h>
#include <math.h>

#include "export/ops/rules.h"

enum { QUERIES, KEYS, VALUES };

/* A stream keeps all of its keys and values, so these states grow. */
static tt_wire all_so_far(tt_exporter *x, const tt_value *value) {
    tt_wire frames = tt_without_padding(x, tt_flat_wire(x, value), value->track);
    if (!value->track.is_streamed) return frames;
    const char *earlier = tt_onnx_format(x->o, "earlier.%zu", x->states.count);
    tt_stream_state state = tt_add_state(x, tt_batch_form(earlier, value->shape.dim));
    frames = tt_onnx_concat(x->o, 1, TT_WIRES(state.wire, frames));
    state.form.names[1] = tt_onnx_format(x->o, "next_%s", earlier);
    tt_set_next(x, state, frames);
    return frames;
}

static tt_wire by_head(tt_onnx *o, tt_wire frames, size_t dim, size_t heads, tt_ints order) {
    return tt_onnx_transpose(o, tt_onnx_reshape(o, frames, 2, TT_INTS(heads, dim / heads)), order);
}

/* The scores are [batch, heads, queries, keys]. */
static tt_wire hide_keys(tt_onnx *o, tt_wire scores, tt_track keys, bool is_causal) {
    tt_wire hidden = tt_onnx_float(o, -FLT_MAX / 2);
    tt_wire numbers = tt_onnx_range(o, tt_onnx_int(o, 0), keys.end), is_seen = NULL;
    if (is_causal) /* which hides the padding too */
        is_seen =
            TT_ONNX(o, "LessOrEqual", numbers, tt_onnx_unsqueeze(o, keys.numbers, TT_INTS(1)));
    else if (keys.lengths)
        is_seen = TT_ONNX(o, "Less", numbers, tt_onnx_unsqueeze(o, keys.lengths, TT_INTS(1, 2, 3)));
    return is_seen ? TT_ONNX(o, "Where", is_seen, scores, hidden) : scores;
}

static tt_value attention(tt_exporter *x, const tt_node *node) {
    tt_onnx *o = x->o;
    size_t heads = (size_t)tt_number_named(node, "heads"), lag = 0;
    bool is_causal = tt_number_named(node, "causal") != 0, has_frames = tt_has_frames(node->shape);
    const tt_value *in[VALUES + 1];
    for (size_t i = QUERIES; i <= VALUES; i++) {
        in[i] = tt_translate(x, node->inputs[i]);
        lag = tt_max(lag, in[i]->track.lag);
    }
    for (size_t i = QUERIES; i <= VALUES; i++)
        in[i] = tt_delayed(x, in[i], lag);
    if (!is_causal) tt_need_whole(x, node, in[KEYS]->track, "causal attention");

    size_t dim = in[KEYS]->shape.dim, head_dim = dim / heads;
    tt_wire q = tt_flat_wire(x, in[QUERIES]);
    q = TT_ONNX(o, "Mul", q, tt_onnx_float(o, 1 / sqrt((double)head_dim)));
    if (!has_frames) q = tt_onnx_unsqueeze(o, q, TT_INTS(1));
    q = by_head(o, q, dim, heads, TT_INTS(0, 2, 1, 3));
    tt_wire k = by_head(o, all_so_far(x, in[KEYS]), dim, heads, TT_INTS(0, 2, 3, 1));
    tt_wire v = by_head(o, all_so_far(x, in[VALUES]), node->shape.dim, heads, TT_INTS(0, 2, 1, 3));
    tt_wire scores = hide_keys(o, TT_ONNX(o, "MatMul", q, k), in[KEYS]->track, is_causal);
    tt_wire found = TT_ONNX(o, "MatMul", TT_ONNX(o, "Softmax", scores), v);
    found = tt_onnx_transpose(o, found, TT_INTS(0, 2, 1, 3));

    tt_value value = *in[QUERIES];
    value.wire = tt_onnx_reshape(o, found, value.n_leading, TT_INTS(node->shape.dim));
    value.shape = node->shape;
    return value;
}

const tt_onnx_rule tt_attention_rules[] = {
    {"attention", .along_time = attention},
    {0},
};

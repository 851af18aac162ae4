/* Ops that move frames in time, pool them, or spread one sample over them. */
#include <string.h>

#include "graph/op.h"

enum { X, INITIAL };

/* Such values would overflow a tap's 32 bits, and no sequence has use for them. */
enum { LONGEST_REACH = 1 << 15 };

/* Takes the taps of x along `axis`. Outside a sequence they are `initial`, except that a window of
 * truncated training sees the end of the one before. */
static tt_operand take_frames(tt_emitter *e, tt_operand x, tt_axis axis, tt_taps taps,
                              tt_operand initial) {
    tt_past past = tt_emit_recall(e, initial, x.cols, taps.first < 0 ? (size_t)-taps.first : 0);
    tt_operand taken = tt_emit_gather_frames(e, x, axis, taps, past.before);
    tt_emit_remember(e, past, x);
    return taken;
}

static tt_operand filling(tt_emitter *e, size_t cols, double value) {
    return value == 0 ? TT_NOTHING : tt_emit_constant(e, tt_rows_along(TT_SEQUENCES), cols, value);
}

enum { OFFSET, INITIAL_VALUE };

static tutti_status delay_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_frames(node, inputs[X]));
    TT_TRY(tt_check_initial(node, inputs[INITIAL], inputs[X]->shape.dim, inputs[X]));
    if (inputs[INITIAL] && tt_setting_of(node, INITIAL_VALUE) != 0)
        return tt_node_fails(node, "it takes an initial node or an initial value, not both");
    return tt_shape_like_input(node, inputs);
}

static tt_taps delay_taps(const tt_node *node) {
    int32_t offset = (int32_t)tt_setting_of(node, OFFSET);
    return (tt_taps){1, node->op->reach == TT_LATER_FRAME ? offset : -offset, 1, 1};
}

static tt_operand delay_forward(tt_emitter *e, tt_site *site) {
    if (site->node->op->reach == TT_LATER_FRAME) tt_need_whole_sequences(e, site);
    tt_operand x = site->in[X]->value;
    tt_operand initial = site->in[INITIAL]
                             ? site->in[INITIAL]->value
                             : filling(e, x.cols, tt_setting_of(site->node, INITIAL_VALUE));
    return take_frames(e, x, site->axis, delay_taps(site->node), initial);
}

/* Delaying zeros behind an initial 1 marks the frames that took the initial value. */
static tt_operand delay_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_taps taps = delay_taps(site->node);
    if (input == X) return tt_emit_scatter_frames(e, site->gradient, site->axis, taps);
    tt_operand zeros = tt_emit_constant(e, site->value, 1, 0);
    tt_operand is_initial = take_frames(e, zeros, site->axis, taps, filling(e, 1, 1));
    return tt_emit_sum_over_time(e, TT_EMIT_MAP(e, site->gradient, {TT_MULTIPLY, is_initial}));
}

enum { STRIDE, FIRST, COUNT, DILATION, FILL };

static tutti_status subsample_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_frames(node, inputs[X]));
    node->shape = inputs[X]->shape;
    node->shape.along.stride *= (size_t)tt_setting_of(node, STRIDE);
    return TUTTI_OK;
}

static tutti_status window_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(subsample_shape(node, inputs));
    tt_shape frame = node->shape;
    if (frame.rank == TUTTI_MAX_RANK)
        return tt_shapes_mismatch(node, inputs[X], NULL, "a sample has no room for another axis");
    size_t sizes[TUTTI_MAX_RANK] = {(size_t)tt_setting_of(node, COUNT)};
    memcpy(sizes + 1, frame.sizes, frame.rank * sizeof *sizes);
    node->shape = tt_resized(frame, sizes, frame.rank + 1);
    return TUTTI_OK;
}

/* "subsample" has only the first of the settings. */
static tt_taps window_taps(const tt_node *node) {
    return (tt_taps){(int32_t)tt_max(1, (size_t)tt_setting_of(node, COUNT)),
                     (int32_t)tt_setting_of(node, FIRST), (int32_t)tt_setting_of(node, DILATION),
                     (int32_t)tt_setting_of(node, STRIDE)};
}

static tt_operand window_forward(tt_emitter *e, tt_site *site) {
    tt_taps taps = window_taps(site->node);
    if (taps.first + (taps.count - 1) * taps.dilation > 0) tt_need_whole_sequences(e, site);
    tt_operand x = site->in[X]->value;
    return take_frames(e, x, site->axis, taps, filling(e, x.cols, tt_setting_of(site->node, FILL)));
}

/* Labels that are fed as classes stay classes. */
static tt_operand subsample_forward(tt_emitter *e, tt_site *site) {
    tt_operand sparse = site->in[X]->sparse;
    if (!sparse.space) return window_forward(e, site);
    site->sparse =
        tt_emit_gather_frames(e, sparse, site->axis, window_taps(site->node), TT_NOTHING);
    return tt_emit(e, (tt_instr){TT_LOOKUP, tt_new_like(e, site->sparse, site->node->shape.dim),
                                 site->sparse});
}

static tt_operand window_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return tt_emit_scatter_frames(e, site->gradient, site->in[input]->axis,
                                  window_taps(site->node));
}

static tutti_status pooled_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_frames(node, inputs[X]));
    node->shape = inputs[X]->shape;
    node->shape.along = TT_EACH_SEQUENCE;
    return TUTTI_OK;
}

static tt_taps end_taps(const tt_site *site) {
    return (tt_taps){1, 0, 1, 1, .from_end = strcmp(site->node->op->name, "last") == 0};
}

static tt_operand end_forward(tt_emitter *e, tt_site *site) {
    return tt_emit_gather_frames(e, site->in[X]->value, TT_SEQUENCES, end_taps(site), TT_NOTHING);
}

static tt_operand end_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return tt_emit_scatter_frames(e, site->gradient, site->in[input]->axis, end_taps(site));
}

static tt_operand spread(tt_emitter *e, tt_operand per_sequence, tt_axis axis) {
    return tt_emit_gather_frames(e, per_sequence, axis, TT_EVERY_FRAME, TT_NOTHING);
}

static tt_operand sum_forward(tt_emitter *e, tt_site *site) {
    return tt_emit_sum_over_time(e, site->in[X]->value);
}

static tt_operand sum_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return spread(e, site->gradient, site->in[input]->axis);
}

static tt_operand mean_forward(tt_emitter *e, tt_site *site) {
    site->saved[0] = tt_emit_lengths(e, site->in[X]->axis);
    return TT_EMIT_MAP(e, sum_forward(e, site), {TT_DIVIDE_OR_0, site->saved[0]});
}

static tt_operand mean_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand each = TT_EMIT_MAP(e, site->gradient, {TT_DIVIDE_OR_0, site->saved[0]});
    return spread(e, each, site->in[input]->axis);
}

enum { LIKE = 1 };

static tutti_status broadcast_shape(tt_node *node, const tt_node *const *inputs) {
    if (!tt_is_per_sequence(inputs[X]->shape) || !tt_has_frames(inputs[LIKE]->shape))
        return tt_shapes_mismatch(node, inputs[X], inputs[LIKE],
                                  "their first axes must be the sequences, and one of frames");
    node->shape = inputs[X]->shape;
    node->shape.along = inputs[LIKE]->shape.along;
    return TUTTI_OK;
}

static tt_operand broadcast_forward(tt_emitter *e, tt_site *site) {
    return spread(e, site->in[X]->value, site->axis);
}

static tt_operand broadcast_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return input == X ? tt_emit_sum_over_time(e, site->gradient) : TT_NOTHING;
}

#define REACH(name)                                                                                \
    { name, TT_WHOLE, 1, 1, LONGEST_REACH }
#define DELAY(name, direction)                                                                     \
    {                                                                                              \
        name, 1, delay_shape, delay_forward, delay_backward,                                       \
            .n_optional = 1, .reach = (direction),                                                 \
            .settings = {REACH("offset"), TT_NUMBER("initial", 0)},                                \
    }
#define POOLING(name, forward, backward)                                                           \
    { name, 1, pooled_shape, forward, backward, .reach = TT_MANY_FRAMES }

const tt_op tt_time_ops[] = {
    DELAY("past_value", TT_EARLIER_FRAME),
    DELAY("future_value", TT_LATER_FRAME),
    {"subsample", 1, subsample_shape, subsample_forward, window_backward, .reach = TT_MANY_FRAMES,
     .settings = {REACH("stride")}},
    {"window", 1, window_shape, window_forward, window_backward, .reach = TT_MANY_FRAMES,
     .settings = {REACH("stride"),
                  {"first", TT_WHOLE, 0, -LONGEST_REACH, LONGEST_REACH},
                  REACH("count"),
                  REACH("dilation"),
                  TT_NUMBER("fill", 0)}},
    POOLING("first", end_forward, end_backward),
    POOLING("last", end_forward, end_backward),
    POOLING("sum_over_time", sum_forward, sum_backward),
    POOLING("mean_over_time", mean_forward, mean_backward),
    {"broadcast_over_time", 2, broadcast_shape, broadcast_forward, broadcast_backward,
     .reach = TT_MANY_FRAMES},
    {0},
};

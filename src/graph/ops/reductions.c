/* Ops that work along some dimensions of a sample. Those are moved to the end and folded into rows,
 * so that the row instructions serve them all. */
#include "graph/op.h"

enum { AXES };

/* A bit for each dimension that the setting names; without it, for all. */
static unsigned chosen_axes(const tt_node *node, tt_shape shape) {
    const tutti_setting *axes = &node->settings[AXES];
    unsigned chosen = axes->count ? 0 : ~0U;
    for (size_t i = 0; i < axes->count; i++)
        chosen |= 1U << tt_axis_index(shape, axes->values[i]);
    return chosen;
}

static tutti_status along_shape(tt_node *node, const tt_node *const *inputs) {
    for (size_t i = 0; i < node->settings[AXES].count; i++)
        TT_TRY(tt_check_axis(node, inputs[0], node->settings[AXES].values[i]));
    return tt_shape_like_input(node, inputs);
}

/* A reduced dimension stays, with the size 1, so that the result broadcasts against its source. */
static tt_shape reduced(const tt_node *node, tt_shape shape) {
    unsigned chosen = chosen_axes(node, shape);
    for (size_t d = 0; d < shape.rank; d++)
        if (chosen >> d & 1) shape = tt_resized_at(shape, d, 1);
    return shape;
}

static tutti_status reduce_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(along_shape(node, inputs));
    node->shape = reduced(node, node->shape);
    return TUTTI_OK;
}

static tt_shape source_shape(const tt_site *site) {
    return site->in[0]->node->shape;
}

static size_t n_reduced(const tt_site *site) {
    return source_shape(site).dim / reduced(site->node, source_shape(site)).dim;
}

static tt_strides chosen_last(const tt_site *site) {
    tt_shape shape = source_shape(site);
    unsigned chosen = chosen_axes(site->node, shape);
    size_t order[TUTTI_MAX_RANK] = {0}, count = 0;
    for (unsigned is_chosen = 0; is_chosen < 2; is_chosen++)
        for (size_t d = 0; d < shape.rank; d++)
            if ((chosen >> d & 1) == is_chosen) order[count++] = d;
    return tt_transposed_strides(shape, order);
}

static tt_operand to_rows(tt_emitter *e, const tt_site *site, tt_operand x) {
    tt_strides strides = chosen_last(site);
    return tt_fold(e, tt_emit_gather(e, x, tt_strided(&strides, x.cols)), n_reduced(site));
}

static tt_operand from_rows(tt_emitter *e, const tt_site *site, tt_operand rows) {
    tt_strides strides = chosen_last(site);
    size_t dim = source_shape(site).dim;
    return tt_emit_scatter(e, tt_fold(e, rows, dim), tt_strided(&strides, dim));
}

enum { ROWS, FOUND };

/* The sum is the transpose of a broadcast. Only along the last dimensions are rows faster. */
static tt_operand sum_forward(tt_emitter *e, tt_site *site) {
    tt_shape from = source_shape(site), to = site->node->shape;
    tt_operand x = site->in[0]->value;
    if (tt_last_size(to) == 1)
        return tt_fold(e, tt_emit_by_row(e, TT_ROW_SUM, to_rows(e, site, x)), to.dim);
    tt_strides strides = tt_broadcast_strides(to, from);
    return tt_emit_scatter(e, x, tt_strided(&strides, to.dim));
}

static tt_operand sum_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand dy = site->gradient;
    if (dy.cols == 1) return tt_emit_repeat(e, dy, site->in[input]->value.cols, dy);
    tt_strides strides = tt_broadcast_strides(site->node->shape, source_shape(site));
    return tt_emit_gather(e, dy, tt_strided(&strides, dy.cols));
}

static tt_operand averaged(tt_emitter *e, const tt_site *site, tt_operand x) {
    return TT_EMIT_MAP(e, x, {TT_SCALE, .constant = 1 / (double)n_reduced(site)});
}

static tt_operand mean_forward(tt_emitter *e, tt_site *site) {
    return averaged(e, site, sum_forward(e, site));
}

static tt_operand mean_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return averaged(e, site, sum_backward(e, site, input));
}

static tt_operand extreme_forward(tt_emitter *e, tt_site *site) {
    tt_operand rows = site->saved[ROWS] = to_rows(e, site, site->in[0]->value), ranked = rows;
    if (site->node->op->step == TT_SMALLER)
        ranked = TT_EMIT_MAP(e, rows, {TT_SCALE, .constant = -1});
    site->saved[FOUND] = tt_emit_by_row(e, TT_ROW_ARGMAX, ranked);
    tt_instr pick = {TT_ROW_PICK, tt_new_like(e, rows, 1), rows, site->saved[FOUND]};
    return tt_fold(e, tt_emit(e, pick), site->node->shape.dim);
}

static tt_operand extreme_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand rows = site->saved[ROWS], dy = tt_fold(e, site->gradient, 1);
    tt_operand hot =
        tt_emit_fill(e, rows, rows.cols, (tt_step){TT_ADD_ONE_HOT, site->saved[FOUND], 1});
    return from_rows(e, site, TT_EMIT_MAP(e, hot, {TT_MULTIPLY, dy}));
}

static tt_operand log_probabilities(tt_emitter *e, const tt_site *site) {
    return TT_EMIT_MAP(e, site->saved[ROWS], {TT_SUBTRACT, site->saved[FOUND]});
}

static tt_operand probabilities(tt_emitter *e, const tt_site *site) {
    return TT_EMIT_MAP(e, log_probabilities(e, site), {TT_EXP});
}

static void find_normalizers(tt_emitter *e, tt_site *site) {
    site->saved[ROWS] = to_rows(e, site, site->in[0]->value);
    site->saved[FOUND] = tt_emit_by_row(e, TT_ROW_LOG_SUM_EXP, site->saved[ROWS]);
}

static tt_operand log_sum_exp_forward(tt_emitter *e, tt_site *site) {
    find_normalizers(e, site);
    return tt_fold(e, site->saved[FOUND], site->node->shape.dim);
}

static tt_operand log_sum_exp_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand dy = tt_fold(e, site->gradient, 1);
    return from_rows(e, site, TT_EMIT_MAP(e, probabilities(e, site), {TT_MULTIPLY, dy}));
}

static tt_operand softmax_forward(tt_emitter *e, tt_site *site) {
    find_normalizers(e, site);
    site->saved[ROWS] = probabilities(e, site);
    return from_rows(e, site, site->saved[ROWS]);
}

/* dx = y (dy - sum of y dy) */
static tt_operand softmax_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand y = site->saved[ROWS], dy = to_rows(e, site, site->gradient);
    tt_operand mean = tt_emit_by_row(e, TT_ROW_SUM, TT_EMIT_MAP(e, dy, {TT_MULTIPLY, y}));
    return from_rows(e, site, TT_EMIT_MAP(e, dy, {TT_SUBTRACT, mean}, {TT_MULTIPLY, y}));
}

static tt_operand log_softmax_forward(tt_emitter *e, tt_site *site) {
    find_normalizers(e, site);
    return from_rows(e, site, log_probabilities(e, site));
}

/* dx = dy - softmax(x) (sum of dy) */
static tt_operand log_softmax_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand dy = to_rows(e, site, site->gradient), sum = tt_emit_by_row(e, TT_ROW_SUM, dy);
    return from_rows(e, site,
                     TT_EMIT_MAP(e, probabilities(e, site), {TT_MULTIPLY, sum},
                                 {TT_SCALE, .constant = -1}, {TT_ADD, dy}));
}

#define REDUCTION(name, ...)                                                                       \
    {                                                                                              \
        name, 1, reduce_shape, __VA_ARGS__, .settings = { TT_AXIS("axes", TT_WHOLE_LIST) }         \
    }
#define SOFTMAX(name, ...)                                                                         \
    {                                                                                              \
        name, 1, along_shape, __VA_ARGS__, .settings = { TT_AXIS("axis", TT_WHOLE) }               \
    }

const tt_op tt_reduction_ops[] = {
    REDUCTION("reduce_sum", sum_forward, sum_backward),
    REDUCTION("reduce_mean", mean_forward, mean_backward),
    REDUCTION("reduce_max", extreme_forward, extreme_backward, TT_LARGER),
    REDUCTION("reduce_min", extreme_forward, extreme_backward, TT_SMALLER),
    REDUCTION("reduce_log_sum_exp", log_sum_exp_forward, log_sum_exp_backward),
    SOFTMAX("softmax", softmax_forward, softmax_backward),
    SOFTMAX("log_softmax", log_softmax_forward, log_softmax_backward),
    {0},
};

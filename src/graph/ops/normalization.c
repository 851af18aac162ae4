/* Mean 0 and variance 1 along the last dimension: within each sample, or for each of its channels
 * over the minibatch. Gain and bias are ordinary nodes after these. */
#include "backend/fused.h"
#include "graph/op.h"

enum { EPSILON, MOMENTUM };
enum { RESULT, INVERSE, COUNT };

static tt_operand by_channel(tt_emitter *e, const tt_site *site, tt_operand x) {
    return tt_fold(e, x, tt_last_size(site->node->shape));
}

static tt_operand standardize_forward(tt_emitter *e, tt_site *site) {
    tt_operand x = by_channel(e, site, site->in[0]->value);
    site->saved[INVERSE] = tt_new_like(e, x, 1);
    site->saved[RESULT] = tt_emit(e, (tt_instr){TT_STANDARDIZE, tt_new_like(e, x, x.cols), x,
                                                .also[TT_INVERSE_DEVIATION] = site->saved[INVERSE],
                                                .epsilon = tt_setting_of(site->node, EPSILON)});
    return tt_fold(e, site->saved[RESULT], site->node->shape.dim);
}

static tt_operand standardize_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand dy = by_channel(e, site, site->gradient);
    tt_instr instr = {TT_STANDARDIZE_GRAD, tt_new_like(e, dy, dy.cols), dy, site->saved[RESULT],
                      .in[TT_INVERSE_DEVIATION] = site->saved[INVERSE]};
    return tt_fold(e, tt_emit(e, instr), site->node->shape.dim);
}

enum { X, MEAN, VARIANCE };

static tutti_status batch_norm_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_per_sample(node, inputs[X]));
    if (inputs[MEAN] == inputs[VARIANCE])
        return tt_node_fails(node, "'%s' cannot be both its mean and its variance",
                             inputs[MEAN]->name);
    for (size_t i = MEAN; i <= VARIANCE; i++) {
        if (inputs[i]->op->kind != TT_OP_RUNNING)
            return tt_node_fails(node, "'%s' must be a node of the op 'running'", inputs[i]->name);
        TT_TRY(tt_check_matrix(node, inputs[i], 1, tt_last_size(inputs[X]->shape), inputs[X]));
    }
    return tt_shape_like_input(node, inputs);
}

/* The sums of the columns of all the parts, side by side, in one exchange. */
static tt_operand global_sums(tt_emitter *e, tt_operand first, tt_operand second) {
    tt_operand sums[] = {tt_emit_column_sum(e, first),
                         second.space ? tt_emit_column_sum(e, second) : second};
    tt_operand own = tt_emit_join(e, sums[0], sums, second.space ? 2 : 1);
    if (!e->mode.in_unison) return own;
    return tt_emit(e, (tt_instr){TT_AGREE, tt_new_like(e, own, own.cols), own});
}

/* A join copies the result, because no pass fuses one into the map that reads the old value. */
static void move_towards(tt_emitter *e, tt_operand running, tt_operand seen, tt_operand rate) {
    tt_operand moved =
        TT_EMIT_MAP(e, seen, {TT_SUBTRACT, running}, {TT_MULTIPLY, rate}, {TT_ADD, running});
    tt_emit(e, (tt_instr){TT_JOIN, running, .in = {moved}});
}

/* As PyTorch does, with the unbiased variance. Fewer than two values change nothing. */
static void keep_running(tt_emitter *e, const tt_site *site, tt_operand mean, tt_operand squares) {
    tt_operand freedom = TT_EMIT_MAP(e, site->saved[COUNT], {TT_SHIFT, .constant = -1});
    tt_operand rate = TT_EMIT_MAP(e, freedom, {TT_DIVIDE_OR_0, freedom},
                                  {TT_SCALE, .constant = tt_setting_of(site->node, MOMENTUM)});
    move_towards(e, site->in[MEAN]->value, mean, rate);
    move_towards(e, site->in[VARIANCE]->value, TT_EMIT_MAP(e, squares, {TT_DIVIDE_OR_0, freedom}),
                 rate);
}

/* Leaves x centred, and returns its variance. */
static tt_operand measure_minibatch(tt_emitter *e, tt_site *site, tt_operand *x) {
    if (e->mode.reproducible)
        tt_refuse(e, site, "a reproducible run cannot have batch normalisation; use layer norm");
    tt_operand sums = global_sums(e, *x, tt_emit_constant(e, *x, 1, 1));
    tt_operand count = site->saved[COUNT] = tt_some_columns(sums, x->cols, 1);
    tt_operand mean = TT_EMIT_MAP(e, tt_some_columns(sums, 0, x->cols), {TT_DIVIDE_OR_0, count});
    *x = TT_EMIT_MAP(e, *x, {TT_SUBTRACT, mean});
    tt_operand squares = global_sums(e, TT_EMIT_MAP(e, *x, {TT_SQUARE}), TT_NOTHING);
    keep_running(e, site, mean, squares);
    return TT_EMIT_MAP(e, squares, {TT_DIVIDE_OR_0, count});
}

static bool holds_its_moments(const tt_site *site) {
    return site->in[MEAN]->is_frozen || site->in[VARIANCE]->is_frozen;
}

static tt_operand batch_norm_forward(tt_emitter *e, tt_site *site) {
    tt_operand x = by_channel(e, site, site->in[X]->value), variance = site->in[VARIANCE]->value;
    if (e->mode.training && !holds_its_moments(site))
        variance = measure_minibatch(e, site, &x);
    else
        x = TT_EMIT_MAP(e, x, {TT_SUBTRACT, site->in[MEAN]->value});
    tt_operand deviation = TT_EMIT_MAP(
        e, variance, {TT_SHIFT, .constant = tt_setting_of(site->node, EPSILON)}, {TT_SQRT});
    site->saved[INVERSE] =
        TT_EMIT_MAP(e, tt_emit_constant(e, deviation, x.cols, 1), {TT_DIVIDE, deviation});
    site->saved[RESULT] = TT_EMIT_MAP(e, x, {TT_MULTIPLY, site->saved[INVERSE]});
    return tt_fold(e, site->saved[RESULT], site->node->shape.dim);
}

/* dx = (dy - mean of dy - y (mean of dy y)) / deviation */
static tt_operand batch_norm_backward(tt_emitter *e, const tt_site *site, size_t input) {
    if (input != X) return TT_NOTHING;
    tt_operand y = site->saved[RESULT], dy = by_channel(e, site, site->gradient);
    if (holds_its_moments(site))
        return tt_fold(e, TT_EMIT_MAP(e, dy, {TT_MULTIPLY, site->saved[INVERSE]}),
                       site->node->shape.dim);
    tt_operand sums = global_sums(e, dy, TT_EMIT_MAP(e, dy, {TT_MULTIPLY, y}));
    tt_operand less =
        TT_EMIT_MAP(e, sums, {TT_DIVIDE_OR_0, site->saved[COUNT]}, {TT_SCALE, .constant = -1});
    tt_operand dx = TT_EMIT_MAP(e, y, {TT_MULTIPLY, tt_some_columns(less, y.cols, y.cols)},
                                {TT_ADD, tt_some_columns(less, 0, y.cols)}, {TT_ADD, dy},
                                {TT_MULTIPLY, site->saved[INVERSE]});
    return tt_fold(e, dx, site->node->shape.dim);
}

#define EPSILON_RULE                                                                               \
    { "epsilon", TT_REAL, 1e-5, 1e-30, 1 }

const tt_op tt_normalization_ops[] = {
    {"standardize", 1, tt_shape_like_input, standardize_forward, standardize_backward,
     .settings = {EPSILON_RULE}},
    {"batch_norm", 3, batch_norm_shape, batch_norm_forward, batch_norm_backward,
     .reach = TT_MANY_FRAMES, .settings = {EPSILON_RULE, {"momentum", TT_REAL, 0.1, 0, 1}}},
    {0},
};

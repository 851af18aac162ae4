/* Losses and metrics. Each compares a network's output z with targets y, sample by sample. */
#include "graph/op.h"

enum { Z, Y };

static tutti_status score_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_per_sample(node, inputs[Z]));
    TT_TRY(tt_check_same_rows(node, inputs[Z], inputs[Y]));
    if (inputs[Z]->shape.dim != inputs[Y]->shape.dim)
        return tt_shapes_mismatch(node, inputs[Z], inputs[Y], "the last axes must agree");
    node->shape = tt_flat(inputs[Z]->shape, 1);
    return TUTTI_OK;
}

/* With classes as targets, this never builds their one-hot rows. */
static tt_step subtract_targets(tt_emitter *e, const tt_site *site, double factor) {
    const tt_site *y = site->in[Y];
    if (tt_classes_of(y).space) return (tt_step){TT_ADD_ONE_HOT, tt_classes_of(y), -factor};
    if (factor == 1) return (tt_step){TT_SUBTRACT, y->value};
    return (tt_step){TT_SUBTRACT, TT_EMIT_MAP(e, y->value, {TT_SCALE, .constant = factor})};
}

/* -ln softmax(z), times `factor` */
static tt_operand surprise(tt_emitter *e, const tt_site *site, tt_operand z, tt_operand factor) {
    return TT_EMIT_MAP(e, site->saved[0], {TT_SUBTRACT, z}, {TT_MULTIPLY, factor});
}

static tt_operand plain_cross_entropy(tt_emitter *e, const tt_site *site) {
    tt_operand z = site->in[Z]->value, classes = tt_classes_of(site->in[Y]);
    if (!classes.space)
        return tt_emit_by_row(e, TT_ROW_SUM, surprise(e, site, z, site->in[Y]->value));
    tt_operand picked = tt_emit(e, (tt_instr){TT_ROW_PICK, tt_new_like(e, z, 1), z, classes});
    return TT_EMIT_MAP(e, site->saved[0], {TT_SUBTRACT, picked});
}

/* Smoothing by s makes the targets (1 - s) y + s / classes. */
static tt_operand cross_entropy_forward(tt_emitter *e, tt_site *site) {
    tt_operand z = site->in[Z]->value;
    double s = tt_setting_of(site->node, 0);
    site->saved[0] = tt_emit_by_row(e, TT_ROW_LOG_SUM_EXP, z);
    tt_operand plain = plain_cross_entropy(e, site);
    if (s == 0) return plain;
    tt_operand uniform = TT_EMIT_MAP(e, tt_emit_by_row(e, TT_ROW_SUM, z),
                                     {TT_SCALE, .constant = -1 / (double)z.cols},
                                     {TT_ADD, site->saved[0]}, {TT_SCALE, .constant = s});
    return TT_EMIT_MAP(e, plain, {TT_SCALE, .constant = 1 - s}, {TT_ADD, uniform});
}

/* dz = softmax(z) (sum of the targets) - targets. Dense ones need not add up to 1. */
static tt_operand cross_entropy_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand z = site->in[Z]->value, mass = TT_NOTHING;
    double s = tt_setting_of(site->node, 0);
    const tt_step kept = {TT_SCALE, .constant = 1 - s};
    if (input == Y) return TT_EMIT_MAP(e, surprise(e, site, z, site->gradient), kept);
    if (!tt_classes_of(site->in[Y]).space)
        mass = TT_EMIT_MAP(e, tt_emit_by_row(e, TT_ROW_SUM, site->in[Y]->value), kept,
                           {TT_SHIFT, .constant = s});
    tt_step less_targets = subtract_targets(e, site, 1 - s);
    tt_operand p = TT_EMIT_MAP(e, z, {TT_SUBTRACT, site->saved[0]}, {TT_EXP});
    if (mass.space) p = TT_EMIT_MAP(e, p, {TT_MULTIPLY, mass});
    if (s > 0) p = TT_EMIT_MAP(e, p, {TT_SHIFT, .constant = -s / (double)z.cols});
    return TT_EMIT_MAP(e, p, less_targets, {TT_MULTIPLY, site->gradient});
}

static tt_operand squared_error_forward(tt_emitter *e, tt_site *site) {
    site->saved[0] = TT_EMIT_MAP(e, site->in[Z]->value, subtract_targets(e, site, 1));
    return tt_emit_by_row(e, TT_ROW_SUM, TT_EMIT_MAP(e, site->saved[0], {TT_SQUARE}));
}

static tt_operand squared_error_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->saved[0], {TT_MULTIPLY, site->gradient},
                       {TT_SCALE, .constant = input == Z ? 2 : -2});
}

/* ln(1 + e^z) - z y is the same loss, in a form that stays finite. */
static tt_operand logistic_forward(tt_emitter *e, tt_site *site) {
    tt_operand z = site->in[Z]->value;
    tt_operand zy = TT_EMIT_MAP(e, z, {TT_MULTIPLY, site->in[Y]->value});
    return tt_emit_by_row(e, TT_ROW_SUM, TT_EMIT_MAP(e, z, {TT_SOFTPLUS}, {TT_SUBTRACT, zy}));
}

static tt_operand logistic_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand z = site->in[Z]->value;
    tt_step chain = {TT_MULTIPLY, site->gradient};
    if (input == Y) return TT_EMIT_MAP(e, z, {TT_SCALE, .constant = -1}, chain);
    return TT_EMIT_MAP(e, z, {TT_SIGMOID}, subtract_targets(e, site, 1), chain);
}

static tt_operand classification_error_forward(tt_emitter *e, tt_site *site) {
    tt_operand truth = tt_best_classes(e, site->in[Y]);
    return TT_EMIT_MAP(e, tt_best_classes(e, site->in[Z]), {TT_DIFFERS, truth});
}

enum { SCORE, WEIGHT };

static tutti_status weighted_shape(tt_node *node, const tt_node *const *inputs) {
    if (inputs[SCORE]->shape.dim != 1 || inputs[WEIGHT]->shape.dim != 1)
        return tt_shapes_mismatch(node, inputs[SCORE], inputs[WEIGHT], "the last axes must be 1");
    return score_shape(node, inputs);
}

/* Its mean divides by the sum of the weights. */
static tt_operand weighted_forward(tt_emitter *e, tt_site *site) {
    tt_operand w = site->in[WEIGHT]->value, own = site->in[SCORE]->weight;
    site->weight = own.space ? TT_EMIT_MAP(e, own, {TT_MULTIPLY, w}) : w;
    return TT_EMIT_MAP(e, site->in[SCORE]->value, {TT_MULTIPLY, w});
}

static tt_operand weighted_backward(tt_emitter *e, const tt_site *site, size_t input) {
    if (input == WEIGHT) return TT_NOTHING;
    return TT_EMIT_MAP(e, site->gradient, {TT_MULTIPLY, site->in[WEIGHT]->value});
}

const tt_op tt_score_ops[] = {
    {"cross_entropy_with_softmax", 2, score_shape, cross_entropy_forward, cross_entropy_backward,
     .settings = {{"smoothing", TT_REAL, 0, 0, 1}}},
    {"squared_error", 2, score_shape, squared_error_forward, squared_error_backward},
    {"logistic", 2, score_shape, logistic_forward, logistic_backward},
    {"classification_error", 2, score_shape, classification_error_forward},
    {"weighted", 2, weighted_shape, weighted_forward, weighted_backward},
    {0},
};

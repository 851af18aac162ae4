/* Losses and metrics. Each compares a network's output z with targets y, sample by sample. */
#include "graph/op.h"

enum { Z, Y };

static tutti_status score_shape(tt_node *node, const tt_node *const *inputs) {
    if (inputs[Z]->shape.rows || inputs[Y]->shape.rows)
        return tt_shapes_mismatch(node, inputs, "both must have a value for each sample");
    if (inputs[Z]->shape.dim != inputs[Y]->shape.dim)
        return tt_shapes_mismatch(node, inputs, "the last axes must agree");
    node->shape = (tt_shape){0, 1};
    return TUTTI_OK;
}

#define SCORE_OP(name, forward, backward)                                                          \
    { name, TT_OP_COMPUTED, 2, score_shape, forward, backward }

/* With classes as targets, this never builds their one-hot rows. */
static tt_step subtract_targets(const tt_site *site) {
    const tt_site *y = site->in[Y];
    if (y->classes.space) return (tt_step){TT_ADD_ONE_HOT, y->classes, -1};
    return (tt_step){TT_SUBTRACT, y->value};
}

/* -ln softmax(z), times `factor` */
static tt_operand surprise(tt_emitter *e, const tt_site *site, tt_operand z, tt_operand factor) {
    return TT_EMIT_MAP(e, site->saved, {TT_SUBTRACT, z}, {TT_MULTIPLY, factor});
}

static tt_operand cross_entropy_forward(tt_emitter *e, tt_site *site) {
    tt_operand z = site->in[Z]->value, classes = site->in[Y]->classes;
    site->saved = tt_emit_by_row(e, TT_ROW_LOG_SUM_EXP, z);
    if (!classes.space)
        return tt_emit_by_row(e, TT_ROW_SUM, surprise(e, site, z, site->in[Y]->value));
    tt_operand picked = tt_emit(e, (tt_instr){TT_ROW_PICK, tt_new_temporary(e, 0, 1), z, classes});
    return TT_EMIT_MAP(e, site->saved, {TT_SUBTRACT, picked});
}

/* dz = softmax(z) (sum of y) - y. Dense targets need not add up to 1. */
static tt_operand cross_entropy_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand z = site->in[Z]->value;
    if (input == Y) return surprise(e, site, z, site->gradient);
    bool dense = !site->in[Y]->classes.space;
    tt_operand mass = dense ? tt_emit_by_row(e, TT_ROW_SUM, site->in[Y]->value) : (tt_operand){0};
    tt_operand p = TT_EMIT_MAP(e, z, {TT_SUBTRACT, site->saved}, {TT_EXP});
    if (dense) p = TT_EMIT_MAP(e, p, {TT_MULTIPLY, mass});
    return TT_EMIT_MAP(e, p, subtract_targets(site), {TT_MULTIPLY, site->gradient});
}

const tt_op tt_op_cross_entropy_with_softmax =
    SCORE_OP("cross_entropy_with_softmax", cross_entropy_forward, cross_entropy_backward);

static tt_operand squared_error_forward(tt_emitter *e, tt_site *site) {
    site->saved = TT_EMIT_MAP(e, site->in[Z]->value, subtract_targets(site));
    return tt_emit_by_row(e, TT_ROW_SUM, TT_EMIT_MAP(e, site->saved, {TT_SQUARE}));
}

static tt_operand squared_error_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->saved, {TT_MULTIPLY, site->gradient},
                       {TT_SCALE, .constant = input == Z ? 2 : -2});
}

const tt_op tt_op_squared_error =
    SCORE_OP("squared_error", squared_error_forward, squared_error_backward);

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
    return TT_EMIT_MAP(e, z, {TT_SIGMOID}, subtract_targets(site), chain);
}

const tt_op tt_op_logistic = SCORE_OP("logistic", logistic_forward, logistic_backward);

static tt_operand classification_error_forward(tt_emitter *e, tt_site *site) {
    const tt_site *y = site->in[Y];
    tt_operand truth = y->classes.space ? y->classes : tt_emit_by_row(e, TT_ROW_ARGMAX, y->value);
    tt_operand guess = tt_emit_by_row(e, TT_ROW_ARGMAX, site->in[Z]->value);
    return TT_EMIT_MAP(e, guess, {TT_DIFFERS, truth});
}

const tt_op tt_op_classification_error =
    SCORE_OP("classification_error", classification_error_forward, NULL);

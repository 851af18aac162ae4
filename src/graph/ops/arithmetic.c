/* The matrix product, and arithmetic by element. */
#include "graph/op.h"

static tutti_status times_shape(tt_node *node, const tt_node *const *inputs) {
    tt_shape weights = inputs[0]->shape, x = inputs[1]->shape;
    if (weights.rows == 0) return tt_shapes_mismatch(node, inputs, "the first must be fixed");
    if (weights.dim != x.dim) return tt_shapes_mismatch(node, inputs, "the last axes must agree");
    node->shape = (tt_shape){x.rows, weights.rows};
    return TUTTI_OK;
}

static tt_operand times_forward(tt_emitter *e, tt_site *site) {
    return tt_emit_product(e, site->in[1]->value, site->in[0]->value, TT_TRANSPOSE_B);
}

static tt_operand times_backward(tt_emitter *e, const tt_site *site, size_t input) {
    if (input == 0) return tt_emit_product(e, site->gradient, site->in[1]->value, TT_TRANSPOSE_A);
    return tt_emit_product(e, site->gradient, site->in[0]->value, TT_PLAIN);
}

const tt_op tt_op_times = {"times", TT_OP_COMPUTED, 2, times_shape, times_forward, times_backward};

static tutti_status pair_shape(tt_node *node, const tt_node *const *inputs) {
    tt_shape a = inputs[0]->shape, b = inputs[1]->shape;
    if (a.dim != b.dim) return tt_shapes_mismatch(node, inputs, "the last axes must agree");
    if (a.rows != b.rows && a.rows != 1 && b.rows != 1)
        return tt_shapes_mismatch(node, inputs, "the first axes must agree, or one must be 1");
    node->shape = a.rows == 1 ? b : a;
    return TUTTI_OK;
}

static tt_operand pair_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {site->node->op->step, site->in[1]->value});
}

static tt_operand plus_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)e, (void)input;
    return site->gradient;
}

static tt_operand minus_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return input == 0 ? site->gradient : TT_EMIT_MAP(e, site->gradient, {TT_SCALE, .constant = -1});
}

static tt_operand multiply_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->gradient, {TT_MULTIPLY, site->in[1 - input]->value});
}

#define PAIR_OP(name, step, backward)                                                              \
    { name, TT_OP_COMPUTED, 2, pair_shape, pair_forward, backward, step }

const tt_op tt_op_plus = PAIR_OP("plus", TT_ADD, plus_backward);
const tt_op tt_op_minus = PAIR_OP("minus", TT_SUBTRACT, minus_backward);
const tt_op tt_op_multiply = PAIR_OP("multiply", TT_MULTIPLY, multiply_backward);

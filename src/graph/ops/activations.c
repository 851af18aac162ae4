/* Functions of one input that keep its shape. */
#include "graph/op.h"

#define UNARY_OP(name, ...)                                                                        \
    { name, TT_OP_COMPUTED, 1, tt_shape_like_input, __VA_ARGS__ }

static tt_operand activation_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {site->node->op->step});
}

/* The derivative is taken from the output, so that the input need not be kept. */
static tt_operand activation_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return TT_EMIT_MAP(e, site->gradient, {site->node->op->gradient_step, site->value});
}

#define ACTIVATION(name, step, gradient_step)                                                      \
    UNARY_OP(name, activation_forward, activation_backward, step, gradient_step)

const tt_op tt_op_sigmoid = ACTIVATION("sigmoid", TT_SIGMOID, TT_SIGMOID_GRAD);
const tt_op tt_op_tanh = ACTIVATION("tanh", TT_TANH, TT_TANH_GRAD);
const tt_op tt_op_relu = ACTIVATION("relu", TT_RELU, TT_RELU_GRAD);

static tt_operand softmax_forward(tt_emitter *e, tt_site *site) {
    tt_operand x = site->in[0]->value;
    tt_operand normalizer = tt_emit_by_row(e, TT_ROW_LOG_SUM_EXP, x);
    return TT_EMIT_MAP(e, x, {TT_SUBTRACT, normalizer}, {TT_EXP});
}

/* dx = y (dy - sum of y dy) */
static tt_operand softmax_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_operand y = site->value, dy = site->gradient;
    tt_operand mean = tt_emit_by_row(e, TT_ROW_SUM, TT_EMIT_MAP(e, dy, {TT_MULTIPLY, y}));
    return TT_EMIT_MAP(e, dy, {TT_SUBTRACT, mean}, {TT_MULTIPLY, y});
}

const tt_op tt_op_softmax = UNARY_OP("softmax", softmax_forward, softmax_backward);

static tutti_status dropout_shape(tt_node *node, const tt_node *const *inputs) {
    if (inputs[0]->shape.rows == 0) return tt_shape_like_input(node, inputs);
    return TT_FAIL(TUTTI_ERR_USAGE, "node '%s' (dropout): '%s' must have a value for each sample",
                   node->name, inputs[0]->name);
}

/* Backward draws the mask again, which is cheaper than storing it. */
static tt_operand mask(tt_emitter *e, const tt_site *site, tt_operand x) {
    return e->training ? TT_EMIT_MAP(e, x, {TT_DROPOUT, .constant = site->number}) : x;
}

static tt_operand dropout_forward(tt_emitter *e, tt_site *site) {
    return mask(e, site, site->in[0]->value);
}

static tt_operand dropout_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return mask(e, site, site->gradient);
}

const tt_op tt_op_dropout = {"dropout",     TT_OP_COMPUTED,  1,
                             dropout_shape, dropout_forward, dropout_backward};

/* Decoders subtract this from the logits. The true logarithm of a prior of 0, or of any small
 * floor, would give a class that training never saw the best score in every frame. */
static const double unseen_log_prior = 1000;

static tt_operand log_prior_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {TT_LOG_OR, .constant = unseen_log_prior});
}

static tt_operand log_prior_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->gradient, {TT_DIVIDE_OR_0, site->in[input]->value});
}

const tt_op tt_op_log_prior = UNARY_OP("log_prior", log_prior_forward, log_prior_backward);

/* Functions of one element. */
#include <math.h>

#include "graph/op.h"
#include "graph/ops/meanings.h"

/* The constant of the step is the op's setting, if it has one. */
static tt_step step_of(const tt_site *site, tt_step_kind kind, tt_operand x) {
    return (tt_step){kind, x, tt_setting_of(site->node, 0)};
}

static tt_operand step_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, step_of(site, site->node->op->step, TT_NOTHING));
}

/* Where it can, the derivative is taken from the output, so that the input need not be kept. */
static tt_operand from_output(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return TT_EMIT_MAP(e, site->gradient,
                       step_of(site, site->node->op->gradient_step, site->value));
}

static tt_operand from_input(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand x = site->in[input]->value;
    return TT_EMIT_MAP(e, site->gradient, step_of(site, site->node->op->gradient_step, x));
}

static tt_operand square_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, from_input(e, site, input), {TT_SCALE, .constant = 2});
}

static tt_operand sqrt_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, from_output(e, site, input), {TT_SCALE, .constant = 0.5});
}

static tt_operand softplus_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->in[input]->value, {TT_SIGMOID}, {TT_MULTIPLY, site->gradient});
}

static tt_operand abs_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {TT_LEAKY, .constant = -1});
}

/* The slope at 0 is 0. */
static tt_operand abs_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return TT_EMIT_MAP(e, site->gradient, {TT_LEAKY_GRAD, site->in[input]->value, -1},
                       {TT_RELU_GRAD, site->value});
}

static tt_operand log_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {TT_LOG_OR, .constant = -INFINITY});
}

static tt_operand log_prior_forward(tt_emitter *e, tt_site *site) {
    return TT_EMIT_MAP(e, site->in[0]->value, {TT_LOG_OR, .constant = TT_UNSEEN_LOG_PRIOR});
}

static tt_operand scale_forward(tt_emitter *e, tt_site *site) {
    site->weight = site->in[0]->weight;
    return step_forward(e, site);
}

static tt_operand scale_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return TT_EMIT_MAP(e, site->gradient, step_of(site, TT_SCALE, TT_NOTHING));
}

static tt_operand same_value(tt_emitter *e, tt_site *site) {
    (void)e;
    return site->in[0]->value;
}

static tutti_status dropout_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_per_sample(node, inputs[0]));
    return tt_shape_like_input(node, inputs);
}

/* Backward draws the mask again, which is cheaper than storing it. */
static tt_operand mask(tt_emitter *e, const tt_site *site, tt_operand x) {
    return e->mode.training ? TT_EMIT_MAP(e, x, {TT_DROPOUT, .constant = site->number}) : x;
}

static tt_operand dropout_forward(tt_emitter *e, tt_site *site) {
    return mask(e, site, site->in[0]->value);
}

static tt_operand dropout_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return mask(e, site, site->gradient);
}

#define UNARY_OP(name, ...)                                                                        \
    { name, 1, tt_shape_like_input, __VA_ARGS__ }

const tt_op tt_activation_ops[] = {
    UNARY_OP("sigmoid", step_forward, from_output, TT_SIGMOID, TT_SIGMOID_GRAD),
    UNARY_OP("tanh", step_forward, from_output, TT_TANH, TT_TANH_GRAD),
    UNARY_OP("relu", step_forward, from_output, TT_RELU, TT_RELU_GRAD),
    UNARY_OP("leaky_relu", step_forward, from_output, TT_LEAKY, TT_LEAKY_GRAD,
             .settings = {{"slope", TT_REAL, 0.01, 0, 1}}),
    UNARY_OP("elu", step_forward, from_output, TT_ELU, TT_ELU_GRAD),
    UNARY_OP("gelu", step_forward, from_input, TT_GELU, TT_GELU_GRAD),
    UNARY_OP("swish", step_forward, from_input, TT_SWISH, TT_SWISH_GRAD),
    UNARY_OP("softplus", step_forward, softplus_backward, TT_SOFTPLUS),
    UNARY_OP("exp", step_forward, from_output, TT_EXP, TT_MULTIPLY),
    UNARY_OP("log", log_forward, from_input, .gradient_step = TT_DIVIDE),
    UNARY_OP("log_prior", log_prior_forward, from_input, .gradient_step = TT_DIVIDE_OR_0),
    UNARY_OP("sqrt", step_forward, sqrt_backward, TT_SQRT, TT_DIVIDE),
    UNARY_OP("square", step_forward, square_backward, TT_SQUARE, TT_MULTIPLY),
    UNARY_OP("abs", abs_forward, abs_backward),
    UNARY_OP("scale", scale_forward, scale_backward, TT_SCALE,
             .settings = {TT_NUMBER("factor", 1)}),
    UNARY_OP("stop_gradient", same_value),
    {"dropout", 1, dropout_shape, dropout_forward, dropout_backward},
    {0},
};

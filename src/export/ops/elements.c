/* Products, arithmetic, activations and norms. */
#include <math.h>

#include "export/ops/rules.h"
#include "graph/ops/meanings.h"

static tt_wire same(const tt_sample_site *s) {
    return s->in[0]->wire;
}

static tt_wire unary(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, s->onnx_op, s->in[0]->wire);
}

static tt_wire times_constant(tt_onnx *o, tt_wire x, double factor) {
    return TT_ONNX(o, "Mul", x, tt_onnx_float(o, factor));
}

static tt_wire leaky_relu(const tt_sample_site *s) {
    return TT_ONNX_WITH(s->x->o, "LeakyRelu", TT_WIRES(s->in[0]->wire),
                        tt_float_attribute("alpha", tt_number_named(s->node, "slope")));
}

static tt_wire gelu(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    tt_wire x = s->in[0]->wire;
    tt_wire step = TT_ONNX(o, "Erf", TT_ONNX(o, "Div", x, tt_onnx_float(o, M_SQRT2)));
    step = TT_ONNX(o, "Add", step, tt_onnx_float(o, 1));
    return times_constant(o, TT_ONNX(o, "Mul", x, step), 0.5);
}

static tt_wire swish(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, "Mul", s->in[0]->wire, TT_ONNX(s->x->o, "Sigmoid", s->in[0]->wire));
}

static tt_wire log_or(const tt_sample_site *s, double otherwise) {
    tt_onnx *o = s->x->o;
    tt_wire x = s->in[0]->wire, is_positive = TT_ONNX(o, "Greater", x, tt_onnx_float(o, 0));
    return TT_ONNX(o, "Where", is_positive, TT_ONNX(o, "Log", x), tt_onnx_float(o, otherwise));
}

static tt_wire logarithm(const tt_sample_site *s) {
    return log_or(s, -INFINITY);
}

static tt_wire log_prior(const tt_sample_site *s) {
    return log_or(s, TT_UNSEEN_LOG_PRIOR);
}

static tt_wire square(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, "Mul", s->in[0]->wire, s->in[0]->wire);
}

static tt_wire scale(const tt_sample_site *s) {
    return times_constant(s->x->o, s->in[0]->wire, tt_number_named(s->node, "factor"));
}

/* A sample of fewer dimensions gets the others after the batch and the time, not before. */
static tt_wire with_rank(const tt_sample_site *s, const tt_value *value) {
    size_t missing = s->node->shape.rank - value->shape.rank;
    if (missing == 0 || value->n_leading == 0) return value->wire;
    int64_t axes[TUTTI_MAX_RANK];
    for (size_t i = 0; i < missing; i++)
        axes[i] = (int64_t)(s->n_leading + i);
    return tt_onnx_unsqueeze(s->x->o, value->wire, (tt_ints){axes, missing});
}

static tt_wire binary(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, s->onnx_op, with_rank(s, s->in[0]), with_rank(s, s->in[1]));
}

static tt_wire times(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, "MatMul", s->in[1]->wire,
                   tt_fixed_transposed(s->x, s->node->inputs[0]));
}

static tt_wire embedding(const tt_sample_site *s) {
    tt_shape shape = s->in[0]->shape;
    tt_wire matrix = s->in[0]->wire;
    if (shape.rows == 1 || shape.rank > 1)
        matrix = tt_onnx_reshape(s->x->o, matrix, 0, TT_INTS(shape.rows, shape.dim));
    return TT_ONNX(s->x->o, "MatMul", s->in[1]->wire, matrix);
}

static tt_wire standardize(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    size_t dim = tt_last_size(s->node->shape);
    float *ones = tt_onnx_alloc(o, dim, sizeof *ones);
    for (size_t i = 0; ones && i < dim; i++)
        ones[i] = 1;
    tt_wire gain = tt_onnx_constant(o, ONNX__ELEMENT__FLOAT, TT_INTS(dim), ones);
    return TT_ONNX_WITH(o, "LayerNormalization", TT_WIRES(s->in[0]->wire, gain),
                        tt_float_attribute("epsilon", tt_number_named(s->node, "epsilon")));
}

static tt_wire batch_norm(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    tt_wire epsilon = tt_onnx_float(o, tt_number_named(s->node, "epsilon"));
    tt_wire variance = TT_ONNX(o, "Add", tt_flat_wire(s->x, s->in[2]), epsilon);
    tt_wire centred = TT_ONNX(o, "Sub", s->in[0]->wire, tt_flat_wire(s->x, s->in[1]));
    return TT_ONNX(o, "Div", centred, TT_ONNX(o, "Sqrt", variance));
}

const tt_onnx_rule tt_element_rules[] = {
    {"input"},
    {"parameter"},
    {"mean"},
    {"inverse_deviation"},
    {"running"},
    {"constant"},
    {"gradient", .refusal = "an exported model computes no gradients"},
    {"times", times},
    {"embedding", embedding},
    {"plus", binary, "Add"},
    {"minus", binary, "Sub"},
    {"multiply", binary, "Mul"},
    {"divide", binary, "Div"},
    {"maximum", binary, "Max"},
    {"minimum", binary, "Min"},
    {"sigmoid", unary, "Sigmoid"},
    {"tanh", unary, "Tanh"},
    {"relu", unary, "Relu"},
    {"leaky_relu", leaky_relu},
    {"elu", unary, "Elu"},
    {"gelu", gelu},
    {"swish", swish},
    {"softplus", unary, "Softplus"},
    {"exp", unary, "Exp"},
    {"log", logarithm},
    {"log_prior", log_prior},
    {"sqrt", unary, "Sqrt"},
    {"square", square},
    {"abs", unary, "Abs"},
    {"scale", scale},
    {"stop_gradient", same},
    {"dropout", same},
    {"standardize", standardize},
    {"batch_norm", batch_norm},
    {0},
};

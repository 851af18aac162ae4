/* Losses and metrics, for a model that is to score targets. */
#include "export/ops/rules.h"

enum { Z, Y };

static tt_wire flat(const tt_sample_site *s, size_t input) {
    return tt_flat_wire(s->x, s->in[input]);
}

static tt_wire summed(const tt_sample_site *s, tt_wire terms) {
    return tt_onnx_sum(s->x->o, terms, (int64_t)s->n_leading, true);
}

static tt_wire cross_entropy(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    double smoothing = tt_number_named(s->node, "smoothing");
    tt_wire targets = TT_ONNX(o, "Mul", flat(s, Y), tt_onnx_float(o, 1 - smoothing));
    targets = TT_ONNX(o, "Add", targets, tt_onnx_float(o, smoothing / (double)s->in[Z]->shape.dim));
    tt_wire surprise = TT_ONNX(o, "Neg", TT_ONNX(o, "LogSoftmax", flat(s, Z)));
    return summed(s, TT_ONNX(o, "Mul", surprise, targets));
}

static tt_wire squared_error(const tt_sample_site *s) {
    tt_wire error = TT_ONNX(s->x->o, "Sub", flat(s, Z), flat(s, Y));
    return summed(s, TT_ONNX(s->x->o, "Mul", error, error));
}

static tt_wire logistic(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    tt_wire z = flat(s, Z), product = TT_ONNX(o, "Mul", z, flat(s, Y));
    return summed(s, TT_ONNX(o, "Sub", TT_ONNX(o, "Softplus", z), product));
}

static tt_wire best_class(const tt_sample_site *s, size_t input) {
    return TT_ONNX_WITH(s->x->o, "ArgMax", TT_WIRES(flat(s, input)),
                        tt_int_attribute("axis", (int64_t)s->n_leading));
}

static tt_wire classification_error(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    tt_wire is_right = TT_ONNX(o, "Equal", best_class(s, Z), best_class(s, Y));
    return tt_onnx_cast(o, TT_ONNX(o, "Not", is_right), ONNX__ELEMENT__FLOAT);
}

static tt_wire weighted(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, "Mul", flat(s, 0), flat(s, 1));
}

static tt_value total(tt_exporter *x, const tt_node *node) {
    size_t lag = 0;
    for (size_t i = 0; i < node->n_inputs; i++)
        if (node->inputs[i] != TUTTI_NO_NODE)
            lag = tt_max(lag, tt_translate(x, node->inputs[i])->track.lag);
    tt_wire terms[TT_MAX_INPUTS];
    size_t count = 0;
    tt_value term = {0};
    const tt_node *pooling = NULL;
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (node->inputs[i] == TUTTI_NO_NODE) continue;
        const tt_value *score = tt_translate(x, node->inputs[i]);
        term = tt_same_timeline(score->shape.along, node->shape.along)
                   ? *tt_delayed(x, score, lag)
                   : tt_sum_over_time(x, node, score);
        terms[count++] = tt_flat_wire(x, &term);
        if (term.pooling) pooling = term.pooling;
    }
    tt_wire sum = tt_onnx_add(x->o, "Sum", (tt_wires){terms, count}, (tt_attributes){0}, 1);
    tt_value value =
        tt_shaped_value(x, sum, node->shape, tt_has_frames(node->shape) ? &term.track : NULL);
    value.pooling = pooling;
    return value;
}

#define NO_OPERATOR "ONNX has no operator for it; export the node that it judges"

const tt_onnx_rule tt_score_rules[] = {
    {"cross_entropy_with_softmax", cross_entropy},
    {"squared_error", squared_error},
    {"logistic", logistic},
    {"classification_error", classification_error},
    {"weighted", weighted},
    {"total", .along_time = total},
    {"ctc", .refusal = NO_OPERATOR},
    {"edit_distance", .refusal = NO_OPERATOR},
    {0},
};

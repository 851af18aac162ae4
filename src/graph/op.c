#include "graph/op.h"

#include <stdio.h>
#include <string.h>

#include "base/spelling.h"

extern const tt_op tt_op_mean, tt_op_inverse_deviation;
extern const tt_op tt_op_times, tt_op_plus, tt_op_minus, tt_op_multiply;
extern const tt_op tt_op_sigmoid, tt_op_tanh, tt_op_relu, tt_op_softmax, tt_op_dropout,
    tt_op_log_prior;
extern const tt_op tt_op_squared_error, tt_op_logistic, tt_op_classification_error;

const tt_op *const tt_ops[] = {
    /* ops/sources.c */
    &tt_op_input, &tt_op_parameter, &tt_op_mean, &tt_op_inverse_deviation,
    /* ops/arithmetic.c */
    &tt_op_times, &tt_op_plus, &tt_op_minus, &tt_op_multiply,
    /* ops/activations.c */
    &tt_op_sigmoid, &tt_op_tanh, &tt_op_relu, &tt_op_softmax, &tt_op_dropout, &tt_op_log_prior,
    /* ops/scores.c */
    &tt_op_cross_entropy_with_softmax, &tt_op_squared_error, &tt_op_logistic,
    &tt_op_classification_error, NULL};

tutti_status tt_op_find(const char *name, const tt_op **op) {
    tt_suggestion suggestion = {.word = name};
    for (size_t i = 0; (*op = tt_ops[i]) != NULL; i++) {
        if (strcmp((*op)->name, name) == 0) return TUTTI_OK;
        tt_suggestion_offer(&suggestion, (*op)->name);
    }
    return TT_FAIL(TUTTI_ERR_USAGE, "there is no op '%s'; the nearest is '%s'", name,
                   suggestion.nearest);
}

tt_shape_words tt_shape_text(tt_shape shape) {
    tt_shape_words words;
    if (shape.rows)
        snprintf(words.text, sizeof words.text, "%zu x %zu", shape.rows, shape.dim);
    else
        snprintf(words.text, sizeof words.text, "samples x %zu", shape.dim);
    return words;
}

tutti_status tt_shape_like_input(tt_node *node, const tt_node *const *inputs) {
    node->shape = inputs[0]->shape;
    return TUTTI_OK;
}

tutti_status tt_shapes_mismatch(const tt_node *node, const tt_node *const *inputs,
                                const char *rule) {
    return TT_FAIL(TUTTI_ERR_USAGE, "node '%s' (%s): '%s' is %s and '%s' is %s, but %s", node->name,
                   node->op->name, inputs[0]->name, tt_shape_text(inputs[0]->shape).text,
                   inputs[1]->name, tt_shape_text(inputs[1]->shape).text, rule);
}

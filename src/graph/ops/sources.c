/* Nodes whose values are fed or stored, not computed. */
#include <math.h>

#include "graph/op.h"

const tt_op tt_op_input = {"input", TT_OP_INPUT};
const tt_op tt_op_parameter = {"parameter", TT_OP_PARAMETER};

static tutti_status statistic_shape(tt_node *node, const tt_node *const *inputs) {
    if (inputs[0]->op->kind != TT_OP_INPUT)
        return TT_FAIL(TUTTI_ERR_USAGE, "node '%s' (%s): '%s' must be an input", node->name,
                       node->op->name, inputs[0]->name);
    node->shape = (tt_shape){1, inputs[0]->shape.dim};
    return TUTTI_OK;
}

static double mean_itself(double mean, double variance) {
    (void)variance;
    return mean;
}

/* The floor keeps a constant feature finite. */
static double inverse_deviation(double mean, double variance) {
    (void)mean;
    return 1 / sqrt(fmax(variance, 1e-10));
}

const tt_op tt_op_mean = {"mean", TT_OP_STATISTIC, 1, statistic_shape, .from_moments = mean_itself};
const tt_op tt_op_inverse_deviation = {"inverse_deviation", TT_OP_STATISTIC, 1, statistic_shape,
                                       .from_moments = inverse_deviation};

/* Nodes whose values are fed, stored or made up, not computed from their inputs' values. */
#include <math.h>

#include "graph/op.h"

static tutti_status input_shape(tt_node *node, const tt_node *const *inputs) {
    (void)inputs;
    if (!node->shape.along.name || !*node->shape.along.name)
        return tt_node_fails(node, "it needs a size, and an axis with a name");
    node->shape.rows = 0;
    node->shape = tt_flat(node->shape, node->shape.dim);
    return TUTTI_OK;
}

static tutti_status parameter_shape(tt_node *node, const tt_node *const *inputs) {
    (void)inputs;
    node->shape = tt_flat((tt_shape){node->shape.rows}, node->shape.dim);
    if (node->shape.rows == 0 || node->shape.rows > TT_LARGEST_DIM)
        return tt_node_fails(node, "it is %s, but must have from 1 to %d rows",
                             tt_shape_text(node->shape).text, TT_LARGEST_DIM);
    if ((unsigned)node->init.kind > TUTTI_INIT_NORMAL || !isfinite(node->init.scale))
        return tt_node_fails(node, "it has no valid initialiser");
    return TUTTI_OK;
}

static tutti_status statistic_shape(tt_node *node, const tt_node *const *inputs) {
    if (inputs[0]->op->kind != TT_OP_INPUT)
        return tt_node_fails(node, "'%s' must be an input", inputs[0]->name);
    node->shape = tt_flat((tt_shape){1}, inputs[0]->shape.dim);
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

enum { SHAPE, VALUE };

/* Has the sizes of the setting; without it those of its input, or else a single value. */
static tutti_status made_up_shape(tt_node *node, const tt_node *const *inputs) {
    const tutti_setting *shape = &node->settings[SHAPE];
    size_t sizes[TUTTI_MAX_RANK] = {0};
    for (size_t i = 0; i < shape->count; i++)
        sizes[i] = (size_t)shape->values[i];
    if (inputs[0]) TT_TRY(tt_check_per_sample(node, inputs[0]));
    node->shape = inputs[0] ? inputs[0]->shape : tt_flat((tt_shape){1}, 1);
    if (shape->count) node->shape = tt_resized(node->shape, sizes, shape->count);
    return TUTTI_OK;
}

static tutti_status running_shape(tt_node *node, const tt_node *const *inputs) {
    node->init = (tutti_init){TUTTI_INIT_CONSTANT, tt_setting_of(node, VALUE)};
    return made_up_shape(node, inputs);
}

static tutti_status frames_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_frames(node, inputs[0]));
    return made_up_shape(node, inputs);
}

static tt_operand constant_forward(tt_emitter *e, tt_site *site) {
    return tt_emit_constant(e, tt_rows_along(TT_FIXED), site->node->shape.dim,
                            tt_setting_of(site->node, VALUE));
}

/* Evaluation uses no randomness: it takes the mean. */
static tt_operand normal_forward(tt_emitter *e, tt_site *site) {
    tt_step draw = {TT_ADD_NORMAL, .constant = site->number}, zero = {TT_SHIFT};
    return tt_emit_fill(e, tt_rows_along(site->axis), site->node->shape.dim,
                        e->mode.training ? draw : zero);
}

static tt_operand positions_forward(tt_emitter *e, tt_site *site) {
    return tt_emit(
        e, (tt_instr){TT_POSITIONS, tt_new_temporary(e, site->axis, 1, site->node->shape.dim)});
}

/* The compiler copies its meaning here. */
static tt_operand placeholder_forward(tt_emitter *e, tt_site *site) {
    if (!site->in[TT_BOUND_TO]) tt_refuse(e, site, "it was never bound to a node");
    return tt_new_temporary(e, site->axis, 1, site->node->shape.dim);
}

const tt_op tt_source_ops[] = {
    {"input", 0, input_shape, .kind = TT_OP_INPUT},
    {"parameter", 0, parameter_shape, .kind = TT_OP_PARAMETER},
    {"mean", 1, statistic_shape, .kind = TT_OP_STATISTIC, .from_moments = mean_itself},
    {"inverse_deviation", 1, statistic_shape, .kind = TT_OP_STATISTIC,
     .from_moments = inverse_deviation},
    {"running", 0, running_shape, .kind = TT_OP_RUNNING,
     .settings = {TT_SIZES("shape"), TT_NUMBER("value", 0)}},
    {"constant", 0, made_up_shape, constant_forward,
     .settings = {TT_SIZES("shape"), TT_NUMBER("value", 0)}},
    {"random_normal", 1, made_up_shape, normal_forward, .settings = {TT_SIZES("shape")}},
    {"positions", 1, frames_shape, positions_forward, .settings = {TT_SIZES("shape")}},
    {"placeholder", 1, frames_shape, placeholder_forward, .kind = TT_OP_PLACEHOLDER,
     .settings = {TT_SIZES("shape")}},
    {0},
};

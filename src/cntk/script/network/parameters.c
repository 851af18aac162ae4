/* CNTK's parameters are tensors whose first dimension is that of the outputs. tutti's are matrices,
 * where a vector is one row. */
#include <math.h>

#include "cntk/script/network/builder.h"

/* CNTK holds the 0.05 as a float. With the same, a network starts as its SimpleNetworkBuilder twin.
 */
const tt_initializer tt_initializers[] = {
    {"uniform", TUTTI_INIT_UNIFORM, (double)0.05F},
    {"gaussian", TUTTI_INIT_NORMAL, 0.2 * 0.2, 1, 0},
    {"xavier", TUTTI_INIT_UNIFORM, 3, 1, 0},
    {"glorotUniform", TUTTI_INIT_UNIFORM, 6, 1, 1},
    {"glorotNormal", TUTTI_INIT_NORMAL, 2, 1, 1},
    {"heUniform", TUTTI_INIT_UNIFORM, 6, 1, 0},
    {"heNormal", TUTTI_INIT_NORMAL, 2, 1, 0},
    {"zero", TUTTI_INIT_CONSTANT, 0},
    {"fixedValue", TUTTI_INIT_CONSTANT, 1},
    {NULL},
};

static tutti_init init_of(const tt_sketch *parameter, size_t n_inputs, size_t n_outputs) {
    const tt_initializer *rule = parameter->init;
    double fan = rule->by_inputs * (double)n_inputs + rule->by_outputs * (double)n_outputs;
    double scale = fan > 0 ? sqrt(rule->numerator / fan) : rule->numerator;
    return (tutti_init){rule->kind, scale * parameter->init_scale};
}

static tutti_status add(tt_graph_builder *b, const tt_sketch *parameter, tt_parameter_use use) {
    tutti_node *node = &tt_state_of(b, parameter)->node;
    size_t rows = parameter->dims.sizes[0], cols = tt_dims_product(parameter->dims, 1);
    bool is_table = use.kind == TT_USED_AS_TABLE;
    bool is_vector = cols == 1 && use.kind != TT_USED_AS_WEIGHTS && !is_table;
    bool is_tensor = cols > 1 && use.kind == TT_USED_ON_SAMPLES;
    if (!cols && use.kind == TT_USED_AS_WEIGHTS) cols = use.size;
    if (!rows && (is_table || is_vector)) rows = use.size;
    const char *name = tt_built_name(b, parameter, NULL);
    if (!rows || !cols)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the size of '%s' cannot be inferred from its first use; give it", name);
    tutti_init init = init_of(parameter, is_table ? rows : cols, is_table ? cols : rows);
    bool is_row = is_vector || is_tensor;
    TT_TRY(tutti_graph_parameter(b->graph, name, is_row ? 1 : rows, is_row ? rows * cols : cols,
                                 init, node));
    TT_TRY(tutti_graph_scale_rate(b->graph, *node, parameter->rate_multiplier));
    if (!is_tensor) return TUTTI_OK;
    tutti_setting shape = tt_dims_setting(parameter->dims);
    return tutti_graph_apply_with(b->graph, "reshape", tt_built_name(b, parameter, "shaped"),
                                  (tutti_node[]){*node}, 1, &shape, 1, node);
}

tutti_status tt_build_parameter(tt_graph_builder *b, const tt_sketch *parameter,
                                tt_parameter_use use) {
    if (tt_state_of(b, parameter)->is_built) return TUTTI_OK;
    TT_TRY(tt_script_error_at(parameter->place, add(b, parameter, use)));
    tt_state_of(b, parameter)->is_built = true;
    return TUTTI_OK;
}

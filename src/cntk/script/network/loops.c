/* A loop is opened at its delays. Each reads a placeholder, which needs an axis and a size before
 * the node that it stands for can exist. The graph checks both when it is bound. */
#include <string.h>

#include "cntk/script/network/builder.h"

enum { MAX_ROUNDS = 16 }; /* each takes a size past one more delay */

static double setting_of(const tt_sketch *sketch, const char *name, double fallback) {
    for (size_t i = 0; i < sketch->n_settings; i++)
        if (strcmp(sketch->settings[i].name, name) == 0) return sketch->settings[i].values[0];
    return fallback;
}

/* 0 while it is unknown. */
static size_t dim_of(tt_graph_builder *b, const tt_sketch *sketch) {
    if (!sketch) return 0;
    if (tt_state_of(b, sketch)->is_built) return tt_built_info(b, sketch).dim;
    if (sketch->kind == TT_SKETCH_PARAMETER) return tt_dims_product(sketch->dims, 0);
    return tt_state_of(b, sketch)->guessed_dim;
}

static size_t side_of(tt_graph_builder *b, const tt_sketch *matrix, bool rows) {
    if (!matrix) return 0;
    if (matrix->kind == TT_SKETCH_PARAMETER)
        return rows ? matrix->dims.sizes[0] : tt_dims_product(matrix->dims, 1);
    tutti_node_info info = tt_built_info(b, matrix);
    return rows ? info.rows : info.dim;
}

static size_t guess_dim(tt_graph_builder *b, const tt_sketch *sketch) {
    const char *op = sketch->op;
    if (sketch->kind == TT_SKETCH_DELAY && tt_dims_product(sketch->dims, 0))
        return tt_dims_product(sketch->dims, 0);
    if (strcmp(op, "times") == 0) return side_of(b, sketch->inputs[0], true);
    if (strcmp(op, "embedding") == 0) return side_of(b, sketch->inputs[0], false);
    if (strncmp(op, "reduce_", strlen("reduce_")) == 0) return 1;
    if (strcmp(op, "slice") == 0) {
        double count = setting_of(sketch, "count", 1);
        return count >= 1 && count <= UINT32_MAX ? (size_t)count : 0;
    }
    size_t sum = 0, largest = 0;
    for (size_t i = 0; i < sketch->n_inputs; i++) {
        sum = tt_min(sum + dim_of(b, sketch->inputs[i]), UINT32_MAX);
        largest = tt_max(largest, dim_of(b, sketch->inputs[i]));
    }
    return strcmp(op, "splice") == 0 ? sum : largest;
}

static void guess_dims(tt_graph_builder *b, const tt_sketch *const *members, size_t n_members) {
    for (int round = 0; round < MAX_ROUNDS; round++)
        for (size_t i = 0; i < n_members; i++)
            tt_state_of(b, members[i])->guessed_dim = guess_dim(b, members[i]);
}

/* A node with frames that feeds the loop, or NULL. */
static const tt_sketch *find_driver(tt_graph_builder *b, const tt_sketch *const *members,
                                    size_t n_members) {
    for (size_t i = 0; i < n_members; i++) {
        for (size_t k = 0; k < members[i]->n_inputs; k++) {
            const char *axis = tt_built_info(b, members[i]->inputs[k]).axis;
            if (axis && strcmp(axis, TUTTI_SEQUENCE) != 0) return members[i]->inputs[k];
        }
    }
    return NULL;
}

static bool closes_loop(tt_graph_builder *b, const tt_sketch *sketch) {
    return sketch->kind == TT_SKETCH_DELAY && tt_state_of(b, sketch->inputs[0])->is_pending;
}

static tutti_status add_placeholder(tt_graph_builder *b, const tt_sketch *delay,
                                    const tt_sketch *driver) {
    tt_sketch_state *state = tt_state_of(b, delay);
    if (!driver)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "no input feeds this loop, so it has no frames to run over");
    if (!state->guessed_dim)
        return TT_FAIL(TUTTI_ERR_USAGE, "the size of this delay cannot be inferred; give it");
    bool has_dims = tt_dims_product(delay->dims, 0) > 0;
    tutti_setting shape =
        tt_dims_setting(has_dims ? delay->dims : (tt_dims){1, {state->guessed_dim}});
    return tutti_graph_apply_with(b->graph, "placeholder", tt_built_name(b, delay, "loop"),
                                  &tt_state_of(b, driver)->node, 1, &shape, 1, &state->placeholder);
}

tutti_status tt_build_loop(tt_graph_builder *b, const tt_sketch *const *members, size_t n_members) {
    const tt_sketch *driver = find_driver(b, members, n_members);
    guess_dims(b, members, n_members);
    for (size_t i = 0; i < n_members; i++) {
        if (closes_loop(b, members[i]))
            TT_TRY(tt_script_error_at(members[i]->place, add_placeholder(b, members[i], driver)));
        TT_TRY(tt_build_node(b, members[i]));
    }
    for (size_t i = 0; i < n_members; i++) {
        if (!closes_loop(b, members[i])) continue;
        TT_TRY(tt_script_error_at(
            members[i]->place, tutti_graph_bind(b->graph, tt_state_of(b, members[i])->placeholder,
                                                tt_state_of(b, members[i]->inputs[0])->node)));
    }
    return TUTTI_OK;
}

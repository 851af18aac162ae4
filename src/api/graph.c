#include "api/check.h"
#include "graph/op.h"

tutti_status tutti_graph_create(tutti_graph **graph) {
    TT_REQUIRE(graph);
    return tt_graph_create(graph);
}

void tutti_graph_destroy(tutti_graph *graph) {
    tt_graph_destroy(graph);
}

tutti_status tutti_graph_input(tutti_graph *graph, const char *name, size_t dim, tutti_node *node) {
    return tutti_graph_input_along(graph, name, dim, TUTTI_TIME, node);
}

tutti_status tutti_graph_input_along(tutti_graph *graph, const char *name, size_t dim,
                                     const char *axis, tutti_node *node) {
    TT_REQUIRE(graph && axis && node);
    return tt_graph_input(graph, name, dim, axis, node);
}

tutti_status tutti_graph_parameter(tutti_graph *graph, const char *name, size_t rows, size_t dim,
                                   tutti_init init, tutti_node *node) {
    TT_REQUIRE(graph && node);
    return tt_graph_parameter(graph, name, rows, dim, init, node);
}

tutti_status tutti_graph_scale_rate(tutti_graph *graph, tutti_node parameter, double multiplier) {
    TT_REQUIRE(graph);
    return tt_graph_scale_rate(graph, parameter, multiplier);
}

tutti_status tutti_graph_apply(tutti_graph *graph, const char *op, const char *name,
                               const tutti_node *inputs, size_t n_inputs, tutti_node *node) {
    return tutti_graph_apply_with(graph, op, name, inputs, n_inputs, NULL, 0, node);
}

tutti_status tutti_graph_apply_with(tutti_graph *graph, const char *op, const char *name,
                                    const tutti_node *inputs, size_t n_inputs,
                                    const tutti_setting *settings, size_t n_settings,
                                    tutti_node *node) {
    TT_REQUIRE(graph && op && (inputs || !n_inputs) && (settings || !n_settings) && node);
    return tt_graph_apply(graph, op, name, (tt_inputs){inputs, n_inputs},
                          (tt_settings){settings, n_settings}, node);
}

tutti_status tutti_graph_bind(tutti_graph *graph, tutti_node placeholder, tutti_node node) {
    TT_REQUIRE(graph);
    return tt_graph_bind(graph, placeholder, node);
}

tutti_status tutti_graph_mark(tutti_graph *graph, tutti_node node, tutti_role role) {
    TT_REQUIRE(graph);
    return tt_graph_mark(graph, node, role);
}

tutti_status tutti_graph_import(tutti_graph *graph, const tutti_graph *from,
                                const tutti_node *roots, size_t n_roots, tutti_node *map) {
    TT_REQUIRE(graph && from && from != graph && (roots || !n_roots) && map);
    return tt_graph_import(graph, from, (tt_inputs){roots, n_roots}, map);
}

size_t tutti_graph_size(const tutti_graph *graph) {
    return graph ? graph->nodes.count : 0;
}

tutti_node tutti_graph_find(const tutti_graph *graph, const char *name) {
    return graph && name ? tt_graph_find(graph, name) : TUTTI_NO_NODE;
}

tutti_node_info tutti_graph_describe(const tutti_graph *graph, tutti_node node) {
    if (!graph || node < 0 || node >= tt_graph_size(graph)) return (tutti_node_info){0};
    const tt_node *found = tt_graph_node(graph, node);
    size_t n_settings = 0;
    while (n_settings < TT_MAX_SETTINGS && found->op->settings[n_settings].name)
        n_settings++;
    return (tutti_node_info){.name = found->name,
                             .op = found->op->name,
                             .rows = found->shape.rows,
                             .dim = found->shape.dim,
                             .roles = found->roles,
                             .n_inputs = found->n_inputs,
                             .inputs = found->inputs,
                             .rank = found->shape.rank,
                             .sizes = found->shape.sizes,
                             .axis = found->shape.along.name,
                             .stride = found->shape.along.stride,
                             .n_settings = n_settings,
                             .settings = found->settings,
                             .init = found->init,
                             .is_stored = tt_is_stored(found),
                             .rate_multiplier = found->rate_multiplier};
}

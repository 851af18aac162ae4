/* Copying a part of one graph into another. */
#include <stdlib.h>

#include "graph/op.h"

static void mark_missing(const tutti_graph *from, tutti_node node, const tutti_node *map,
                         bool *missing) {
    if (node == TUTTI_NO_NODE || map[node] != TUTTI_NO_NODE || missing[node]) return;
    missing[node] = true;
    for (size_t i = 0; i < TT_MAX_INPUTS; i++)
        mark_missing(from, tt_graph_node(from, node)->inputs[i], map, missing);
}

static tutti_status copy_missing(tutti_graph *graph, const tutti_graph *from, const bool *missing,
                                 tutti_node *map) {
    for (tutti_node i = 0; i < tt_graph_size(from); i++) {
        if (!missing[i]) continue;
        tt_node node = *tt_graph_node(from, i);
        if (node.op->kind == TT_OP_PLACEHOLDER) node.n_inputs = TT_BOUND_TO;
        for (size_t k = 0; k < node.n_inputs; k++)
            if (node.inputs[k] != TUTTI_NO_NODE) node.inputs[k] = map[node.inputs[k]];
        TT_TRY(tt_graph_add(graph, node, &map[i]));
    }
    for (tutti_node i = 0; i < tt_graph_size(from); i++) {
        tutti_node meant = tt_bound_to(tt_graph_node(from, i));
        if (missing[i] && meant != TUTTI_NO_NODE) TT_TRY(tt_graph_bind(graph, map[i], map[meant]));
    }
    return TUTTI_OK;
}

tutti_status tt_graph_import(tutti_graph *graph, const tutti_graph *from, tt_inputs roots,
                             tutti_node *map) {
    for (size_t i = 0; i < roots.count; i++)
        TT_TRY(tt_graph_check_node(from, roots.items[i]));
    bool *missing = calloc(from->nodes.count + 1, sizeof *missing);
    if (!missing) return TT_NO_MEMORY();
    for (size_t i = 0; i < roots.count; i++)
        mark_missing(from, roots.items[i], map, missing);
    size_t n_before = graph->nodes.count;
    tutti_status status = copy_missing(graph, from, missing, map);
    if (status != TUTTI_OK) graph->nodes.count = n_before;
    for (tutti_node i = 0; i < tt_graph_size(from) && status != TUTTI_OK; i++)
        if (missing[i]) map[i] = TUTTI_NO_NODE;
    free(missing);
    return status;
}

#include "store/transfer/neighbours.h"

#include <string.h>

#include "graph/queries.h"

/* What a node's value rests on. A layer is told by its matrices. */
typedef struct ancestry {
    bool has_layer;
    bool last_is_loaded; /* of the layers that it has passed last, any */
    bool is_raw;         /* it comes from the input in question, through no layer */
} ancestry;

static bool applies_matrix(const tt_node *node) {
    return tt_is_op(node, "times") || tt_is_op(node, "embedding");
}

/* A product's weights hide the layers before it. A gain or a bias does not count. */
static ancestry trace(const tutti_graph *graph, const tt_node *node, const ancestry *all) {
    ancestry own = {0};
    bool is_layer = applies_matrix(node) && all[node->inputs[0]].has_layer;
    for (size_t i = 0; i < (is_layer ? 1 : node->n_inputs); i++) {
        if (node->inputs[i] == TUTTI_NO_NODE || node->op->kind == TT_OP_PLACEHOLDER) continue;
        ancestry from = all[node->inputs[i]];
        if (!is_layer && !node->shape.rows && tt_graph_node(graph, node->inputs[i])->shape.rows)
            from = (ancestry){.is_raw = from.is_raw};
        own.has_layer |= from.has_layer;
        own.last_is_loaded |= from.last_is_loaded;
        own.is_raw |= from.is_raw;
    }
    own.is_raw &= !own.has_layer;
    return own;
}

static bool meets_loaded_layer(const tutti_graph *graph, tutti_node input, const bool *loaded,
                               ancestry *all) {
    memset(all, 0, graph->nodes.count * sizeof *all);
    for (tutti_node number = 0; number < tt_graph_size(graph); number++) {
        const tt_node *node = tt_graph_node(graph, number);
        if (node->op->kind == TT_OP_PARAMETER)
            all[number] = (ancestry){true, loaded[number]};
        else
            all[number] = number == input ? (ancestry){.is_raw = true} : trace(graph, node, all);
        for (size_t i = 0; i < node->n_inputs && all[number].last_is_loaded; i++)
            if (node->inputs[i] != TUTTI_NO_NODE && all[node->inputs[i]].is_raw) return true;
    }
    return false;
}

tutti_status tt_find_heirs(const tutti_graph *graph, const bool *loaded, bool *inherits) {
    ancestry *all = calloc(graph->nodes.count + 1, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->op->kind == TT_OP_INPUT)
            inherits[i] = meets_loaded_layer(graph, i, loaded, all);
    free(all);
    return TUTTI_OK;
}

#include "decode/sight.h"

#include <string.h>

#include "graph/queries.h"

static bool takes_only_length(const tt_node *node, size_t input) {
    if (tt_is_op(node, "broadcast_over_time")) return input == 1;
    return input == 0 && (node->op->kind == TT_OP_PLACEHOLDER || tt_is_op(node, "positions") ||
                          tt_is_op(node, "random_normal"));
}

/* How far ahead of its own sample a node reads one of its inputs; only the sign matters. */
static double lookahead(const tt_node *node, size_t input) {
    if (node->op->reach == TT_SAME_FRAME || tt_is_op(node, "batch_norm")) return 0;
    if (tt_is_op(node, "attention")) return input > 0 && tt_number_named(node, "causal") == 0;
    if (tt_is_op(node, "broadcast_over_time") || input > 0) return 1;
    if (node->op->reach == TT_EARLIER_FRAME) return -1;
    if (tt_is_op(node, "lstm") || tt_is_op(node, "gru")) return tt_number_named(node, "backwards");
    if (!tt_is_op(node, "window") || tt_number_named(node, "stride") > 1) return 1;
    return tt_number_named(node, "first") +
           (tt_number_named(node, "count") - 1) * tt_number_named(node, "dilation");
}

static tt_sight sight_through(const tt_node *node, size_t input, tt_sight of_input) {
    if (of_input == TT_SEES_NONE) return TT_SEES_NONE;
    if (takes_only_length(node, input)) return TT_SEES_EARLIER;
    double ahead = lookahead(node, input);
    if (ahead > 0 || of_input == TT_SEES_LATER) return TT_SEES_LATER;
    return ahead < 0 ? TT_SEES_EARLIER : of_input;
}

/* A loop passes on what it sees in the next round. */
void tt_trace_sight(const tutti_graph *graph, tutti_node input, tt_sight *sights) {
    memset(sights, 0, graph->nodes.count * sizeof *sights);
    sights[input] = TT_SEES_SAME;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
            const tt_node *node = tt_graph_node(graph, i);
            for (size_t k = 0; k < node->n_inputs && tt_reads_inputs(node); k++) {
                if (node->inputs[k] == TUTTI_NO_NODE) continue;
                tt_sight sight = sight_through(node, k, sights[node->inputs[k]]);
                has_changed |= sight > sights[i];
                if (sight > sights[i]) sights[i] = sight;
            }
        }
    }
}

/* Binding a placeholder, which may close a loop. A loop must be computable frame by frame. */
#include <stdlib.h>

#include "graph/op.h"

/* How a node is related to the placeholder. */
typedef struct relation {
    bool depends;     /* on the placeholder */
    bool depends_now; /* at the same frame, with no delay between them */
    bool feeds;       /* the placeholder */
} relation;

static bool is_delay(const tt_op *op) {
    return op->reach == TT_EARLIER_FRAME || op->reach == TT_LATER_FRAME;
}

static bool spread(bool *to, bool from) {
    bool is_new = from && !*to;
    *to = *to || from;
    return is_new;
}

/* False once there is nothing more to learn. Depending spreads to later nodes, and feeding to
 * earlier ones, so it goes there and back. */
static bool sweep(const tutti_graph *graph, relation *related) {
    bool changed = false;
    for (tutti_node step = 0, size = tt_graph_size(graph); step < 2 * size; step++) {
        tutti_node number = step < size ? step : 2 * size - 1 - step;
        const tt_node *node = tt_graph_node(graph, number);
        relation *own = &related[number];
        for (size_t i = node->op->kind == TT_OP_PLACEHOLDER; i < node->n_inputs; i++) {
            if (node->inputs[i] == TUTTI_NO_NODE) continue;
            relation *input = &related[node->inputs[i]];
            changed |= spread(&own->depends, input->depends);
            changed |= spread(&own->depends_now, input->depends_now && !is_delay(node->op));
            changed |= spread(&input->feeds, own->feeds);
        }
    }
    return changed;
}

static tutti_status check_members(const tutti_graph *graph, const tt_node *placeholder,
                                  const relation *related) {
    const tt_node *delay = NULL;
    for (tutti_node number = 0; number < tt_graph_size(graph); number++) {
        const tt_node *node = tt_graph_node(graph, number);
        if (!related[number].depends || !related[number].feeds) continue;
        if (node->op->reach == TT_MANY_FRAMES)
            return tt_node_fails(placeholder,
                                 "its loop passes through '%s' (%s), which needs many frames at "
                                 "once; move that out of the loop",
                                 node->name, node->op->name);
        if (!is_delay(node->op)) continue;
        if (delay && delay->op->reach != node->op->reach)
            return tt_node_fails(placeholder,
                                 "its loop looks both back and ahead, in '%s' and '%s'",
                                 delay->name, node->name);
        delay = node;
    }
    return TUTTI_OK;
}

static tutti_status check_loop(const tutti_graph *graph, tutti_node placeholder, tutti_node node) {
    relation *related = calloc(graph->nodes.count, sizeof *related);
    if (!related) return TT_NO_MEMORY();
    related[placeholder] = (relation){true, true, true};
    related[node].feeds = true;
    while (sweep(graph, related))
        continue;
    const tt_node *open = tt_graph_node(graph, placeholder);
    tutti_status status =
        related[node].depends_now
            ? tt_node_fails(open,
                            "'%s' would depend on itself at the same frame; put past_value or "
                            "future_value into the loop",
                            tt_graph_node(graph, node)->name)
            : check_members(graph, open, related);
    free(related);
    return status;
}

tutti_status tt_graph_bind(tutti_graph *graph, tutti_node placeholder, tutti_node node) {
    TT_TRY(tt_graph_check_node(graph, placeholder));
    TT_TRY(tt_graph_check_node(graph, node));
    tt_node *open = &graph->nodes.items[placeholder];
    const tt_node *meant = tt_graph_node(graph, node);
    if (open->op->kind != TT_OP_PLACEHOLDER || tt_bound_to(open) != TUTTI_NO_NODE)
        return tt_node_fails(open, "only a placeholder can be bound, and only once");
    TT_TRY(tt_check_same_rows(open, open, meant));
    TT_TRY(tt_check_same_sizes(open, open, meant));
    TT_TRY(check_loop(graph, placeholder, node));
    open->inputs[open->n_inputs++] = node;
    return TUTTI_OK;
}

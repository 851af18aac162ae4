#include "graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "graph/op.h"

/* Back ends hold a class or a column number in a float, which is exact up to here. */
enum { LARGEST_DIM = 1 << 24 };

tutti_status tt_graph_create(tutti_graph **graph) {
    *graph = calloc(1, sizeof **graph);
    return *graph ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_graph_copy(const tutti_graph *graph, tutti_graph **copy) {
    tutti_status status = tt_graph_create(copy);
    for (tutti_node i = 0, added = 0; i < tt_graph_size(graph) && status == TUTTI_OK; i++)
        status = tt_graph_add(*copy, *tt_graph_node(graph, i), &added);
    if (status != TUTTI_OK) {
        tt_graph_destroy(*copy);
        *copy = NULL;
    }
    return status;
}

void tt_graph_destroy(tutti_graph *graph) {
    if (!graph) return;
    tt_arena_free(&graph->arena);
    free(graph->nodes.items);
    free(graph);
}

tutti_node tt_graph_find(const tutti_graph *graph, const char *name) {
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (strcasecmp(tt_graph_node(graph, i)->name, name) == 0) return i;
    return TUTTI_NO_NODE;
}

tutti_node tt_graph_first_with_role(const tutti_graph *graph, tutti_role role) {
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->roles & role) return i;
    return TUTTI_NO_NODE;
}

tutti_status tt_graph_check_node(const tutti_graph *graph, tutti_node node) {
    if (node >= 0 && node < tt_graph_size(graph)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the graph has no node number %d", (int)node);
}

static tutti_status check_score(const tt_node *node) {
    if (node->shape.rows == 0 && node->shape.dim == 1) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "node '%s' is %s, but a loss or metric needs one value for each sample",
                   node->name, tt_shape_text(node->shape).text);
}

tutti_status tt_graph_check_score(const tutti_graph *graph, tutti_node node) {
    TT_TRY(tt_graph_check_node(graph, node));
    return check_score(tt_graph_node(graph, node));
}

static tutti_status check_roles(const tt_node *node, unsigned roles) {
    const unsigned scores = TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC;
    if (roles & ~(scores | TUTTI_ROLE_OUTPUT))
        return TT_FAIL(TUTTI_ERR_USAGE, "node '%s': %u is no role", node->name, roles);
    return roles & scores ? check_score(node) : TUTTI_OK;
}

tutti_status tt_graph_mark(tutti_graph *graph, tutti_node node, unsigned roles) {
    TT_TRY(tt_graph_check_node(graph, node));
    TT_TRY(check_roles(tt_graph_node(graph, node), roles));
    graph->nodes.items[node].roles |= roles;
    return TUTTI_OK;
}

static tutti_status give_name(tutti_graph *graph, tt_node *node) {
    const char *wanted = node->name;
    if (wanted && (!*wanted || tt_graph_find(graph, wanted) != TUTTI_NO_NODE))
        return TT_FAIL(TUTTI_ERR_USAGE, "the name '%s' is %s", wanted,
                       *wanted ? "already another node's" : "empty");
    size_t number = graph->nodes.count;
    do {
        node->name = wanted ? tt_arena_string(&graph->arena, wanted)
                            : tt_arena_format(&graph->arena, "%s_%zu", node->op->name, number++);
        if (!node->name) return TT_NO_MEMORY();
    } while (tt_graph_find(graph, node->name) != TUTTI_NO_NODE);
    return TUTTI_OK;
}

static tutti_status check_source(const tt_node *node) {
    tt_shape shape = node->shape;
    bool is_parameter = node->op->kind == TT_OP_PARAMETER;
    if (shape.dim == 0 || shape.dim > LARGEST_DIM || shape.rows > LARGEST_DIM ||
        is_parameter != (shape.rows > 0))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s '%s' is %s, but each size must be from 1 to %d",
                       node->op->name, node->name, tt_shape_text(shape).text, LARGEST_DIM);
    if ((unsigned)node->init.kind > TUTTI_INIT_NORMAL || !isfinite(node->init.scale))
        return TT_FAIL(TUTTI_ERR_USAGE, "parameter '%s' has no valid initialiser", node->name);
    return TUTTI_OK;
}

static tutti_status infer_shape(const tutti_graph *graph, tt_node *node) {
    if (node->op->n_inputs == 0) return check_source(node);
    const tt_node *inputs[TT_MAX_INPUTS];
    for (size_t i = 0; i < node->op->n_inputs; i++) {
        TT_TRY(tt_graph_check_node(graph, node->inputs[i]));
        inputs[i] = tt_graph_node(graph, node->inputs[i]);
    }
    return node->op->infer_shape(node, inputs);
}

tutti_status tt_graph_add(tutti_graph *graph, tt_node node, tutti_node *added) {
    *added = TUTTI_NO_NODE;
    TT_TRY(give_name(graph, &node));
    TT_TRY(infer_shape(graph, &node));
    TT_TRY(check_roles(&node, node.roles));
    TT_TRY(TT_PUSH(&graph->nodes, node));
    *added = tt_graph_size(graph) - 1;
    return TUTTI_OK;
}

tutti_status tt_graph_apply(tutti_graph *graph, const char *op, const char *name,
                            const tutti_node *inputs, size_t n_inputs, tutti_node *added) {
    tt_node node = {.name = name};
    TT_TRY(tt_op_find(op, &node.op));
    if (n_inputs != node.op->n_inputs)
        return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' takes %zu inputs, not %zu", op,
                       node.op->n_inputs, n_inputs);
    for (size_t i = 0; i < n_inputs; i++)
        node.inputs[i] = inputs[i];
    return tt_graph_add(graph, node, added);
}

#include "graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "graph/op.h"

tutti_status tt_graph_create(tutti_graph **graph) {
    *graph = calloc(1, sizeof **graph);
    return *graph ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status copy_nodes(const tutti_graph *graph, tutti_graph *copy) {
    for (tutti_node i = 0, added = 0; i < tt_graph_size(graph); i++) {
        tt_node node = *tt_graph_node(graph, i);
        if (node.op->kind == TT_OP_PLACEHOLDER) node.n_inputs = TT_BOUND_TO;
        TT_TRY(tt_graph_add(copy, node, &added));
    }
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_bound_to(tt_graph_node(graph, i)) != TUTTI_NO_NODE)
            TT_TRY(tt_graph_bind(copy, i, tt_bound_to(tt_graph_node(graph, i))));
    return TUTTI_OK;
}

tutti_status tt_graph_copy(const tutti_graph *graph, tutti_graph **copy) {
    tutti_status status = tt_graph_create(copy);
    if (status == TUTTI_OK) status = copy_nodes(graph, *copy);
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

static void mark_needed(const tutti_graph *graph, tutti_node number, bool *needed) {
    if (number == TUTTI_NO_NODE || needed[number]) return;
    needed[number] = true;
    const tt_node *node = tt_graph_node(graph, number);
    for (size_t i = 0; i < node->n_inputs && tt_reads_inputs(node); i++)
        mark_needed(graph, node->inputs[i], needed);
}

tutti_status tt_graph_mark_needed(const tutti_graph *graph, tt_inputs nodes, bool *needed) {
    for (size_t i = 0; i < nodes.count; i++) {
        TT_TRY(tt_graph_check_node(graph, nodes.items[i]));
        mark_needed(graph, nodes.items[i], needed);
    }
    return TUTTI_OK;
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

tutti_status tt_graph_rename(tutti_graph *graph, tutti_node node, const char *name) {
    tt_node renamed = {tt_graph_node(graph, node)->op, name};
    TT_TRY(give_name(graph, &renamed));
    graph->nodes.items[node].name = renamed.name;
    return TUTTI_OK;
}

static tutti_status check_input_count(const tt_op *op, size_t count) {
    if (count >= op->n_inputs && count <= op->n_inputs + op->n_optional) return TUTTI_OK;
    if (op->n_optional == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' takes %zu inputs, not %zu", op->name,
                       op->n_inputs, count);
    return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' takes from %zu to %zu inputs, not %zu", op->name,
                   op->n_inputs, op->n_inputs + op->n_optional, count);
}

static tutti_status infer_shape(const tutti_graph *graph, tt_node *node) {
    const tt_node *inputs[TT_MAX_INPUTS] = {0};
    TT_TRY(check_input_count(node->op, node->n_inputs));
    for (size_t i = 0; i < TT_MAX_INPUTS; i++) {
        if (i >= node->n_inputs) node->inputs[i] = TUTTI_NO_NODE;
        if (i >= node->op->n_inputs && node->inputs[i] == TUTTI_NO_NODE) continue;
        TT_TRY(tt_graph_check_node(graph, node->inputs[i]));
        inputs[i] = tt_graph_node(graph, node->inputs[i]);
    }
    TT_TRY(node->op->infer_shape(node, inputs));
    tt_shape shape = node->shape;
    if (shape.dim > 0 && shape.dim <= TT_LARGEST_DIM && shape.rows <= TT_LARGEST_DIM &&
        shape.along.stride <= TT_LARGEST_DIM)
        return TUTTI_OK;
    return tt_node_fails(node, "it is %s, but a sample must have from 1 to %d values",
                         tt_shape_text(shape).text, TT_LARGEST_DIM);
}

tutti_status tt_graph_add(tutti_graph *graph, tt_node node, tutti_node *added) {
    *added = TUTTI_NO_NODE;
    TT_TRY(give_name(graph, &node));
    if (node.op->kind == TT_OP_INPUT && node.shape.along.name) {
        node.shape.along.name = tt_arena_string(&graph->arena, node.shape.along.name);
        if (!node.shape.along.name) return TT_NO_MEMORY();
    }
    TT_TRY(infer_shape(graph, &node));
    TT_TRY(check_roles(&node, node.roles));
    TT_TRY(TT_PUSH(&graph->nodes, node));
    *added = tt_graph_size(graph) - 1;
    return TUTTI_OK;
}

tutti_status tt_graph_input(tutti_graph *graph, const char *name, size_t dim, const char *axis,
                            tutti_node *added) {
    tt_node node = {.name = name, .shape = {0, dim, .along = {axis, 1}}};
    TT_TRY(tt_op_find("input", &node.op));
    return tt_graph_add(graph, node, added);
}

tutti_status tt_graph_parameter(tutti_graph *graph, const char *name, size_t rows, size_t dim,
                                tutti_init init, tutti_node *added) {
    tt_node node = {.name = name, .shape = {rows, dim}, .init = init, .rate_multiplier = 1};
    TT_TRY(tt_op_find("parameter", &node.op));
    return tt_graph_add(graph, node, added);
}

tutti_status tt_graph_scale_rate(tutti_graph *graph, tutti_node parameter, double multiplier) {
    TT_TRY(tt_graph_check_node(graph, parameter));
    tt_node *node = &graph->nodes.items[parameter];
    if (node->op->kind != TT_OP_PARAMETER)
        return tt_node_fails(node, "only a parameter has a learning rate");
    if (!isfinite(multiplier) || multiplier < 0)
        return tt_node_fails(node, "the multiplier of its rate is %g, but must be 0 or more",
                             multiplier);
    node->rate_multiplier = multiplier;
    return TUTTI_OK;
}

tutti_status tt_graph_apply(tutti_graph *graph, const char *op, const char *name, tt_inputs inputs,
                            tt_settings settings, tutti_node *added) {
    tt_node node = {.name = name, .n_inputs = inputs.count};
    for (size_t i = 0; i < tt_min(inputs.count, TT_MAX_INPUTS); i++)
        node.inputs[i] = inputs.items[i];
    *added = TUTTI_NO_NODE; /* which may be one of the inputs */
    TT_TRY(tt_op_find(op, &node.op));
    TT_TRY(tt_take_settings(&node, settings));
    return tt_graph_add(graph, node, added);
}

bool tt_same_node(const tt_node *a, const tt_node *b) {
    for (size_t i = 0; i < TT_MAX_SETTINGS; i++)
        if (a->settings[i].count != b->settings[i].count ||
            memcmp(a->settings[i].values, b->settings[i].values,
                   a->settings[i].count * sizeof(double)) != 0)
            return false;
    return strcmp(a->op->name, b->op->name) == 0 && strcmp(a->name, b->name) == 0 &&
           a->shape.rows == b->shape.rows && a->shape.dim == b->shape.dim &&
           tt_same_timeline(a->shape.along, b->shape.along) &&
           memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

#include "store/graph_json.h"

#include <jansson.h>
#include <string.h>

#include "graph/op.h"

static const char *const role_names[] = {"loss", "metric", "output"}; /* by bit of tutti_role */
static const char *const init_names[] = {"constant", "uniform", "normal"}; /* by tutti_init_kind */

/* Jansson's functions pass a NULL on, so one check at the end finds any failure. */
static json_t *appended(json_t *list, const char *text) {
    if (json_array_append_new(list, json_string(text)) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *node_to_json(const tutti_graph *graph, const tt_node *node) {
    json_t *inputs = json_array(), *roles = json_array();
    for (size_t i = 0; i < node->op->n_inputs; i++)
        inputs = appended(inputs, tt_graph_node(graph, node->inputs[i])->name);
    for (size_t bit = 0; bit < TT_COUNT(role_names); bit++)
        if (node->roles >> bit & 1) roles = appended(roles, role_names[bit]);
    json_t *init = node->op->kind != TT_OP_PARAMETER
                       ? json_null()
                       : json_pack("[sf]", init_names[node->init.kind], node->init.scale);
    return json_pack("{s:s, s:s, s:o, s:I, s:I, s:o, s:o}", "name", node->name, "op",
                     node->op->name, "inputs", inputs, "rows", (json_int_t)node->shape.rows, "dim",
                     (json_int_t)node->shape.dim, "roles", roles, "init", init);
}

tutti_status tt_graph_to_json(const tutti_graph *graph, char **text) {
    json_t *nodes = json_array();
    bool failed = false;
    for (tutti_node i = 0; i < tt_graph_size(graph) && !failed; i++)
        failed = json_array_append_new(nodes, node_to_json(graph, tt_graph_node(graph, i))) != 0;
    *text = failed ? NULL : json_dumps(nodes, JSON_COMPACT);
    json_decref(nodes);
    return *text ? TUTTI_OK : TT_FAIL(TUTTI_ERR_USAGE, "a node's name is not UTF-8");
}

static const char *string_at(const json_t *list, size_t index) {
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}

/* `count` for an unknown name, which the graph then refuses. */
static unsigned index_of(const char *name, const char *const *names, unsigned count) {
    unsigned index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static tutti_status add_from_json(json_t *object, tutti_graph *graph) {
    tt_node node = {0};
    const char *op = NULL;
    json_t *inputs = NULL, *roles = NULL, *init = NULL;
    json_int_t rows = 0, dim = 0;
    if (json_unpack(object, "{s:s, s:s, s:o, s:I, s:I, s:o, s:o}", "name", &node.name, "op", &op,
                    "inputs", &inputs, "rows", &rows, "dim", &dim, "roles", &roles, "init", &init))
        return TT_FAIL(TUTTI_ERR_DATA, "node %zu is malformed", graph->nodes.count);
    TT_TRY(tt_op_find(op, &node.op));
    node.shape = (tt_shape){(size_t)rows, (size_t)dim};
    for (size_t i = 0; i < node.op->n_inputs; i++)
        node.inputs[i] = tt_graph_find(graph, string_at(inputs, i));
    for (size_t i = 0; i < json_array_size(roles); i++)
        node.roles |= 1U << index_of(string_at(roles, i), role_names, TT_COUNT(role_names));
    if (json_is_array(init))
        node.init = (tutti_init){index_of(string_at(init, 0), init_names, TT_COUNT(init_names)),
                                 json_number_value(json_array_get(init, 1))};
    tutti_node added = 0;
    return tt_graph_add(graph, node, &added);
}

tutti_status tt_graph_from_json(const char *text, tutti_graph *graph) {
    json_t *nodes = json_loads(text, 0, NULL);
    tutti_status status =
        json_is_array(nodes) ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "the graph is malformed");
    for (size_t i = 0; i < json_array_size(nodes) && status == TUTTI_OK; i++)
        status = add_from_json(json_array_get(nodes, i), graph);
    json_decref(nodes);
    return status;
}

#include "store/graph_json.h"

#include <jansson.h>
#include <string.h>

#include "graph/op.h"

static const char *const role_names[] = {"loss", "metric", "output"}; /* by bit of tutti_role */
static const char *const init_names[] = {"constant", "uniform", "normal"}; /* by tutti_init_kind */

/* Jansson's functions pass a NULL on, so one check at the end finds any failure. */
static json_t *appended(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *settings_to_json(const tt_node *node) {
    json_t *settings = json_object();
    for (size_t i = 0; i < TT_MAX_SETTINGS; i++) {
        if (node->settings[i].count == 0) continue;
        json_t *values = json_array();
        for (size_t k = 0; k < node->settings[i].count; k++)
            values = appended(values, json_real(node->settings[i].values[k]));
        settings = with(settings, node->settings[i].name, values);
    }
    return settings;
}

static json_t *node_to_json(const tutti_graph *graph, const tt_node *node) {
    json_t *inputs = json_array(), *roles = json_array();
    for (const tutti_node *input = node->inputs; input < node->inputs + node->n_inputs; input++)
        inputs = appended(inputs, *input == TUTTI_NO_NODE
                                      ? json_null()
                                      : json_string(tt_graph_node(graph, *input)->name));
    for (size_t bit = 0; bit < TT_COUNT(role_names); bit++)
        if (node->roles >> bit & 1) roles = appended(roles, json_string(role_names[bit]));
    json_t *init = node->op->kind != TT_OP_PARAMETER
                       ? json_null()
                       : json_pack("[sf]", init_names[node->init.kind], node->init.scale);
    json_t *object =
        json_pack("{s:s, s:s, s:o, s:I, s:I, s:o, s:o}", "name", node->name, "op", node->op->name,
                  "inputs", inputs, "rows", (json_int_t)node->shape.rows, "dim",
                  (json_int_t)node->shape.dim, "roles", roles, "init", init);
    if (node->op->kind == TT_OP_INPUT)
        object = with(object, "axis", json_string(node->shape.along.name));
    if (node->op->kind == TT_OP_PARAMETER && node->rate_multiplier != 1)
        object = with(object, "rate_multiplier", json_real(node->rate_multiplier));
    return node->op->settings[0].name ? with(object, "settings", settings_to_json(node)) : object;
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

static tutti_status settings_from_json(json_t *object, tt_node *node) {
    tutti_setting settings[TT_MAX_SETTINGS] = {{0}};
    size_t count = 0;
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach(object, name, values) {
        if (count == TT_MAX_SETTINGS)
            return TT_FAIL(TUTTI_ERR_DATA, "'%s' is malformed", node->name);
        settings[count] = (tutti_setting){name, json_array_size(values)};
        for (size_t i = 0; i < TUTTI_MAX_RANK; i++)
            settings[count].values[i] = json_number_value(json_array_get(values, i));
        count++;
    }
    return tt_take_settings(node, (tt_settings){settings, count});
}

/* A placeholder is bound later, when the node that it stands for is there. */
static tutti_status add_from_json(json_t *object, tutti_graph *graph) {
    tt_node node = {0};
    const char *op = NULL, *axis = TUTTI_TIME;
    json_t *inputs = NULL, *roles = NULL, *init = NULL, *settings = NULL;
    json_int_t rows = 0, dim = 0;
    if (json_unpack(object, "{s:s, s:s, s:o, s:I, s:I, s:o, s:o, s?s, s?o}", "name", &node.name,
                    "op", &op, "inputs", &inputs, "rows", &rows, "dim", &dim, "roles", &roles,
                    "init", &init, "axis", &axis, "settings", &settings))
        return TT_FAIL(TUTTI_ERR_DATA, "node %zu is malformed", graph->nodes.count);
    TT_TRY(tt_op_find(op, &node.op));
    TT_TRY(settings_from_json(settings, &node));
    node.shape = (tt_shape){(size_t)rows, (size_t)dim, .along = {axis, 1}};
    node.n_inputs = node.op->kind == TT_OP_PLACEHOLDER ? TT_BOUND_TO : json_array_size(inputs);
    for (size_t i = 0; i < tt_min(node.n_inputs, TT_MAX_INPUTS); i++)
        node.inputs[i] = tt_graph_find(graph, string_at(inputs, i));
    for (size_t i = 0; i < json_array_size(roles); i++)
        node.roles |= 1U << index_of(string_at(roles, i), role_names, TT_COUNT(role_names));
    if (json_is_array(init))
        node.init = (tutti_init){index_of(string_at(init, 0), init_names, TT_COUNT(init_names)),
                                 json_number_value(json_array_get(init, 1))};
    tutti_node added = 0;
    TT_TRY(tt_graph_add(graph, node, &added));
    if (node.op->kind != TT_OP_PARAMETER) return TUTTI_OK;
    const json_t *multiplier = json_object_get(object, "rate_multiplier");
    return tt_graph_scale_rate(graph, added, multiplier ? json_number_value(multiplier) : 1);
}

static tutti_status bind_from_json(const json_t *object, tutti_graph *graph, tutti_node node) {
    const char *meant = string_at(json_object_get(object, "inputs"), TT_BOUND_TO);
    if (tt_graph_node(graph, node)->op->kind != TT_OP_PLACEHOLDER || !*meant) return TUTTI_OK;
    return tt_graph_bind(graph, node, tt_graph_find(graph, meant));
}

tutti_status tt_graph_from_json(const char *text, tutti_graph *graph) {
    json_t *nodes = json_loads(text, 0, NULL);
    tutti_status status =
        json_is_array(nodes) ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "the graph is malformed");
    for (size_t i = 0; i < json_array_size(nodes) && status == TUTTI_OK; i++)
        status = add_from_json(json_array_get(nodes, i), graph);
    for (size_t i = 0; i < json_array_size(nodes) && status == TUTTI_OK; i++)
        status = bind_from_json(json_array_get(nodes, i), graph, (tutti_node)i);
    json_decref(nodes);
    return status;
}

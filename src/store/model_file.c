#include "store/model_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "graph/op.h"
#include "store/graph_json.h"

enum { FORMAT_VERSION = 1 };

static const struct {
    const char *key;
    size_t offset;
    bool is_hash;
} label_fields[] = {
    {"params_hash", offsetof(tt_model_label, params_hash), true},
    {"parent_hash", offsetof(tt_model_label, history.parent_hash), true},
    {"has_statistics", offsetof(tt_model_label, history.has_statistics)},
    {"epochs", offsetof(tt_model_label, history.epochs)},
    {"steps", offsetof(tt_model_label, history.steps)},
    {"samples", offsetof(tt_model_label, history.samples)},
    {"position", offsetof(tt_model_label, history.position)},
};

static uint64_t *label_field(tt_model_label *label, size_t index) {
    return (uint64_t *)((char *)label + label_fields[index].offset);
}

static json_t *describe(const tutti_model *model, const char *graph) {
    json_t *metadata = json_pack(
        "{s:o, s:s, s:s}", "format_version", json_sprintf("%d", FORMAT_VERSION), "precision",
        model->device->type == TT_DOUBLE ? "double" : "float", "graph", graph);
    tt_model_label label = {model->history, tt_model_hash(model)};
    for (size_t i = 0; i < TT_COUNT(label_fields); i++) {
        uint64_t value = *label_field(&label, i);
        json_t *text = label_fields[i].is_hash ? json_sprintf("%016" PRIx64, value)
                                               : json_sprintf("%" PRIu64, value);
        if (json_object_set_new(metadata, label_fields[i].key, text) == 0) continue;
        json_decref(metadata);
        return NULL;
    }
    if (tt_front_ends_save(&model->front_ends, metadata) &&
        tt_token_lists_save(&model->token_lists, metadata))
        return metadata;
    json_decref(metadata);
    return NULL;
}

tutti_status tt_model_save(const tutti_model *model, const tt_model_extras *extras,
                           const char *path) {
    char *graph = NULL;
    TT_TRY(tt_graph_to_json(model->graph, &graph));
    json_t *metadata = describe(model, graph);
    const tt_state *states[] = {&model->tensors, extras ? extras->state : NULL};
    bool is_described =
        metadata && (!extras || json_object_update(metadata, extras->metadata) == 0);
    tutti_status status = is_described
                              ? tt_tensor_file_write(path, metadata, states, extras ? 2 : 1)
                              : TT_NO_MEMORY();
    json_decref(metadata);
    free(graph);
    return status;
}

tt_model_label tt_model_label_of(const tt_tensor_file *file) {
    tt_model_label label = {.era = strtoull(tt_tensor_file_metadata(file, "era"), NULL, 10),
                            .epoch = strtoull(tt_tensor_file_metadata(file, "epoch"), NULL, 10)};
    for (size_t i = 0; i < TT_COUNT(label_fields); i++)
        *label_field(&label, i) = strtoull(tt_tensor_file_metadata(file, label_fields[i].key), NULL,
                                           label_fields[i].is_hash ? 16 : 10);
    return label;
}

tutti_status tt_model_peek(const char *path, tt_model_label *label) {
    tt_tensor_file file;
    tutti_status status = tt_tensor_file_open(&file, path);
    if (status == TUTTI_OK) *label = tt_model_label_of(&file);
    tt_tensor_file_close(&file);
    return status;
}

static tutti_status check_version(const tt_tensor_file *file) {
    const char *text = tt_tensor_file_metadata(file, "format_version");
    uint64_t version = 0;
    if (tt_parse_unsigned(text, &version) && version >= 1 && version <= FORMAT_VERSION)
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s has format version '%s', but this tutti reads up to %d; use a newer tutti",
                   file->path, text, FORMAT_VERSION);
}

/* So that no header can ask for much more memory than its file's size. */
static tutti_status check_room(const tt_tensor_file *file, const tutti_graph *graph) {
    size_t room = file->size / sizeof(float);
    for (tutti_node i = 0; i < tt_graph_size(graph); i++) {
        const tt_node *node = tt_graph_node(graph, i);
        tt_op_kind kind = node->op->kind;
        if (kind != TT_OP_PARAMETER && kind != TT_OP_STATISTIC && kind != TT_OP_RUNNING) continue;
        if (tt_node_elements(node) > room)
            return TT_FAIL(TUTTI_ERR_DATA, "%s is too short for the values of '%s' (%s)",
                           file->path, node->name, tt_shape_text(node->shape).text);
        room -= tt_node_elements(node);
    }
    return TUTTI_OK;
}

tutti_status tt_model_file_open(const char *path, tt_tensor_file *file, tutti_graph **graph) {
    TT_TRY(tt_tensor_file_open(file, path));
    TT_TRY(tt_tensor_file_verify(file));
    TT_TRY(check_version(file));
    TT_TRY(tt_graph_create(graph));
    TT_TRY(tt_error_at(path, tt_graph_from_json(tt_tensor_file_metadata(file, "graph"), *graph)));
    return check_room(file, *graph);
}

tutti_status tt_model_file_inputs(const tt_tensor_file *file, tt_front_ends *front_ends,
                                  tt_token_lists *token_lists) {
    const char *text = tt_tensor_file_metadata(file, TT_FRONT_ENDS_KEY);
    TT_TRY(tt_error_at(file->path, tt_front_ends_load(front_ends, text)));
    text = tt_tensor_file_metadata(file, TT_TOKEN_LISTS_KEY);
    return tt_error_at(file->path, tt_token_lists_load(token_lists, text));
}

static tutti_status read_values(const tt_tensor_file *file, tutti_model *model) {
    TT_TRY(tt_model_file_inputs(file, &model->front_ends, &model->token_lists));
    for (size_t i = 0; i < model->tensors.arrays.count; i++)
        TT_TRY(tt_tensor_file_read(file, &model->tensors.arrays.items[i]));
    model->history = tt_model_label_of(file).history;
    model->format_version = FORMAT_VERSION;
    bool is_double = strcmp(tt_tensor_file_metadata(file, "precision"), "double") == 0;
    model->stored_type = is_double ? TT_DOUBLE : TT_FLOAT;
    return TUTTI_OK;
}

tutti_status tt_model_load(const char *path, const tutti_model_options *options,
                           tutti_model **model) {
    tt_tensor_file file;
    tutti_graph *graph = NULL;
    *model = NULL;
    tutti_status status = tt_model_file_open(path, &file, &graph);
    if (status == TUTTI_OK) status = tt_model_create(graph, options, model);
    if (status == TUTTI_OK) status = read_values(&file, *model);
    if (status != TUTTI_OK) {
        tt_model_destroy(*model);
        *model = NULL;
    }
    tt_graph_destroy(graph);
    tt_tensor_file_close(&file);
    return status;
}

tutti_status tt_check_same_network(const char *path, const tutti_graph *saved,
                                   const tutti_graph *wanted) {
    for (tutti_node i = 0; i < tt_graph_size(saved) && i < tt_graph_size(wanted); i++) {
        const tt_node *there = tt_graph_node(saved, i), *here = tt_graph_node(wanted, i);
        if (tt_same_node(there, here)) continue;
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s holds another network: it has '%s' (%s, %s) where this one has '%s' "
                       "(%s, %s)",
                       path, there->name, there->op->name, tt_shape_text(there->shape).text,
                       here->name, here->op->name, tt_shape_text(here->shape).text);
    }
    if (tt_graph_size(saved) == tt_graph_size(wanted)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s holds another network: it has %zu nodes, not %zu", path,
                   saved->nodes.count, wanted->nodes.count);
}

tutti_status tt_model_restore(tutti_model *model, const char *path) {
    tt_tensor_file file;
    tutti_graph *graph = NULL;
    tutti_status status = tt_model_file_open(path, &file, &graph);
    if (status == TUTTI_OK) status = tt_check_same_network(path, graph, model->graph);
    if (status == TUTTI_OK) status = read_values(&file, model);
    tt_graph_destroy(graph);
    tt_tensor_file_close(&file);
    return status;
}

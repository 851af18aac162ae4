#include "cntk/run/task.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spelling.h"
#include "cntk/plan/kaldi.h"
#include "store/lineage.h"

tutti_status tt_task_load_model(tt_task *task, tutti_path file, tutti_model **model) {
    task->network_origin = file.path;
    TT_TRY(tt_error_at(file.origin, tutti_model_load(file.path, &task->command->model, model)));
    tutti_status status = tt_task_learn_front_ends(task, *model);
    if (status == TUTTI_OK) return TUTTI_OK;
    tutti_model_destroy(*model);
    *model = NULL;
    return status;
}

tutti_status tt_task_check_view(const tt_task *task, tutti_path file) {
    const char *model = task->command->model_path.path;
    if (tt_lineage_holds(model, file.path) || tt_is_same_file(file.path, model))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: %s is the model itself, or one of its run; choose another name",
                       file.origin, file.path);
    return tt_error_at(file.origin, tt_check_writable(file.path));
}

static const char *nearest_node(const tutti_graph *graph, const char *name) {
    tt_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < tutti_graph_size(graph); i++)
        tt_suggestion_offer(&suggestion, tutti_graph_describe(graph, (tutti_node)i).name);
    return suggestion.nearest ? suggestion.nearest : "";
}

tutti_status tt_task_find_node(const tutti_graph *graph, const tt_setting *name, tutti_node *node) {
    *node = tutti_graph_find(graph, name->text);
    if (*node == TUTTI_NO_NODE && strcasecmp(name->text, "EvalErrorPrediction") == 0)
        *node = tutti_graph_find(graph, "EvalClassificationError");
    if (*node == TUTTI_NO_NODE)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s: the network has no node '%s'; the nearest is '%s'",
                       name->origin, name->key, name->text, nearest_node(graph, name->text));
    if (tutti_graph_describe(graph, *node).rows > 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s: '%s' is a fixed matrix, with no value per sample",
                       name->origin, name->key, name->text);
    return TUTTI_OK;
}

tutti_status tt_task_find_criterion(const tutti_graph *graph, const tt_setting *name,
                                    tutti_node *node) {
    TT_TRY(tt_task_find_node(graph, name, node));
    size_t dim = tutti_graph_describe(graph, *node).dim;
    if (dim == 1) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "%s: %s: '%s' has %zu values per sample, but a criterion has one", name->origin,
                   name->key, name->text, dim);
}

tutti_status tt_task_add_node(tt_task *task, tutti_node node) {
    for (size_t i = 0; i < task->nodes.count; i++)
        if (task->nodes.items[i] == node) return TUTTI_OK;
    return TT_PUSH(&task->nodes, node);
}

tutti_status tt_task_add_role(tt_task *task, const tutti_graph *graph, tutti_role role) {
    for (size_t i = 0; i < tutti_graph_size(graph); i++)
        if (tutti_graph_describe(graph, (tutti_node)i).roles & role)
            TT_TRY(tt_task_add_node(task, (tutti_node)i));
    return TUTTI_OK;
}

static void mark_sources(const tutti_graph *graph, tutti_node number, bool *needed) {
    tutti_node_info node = tutti_graph_describe(graph, number);
    if (number == TUTTI_NO_NODE || needed[number] || node.rows > 0) return;
    needed[number] = true;
    for (size_t i = 0; i < node.n_inputs; i++)
        mark_sources(graph, node.inputs[i], needed);
}

/* Leaves `needed` set for just the inputs whose samples the task's nodes depend on. */
static void mark_inputs(const tt_task *task, const tutti_graph *graph, bool *needed) {
    for (size_t i = 0; i < task->nodes.count; i++)
        mark_sources(graph, task->nodes.items[i], needed);
    for (size_t i = 0; i < tutti_graph_size(graph); i++)
        needed[i] = needed[i] && tutti_graph_describe(graph, (tutti_node)i).n_inputs == 0;
}

static const tutti_stream_options *find_stream(const tt_cntk_reader *plan, const char *name) {
    for (size_t i = 0; i < plan->options.n_streams; i++)
        if (strcasecmp(plan->options.streams[i].name, name) == 0) return &plan->options.streams[i];
    return NULL;
}

/* With no open reader, checks only that the stream is there. */
static tutti_status check_input(const tt_task *task, tutti_node_info input,
                                const tt_cntk_reader *plan, const tutti_reader *reader) {
    const tutti_stream_options *stream = find_stream(plan, input.name);
    if (!stream)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: the reader has no stream '%s' for the network's input of that name; "
                       "add a block %s = [ ] that names its file and size",
                       plan->origin, input.name, input.name);
    size_t dim = reader ? tutti_reader_dim(reader, stream->name) : input.dim;
    if (dim == input.dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "%s: stream '%s' has dimension %zu%s, but the network's input has %zu (%s)",
                   stream->dim_origin, stream->name, dim,
                   stream->context_left + stream->context_right ? " with its context" : "",
                   input.dim, task->network_origin);
}

static tutti_status check_inputs(const tt_task *task, const tutti_graph *graph,
                                 const tt_cntk_reader *plan, const tutti_reader *reader) {
    size_t n_nodes = tutti_graph_size(graph);
    bool *needed = calloc(n_nodes, sizeof *needed);
    if (!needed) return TT_NO_MEMORY();
    mark_inputs(task, graph, needed);
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < n_nodes && status == TUTTI_OK; i++) {
        if (!needed[i]) continue;
        status = check_input(task, tutti_graph_describe(graph, (tutti_node)i), plan, reader);
        if (status == TUTTI_OK || !task->problems.listener) continue;
        tt_warn(task->problems, "%s", tt_error_message());
        status = TUTTI_OK;
    }
    free(needed);
    return status;
}

/* Whether a write command before this task may produce the file: OUTPUTPATH.NODE, or a table. */
static bool is_written_earlier(const tt_task *task, const char *path) {
    for (const tt_cntk_command *other = task->plan->commands; other < task->command; other++) {
        const char *stem = other->action == TT_ACTION_WRITE ? other->write.text_path.path : NULL;
        if (stem && strstr(path, basename(stem))) return true;
        for (size_t i = 0; other->action == TT_ACTION_WRITE && i < other->write.n_outputs; i++) {
            const char *table = other->write.outputs[i].wspecifier.path;
            if (table && strstr(table, basename(tt_cntk_table_location(path)))) return true;
        }
    }
    return false;
}

static tutti_status check_readable(const tt_task *task, tutti_path file) {
    if (!file.path || is_written_earlier(task, file.path) || access(file.path, R_OK) == 0)
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "%s: cannot read %s: %s", file.origin, file.path,
                   strerror(errno));
}

static tutti_status check_files(const tt_task *task, const tutti_reader_options *options) {
    for (size_t i = 0; i < options->n_streams; i++) {
        const tutti_stream_options *stream = &options->streams[i];
        for (size_t j = 0; j < stream->n_files; j++)
            TT_TRY(check_readable(task, (tutti_path){tt_cntk_file_of(stream, stream->files[j].path),
                                                     stream->files[j].origin}));
        TT_TRY(check_readable(task, stream->state_list));
        TT_TRY(check_readable(task, stream->target_list));
    }
    return TUTTI_OK;
}

tutti_status tt_task_connect(tt_task *task, const tutti_graph *graph, const tt_cntk_reader *plan,
                             tutti_reader **reader) {
    TT_TRY(check_inputs(task, graph, plan, NULL));
    tutti_reader_options options;
    TT_TRY(tt_task_reader_options(task, plan, &options));
    if (task->data_is_pending) return check_files(task, &options);
    if (!*reader && !task->problems.listener)
        TT_TRY(tutti_reader_open(task->job, &options, reader));
    return check_inputs(task, graph, plan, *reader);
}

void tt_task_preview_data(tt_task *task) {
    const tutti_reader_options *options = &task->command->reader.options;
    for (size_t i = 0; i < options->n_streams; i++)
        for (size_t j = 0; j < options->streams[i].n_files; j++)
            if (is_written_earlier(task, options->streams[i].files[j].path)) return;
    tutti_reader_options completed;
    if (tt_task_reader_options(task, &task->command->reader, &completed) != TUTTI_OK ||
        tutti_reader_open(task->job, &completed, &task->reader) != TUTTI_OK)
        task->reader = NULL;
}

void tt_task_close_readers(tt_task *task) {
    tutti_reader_close(task->reader);
    tutti_reader_close(task->validation);
    task->reader = task->validation = NULL;
}

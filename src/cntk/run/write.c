/* The write action, which worker 0 carries out alone. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "cntk/run/task.h"

/* As in CNTK an unknown name is skipped, so that one list can serve several networks. */
static tutti_status choose_nodes(tt_task *task, const tutti_graph *graph) {
    tt_setting_list names = task->command->node_names;
    task->nodes.count = 0;
    if (names.count == 0) return tt_task_add_role(task, graph, TUTTI_ROLE_OUTPUT);
    for (size_t i = 0; i < names.count; i++) {
        tutti_node node = TUTTI_NO_NODE;
        tutti_status status = tt_task_find_node(graph, &names.items[i], &node);
        if (status == TUTTI_OK)
            TT_TRY(tt_task_add_node(task, node));
        else if (node != TUTTI_NO_NODE || (i + 1 == names.count && task->nodes.count == 0))
            return status;
        else
            tt_document_tell(task->document, TUTTI_EVENT_WARNING, NULL, "%s. It is skipped",
                             tt_error_message());
    }
    tt_document_deliver(task->document, task->notifier);
    return TUTTI_OK;
}

static tutti_status open_output(const tt_task *task, const tt_cntk_output *output,
                                tutti_writer **writer) {
    if (!output->is_kaldis) return tutti_writer_open_htk(output->script, writer);
    return tutti_writer_open_kaldi(
        &(tutti_kaldi_output){output->wspecifier, output->script, task->document->allow_commands},
        writer);
}

static tutti_status open_by_block(const tt_task *task, tutti_node_info node,
                                  tutti_writer **writer) {
    const tt_cntk_writing *write = &task->command->write;
    for (size_t i = 0; i < write->n_outputs; i++) {
        const tt_cntk_output *output = &write->outputs[i];
        if (strcasecmp(output->node, node.name) != 0) continue;
        if (output->dim == node.dim) return open_output(task, output, writer);
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: dim = %zu, but node '%s' has dimension %zu (%s)",
                       output->dim_origin, output->dim, node.name, node.dim, task->network_origin);
    }
    return TT_FAIL(TUTTI_ERR_USAGE, "%s: the writer needs a block %s = [ ] with dim and scpFile",
                   write->writer_origin, node.name);
}

static tutti_status open_unchecked(const tt_task *task, tutti_node_info node,
                                   tutti_writer **writer) {
    const tt_cntk_writing *write = &task->command->write;
    tutti_path file = write->text_path;
    if (!file.path) return open_by_block(task, node, writer);
    if (strcmp(file.path, "-") != 0)
        file.path = tt_document_format(task->document, "%s.%s", file.path, node.name);
    TT_TRY(tt_document_status(task->document));
    return tutti_writer_open_text(file, node.name, &write->format, writer);
}

/* Close the writer whatever this returns. */
static tutti_status open_writer(const tt_task *task, tutti_node_info node, tutti_writer **writer) {
    const tt_cntk_command *command = task->command;
    TT_TRY(open_unchecked(task, node, writer));
    return tutti_writer_check(*writer, &(tutti_writer_load){node.dim, task->reader,
                                                            command->write.options.max_samples,
                                                            command->model_path.path});
}

/* Opens a writer to see that it can be, and abandons it, which leaves an older file as it was. */
static tutti_status try_writer(const tt_task *task, tutti_node_info node) {
    tutti_writer *writer = NULL;
    tutti_status status = open_writer(task, node, &writer);
    if (status != TUTTI_OK) return tutti_writer_close(writer, status);
    tutti_status abandoned = tutti_writer_close(writer, TUTTI_ERR_USAGE);
    return abandoned == TUTTI_ERR_USAGE ? TUTTI_OK : abandoned;
}

static tutti_status bind_reader(tt_task *task, const tutti_graph *graph) {
    TT_TRY(choose_nodes(task, graph));
    if (task->nodes.count == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s has no default output; set outputNodeNames",
                       task->command->model_path.origin, task->network_origin);
    return tt_task_connect(task, graph, &task->command->reader, &task->reader);
}

tutti_status tt_task_bind_write(tt_task *task, const tutti_graph *graph) {
    TT_TRY(bind_reader(task, graph));
    if (task->data_is_pending) tt_task_preview_data(task);
    for (size_t i = 0; i < task->nodes.count; i++)
        TT_TRY(try_writer(task, tutti_graph_describe(graph, task->nodes.items[i])));
    if (task->data_is_pending) tt_task_close_readers(task);
    return TUTTI_OK;
}

static tutti_status write_nodes(tt_task *task, tutti_model *model, uint64_t *n_samples) {
    const tutti_graph *graph = tutti_model_graph(model);
    TT_TRY(bind_reader(task, graph));
    tutti_writer **writers = TT_DOCUMENT_NEW(task->document, tutti_writer *, task->nodes.count);
    if (!writers) return TT_NO_MEMORY();
    tutti_write_options options = task->command->write.options;
    options.nodes = task->nodes.items;
    options.n_nodes = task->nodes.count;
    options.writers = writers;
    options.others_wait = true;

    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < options.n_nodes && status == TUTTI_OK; i++)
        status = open_writer(task, tutti_graph_describe(graph, options.nodes[i]), &writers[i]);
    if (status == TUTTI_OK)
        status = tutti_model_write(model, task->job, task->reader, &options, n_samples);
    for (size_t i = 0; i < options.n_nodes && writers[i]; i++)
        status = tutti_writer_close(writers[i], status);
    return status;
}

tutti_status tt_task_write(tt_task *task) {
    tutti_model *model = NULL;
    uint64_t n_samples = 0;
    TT_TRY(tt_task_load_model(task, task->command->model_path, &model));
    tutti_status status = write_nodes(task, model, &n_samples);
    tutti_model_destroy(model);
    TT_TRY(status);
    const char *text_path = task->command->write.text_path.path;
    if (text_path && strcmp(text_path, "-") != 0)
        tt_note(task->notifier, "Written to %s.*", text_path);
    tt_note(task->notifier, "Total Samples Evaluated = %" PRIu64, n_samples);
    return TUTTI_OK;
}

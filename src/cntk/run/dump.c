/* The dumpNodes action. Users' scripts parse CNTK's text, so its form is kept. */
#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "cntk/run/task.h"
#include "tutti/values.h"

/* CNTK's expressions are ECMAScript's, whose \d and \w POSIX lacks. */
static tutti_status compile(const tt_setting *setting, regex_t *regex) {
    tt_text text = {0};
    bool in_brackets = false;
    tt_text_format(&text, "^(");
    for (const char *at = setting->text; *at; at++) {
        if (*at == '[' || *at == ']') in_brackets = *at == '[';
        if (*at == '\\' && (at[1] == 'd' || at[1] == 'w'))
            tt_text_format(&text, in_brackets ? "%s" : "[%s]", at[1] == 'd' ? "0-9" : "[:alnum:]_");
        else
            tt_text_append(&text, at, *at == '\\' && at[1] ? 2 : 1);
        at += *at == '\\' && at[1];
    }
    tt_text_format(&text, ")$");
    int error = text.out_of_memory ? REG_ESPACE : regcomp(regex, text.bytes, REG_EXTENDED);
    tt_text_free(&text);
    if (!error) return TUTTI_OK;
    char cause[128];
    regerror(error, NULL, cause, sizeof cause);
    return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s = %s: %s", setting->origin, setting->key, setting->text,
                   cause);
}

static tutti_status choose_by_regex(tt_task *task, const tutti_graph *graph) {
    const tt_setting *setting = task->command->dump.regex;
    regex_t regex;
    TT_TRY(compile(setting, &regex));
    tutti_status status = TUTTI_OK;
    for (tutti_node i = 0; (size_t)i < tutti_graph_size(graph) && status == TUTTI_OK; i++)
        if (regexec(&regex, tutti_graph_describe(graph, i).name, 0, NULL, 0) == 0)
            status = TT_PUSH(&task->nodes, i);
    regfree(&regex);
    if (status != TUTTI_OK || task->nodes.count) return status;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "%s: %s = %s: this matches no node's whole name; `tutti info` lists them",
                   setting->origin, setting->key, setting->text);
}

tutti_status tt_task_bind_dump(tt_task *task, const tutti_graph *graph) {
    const tt_cntk_dump *dump = &task->command->dump;
    TT_TRY(tt_task_check_view(task, dump->file));
    task->nodes.count = 0;
    if (dump->regex) return choose_by_regex(task, graph);
    tutti_node named = dump->name ? tutti_graph_find(graph, dump->name->text) : TUTTI_NO_NODE;
    if (named != TUTTI_NO_NODE) return TT_PUSH(&task->nodes, named);
    if (dump->name)
        tt_document_tell(task->document, TUTTI_EVENT_WARNING, dump->name->origin,
                         "the network has no node '%s', so all are dumped", dump->name->text);
    tt_document_deliver(task->document, task->notifier);
    for (tutti_node i = 0; (size_t)i < tutti_graph_size(graph); i++)
        TT_TRY(TT_PUSH(&task->nodes, i));
    return TUTTI_OK;
}

/* Most are ours in other letters: "log_softmax" is "LogSoftmax". */
static void print_op(FILE *out, const char *op) {
    static const char *const known[][2] = {
        {"input", "InputValue"},      {"parameter", "LearnableParameter"},
        {"multiply", "ElementTimes"}, {"inverse_deviation", "InvStdDev"},
        {"relu", "RectifiedLinear"},  {"squared_error", "SquareError"}};
    for (size_t i = 0; i < TT_COUNT(known); i++)
        if (strcmp(op, known[i][0]) == 0) op = known[i][1];
    for (const char *at = op; *at; at++)
        if (*at != '_') fputc(at == op || at[-1] == '_' ? toupper((unsigned char)*at) : *at, out);
}

/* CNTK's vectors are columns. A single row stays one only where it is a product's matrix. */
static size_t count_columns(const tutti_graph *graph, tutti_node number) {
    tutti_node_info node = tutti_graph_describe(graph, number);
    for (tutti_node i = number; node.rows == 1 && (size_t)i < tutti_graph_size(graph); i++) {
        tutti_node_info reader = tutti_graph_describe(graph, i);
        if (strcmp(reader.op, "times") == 0 && reader.inputs[0] == number) return node.dim;
    }
    return node.rows == 1 ? 1 : node.dim;
}

static void print_metadata(FILE *out, const tutti_graph *graph, tutti_node number) {
    tutti_node_info node = tutti_graph_describe(graph, number);
    fprintf(out, "%s=", node.name);
    print_op(out, node.op);
    size_t n_listed = 0, cols = count_columns(graph, number);
    for (size_t i = 0; i < node.n_inputs; i++)
        if (node.inputs[i] != TUTTI_NO_NODE)
            fprintf(out, " %c %s", n_listed++ ? ',' : '(',
                    tutti_graph_describe(graph, node.inputs[i]).name);
    if (n_listed) fprintf(out, " )");
    if (node.is_stored) fprintf(out, " [%zu,%zu]", node.rows * node.dim / cols, cols);
    if (strcmp(node.op, "input") == 0) fprintf(out, " [ %zu ]", node.dim);
    fputc('\n', out);
}

static tutti_status print_values(FILE *out, const tt_task *task, tutti_model *model,
                                 tutti_node number) {
    tutti_node_info node = tutti_graph_describe(tutti_model_graph(model), number);
    size_t count = node.rows * node.dim, cols = count_columns(tutti_model_graph(model), number);
    int digits = task->plan->model.precision == TUTTI_PRECISION_DOUBLE ? 17 : 9;
    double *values = calloc(count, sizeof *values);
    if (!values) return TT_NO_MEMORY();
    bool is_measured = tutti_model_get(model, number, values, count, TUTTI_FLOAT64) == TUTTI_OK;
    for (size_t i = 0; i < count && is_measured; i++)
        fprintf(out, " %.*g%s", digits, values[i], (i + 1) % cols ? "" : "\n");
    if (task->command->dump.metadata)
        fprintf(out, " ####################################################################\n");
    free(values);
    return TUTTI_OK;
}

static int by_name(const void *a, const void *b, void *graph) {
    return strcasecmp(tutti_graph_describe(graph, *(const tutti_node *)a).name,
                      tutti_graph_describe(graph, *(const tutti_node *)b).name);
}

static tutti_status dump_nodes(tt_task *task, tutti_model *model) {
    const tt_cntk_dump *dump = &task->command->dump;
    const tutti_graph *graph = tutti_model_graph(model);
    TT_TRY(tt_task_bind_dump(task, graph));
    if (task->nodes.count)
        qsort_r(task->nodes.items, task->nodes.count, sizeof(tutti_node), by_name, (void *)graph);
    tt_output output;
    TT_TRY(tt_output_open(&output, dump->file.path));
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < task->nodes.count && status == TUTTI_OK; i++) {
        tutti_node node = task->nodes.items[i];
        if (dump->metadata) print_metadata(output.stream, graph, node);
        if (dump->values && tutti_graph_describe(graph, node).is_stored)
            status = print_values(output.stream, task, model, node);
    }
    TT_TRY(tt_output_finish(&output, status));
    tt_note(task->notifier, "Dumped %zu of the network's %zu nodes to %s", task->nodes.count,
            tutti_graph_size(graph), dump->file.path);
    return TUTTI_OK;
}

tutti_status tt_task_dump(tt_task *task) {
    tutti_model *model = NULL;
    TT_TRY(tt_task_load_model(task, task->command->model_path, &model));
    tutti_status status = dump_nodes(task, model);
    tutti_model_destroy(model);
    return status;
}

/* The test and cv actions. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cntk/run/descent.h"
#include "cntk/run/task.h"

tutti_status tt_task_bind_test(tt_task *task, const tutti_graph *graph) {
    tt_setting_list names = task->command->node_names;
    task->nodes.count = 0;
    for (size_t i = 0; i < names.count; i++) {
        tutti_node node = TUTTI_NO_NODE;
        TT_TRY(tt_task_find_criterion(graph, &names.items[i], &node));
        TT_TRY(tt_task_add_node(task, node));
    }
    if (names.count == 0) {
        TT_TRY(tt_task_add_role(task, graph, TUTTI_ROLE_METRIC));
        TT_TRY(tt_task_add_role(task, graph, TUTTI_ROLE_LOSS));
    }
    if (task->nodes.count == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: %s has no loss or metric; set evalNodeNames",
                       task->command->model_path.origin, task->network_origin);
    return tt_task_connect(task, graph, &task->command->reader, &task->reader);
}

/* The lowest mean of one criterion among the models seen so far. */
typedef struct record {
    const char *criterion, *path;
    double mean;
} record;

typedef TT_ARRAY(record) record_list;

static tutti_status keep_best(record_list *records, record entry) {
    for (size_t i = 0; i < records->count; i++) {
        record *best = &records->items[i];
        if (strcmp(best->criterion, entry.criterion) != 0) continue;
        if (entry.mean < best->mean || isnan(best->mean)) *best = entry;
        return TUTTI_OK;
    }
    return TT_PUSH(records, entry);
}

static tutti_status score(tt_task *task, tutti_model *model, record_list *records) {
    const tutti_graph *graph = tutti_model_graph(model);
    TT_TRY(tt_task_bind_test(task, graph));
    tutti_evaluate_options options = task->command->test.options;
    options.nodes = task->nodes.items;
    options.n_nodes = task->nodes.count;
    double *means = TT_DOCUMENT_NEW(task->document, double, options.n_nodes);
    if (!means) return TT_NO_MEMORY();
    TT_TRY(tutti_model_evaluate(model, task->job, task->reader, &options, means));
    for (size_t i = 0; records && i < options.n_nodes; i++) {
        const char *name = tutti_graph_describe(graph, options.nodes[i]).name;
        name = tt_document_substring(task->document, name, strlen(name));
        TT_TRY(keep_best(records, (record){name, task->network_origin, means[i]}));
    }
    return tt_document_status(task->document);
}

/* `records` and `descent` may be NULL. */
static tutti_status score_file(tt_task *task, const char *path, record_list *records,
                               tt_descent *descent) {
    tutti_model *model = NULL;
    TT_TRY(tt_task_load_model(task, (tutti_path){path, task->command->model_path.origin}, &model));
    if (descent) tt_descent_check(descent, task, path, model);
    tutti_status status = score(task, model, records);
    tutti_model_destroy(model);
    return status;
}

tutti_status tt_task_test(tt_task *task) {
    return score_file(task, task->command->model_path.path, NULL, NULL);
}

typedef struct cv_cursor {
    uint64_t epoch;
    bool took_final;
} cv_cursor;

/* The last epoch's model has no number, so the final model stands in for the first one missing. */
static const char *next_model(const tt_task *task, cv_cursor *cursor) {
    const tt_cntk_evaluation *cv = &task->command->test;
    const char *final = task->command->model_path.path;
    while (cursor->epoch <= cv->last) {
        const char *path = tt_document_format(task->document, "%s.%" PRIu64, final, cursor->epoch);
        cursor->epoch += cv->step;
        if (tt_file_exists(path)) return path;
        if (!cursor->took_final && tt_file_exists(final)) {
            cursor->took_final = true;
            return final;
        }
    }
    return NULL;
}

const char *tt_task_first_cv_model(const tt_task *task) {
    const char *path = next_model(task, &(cv_cursor){task->command->test.first});
    return path ? path : task->command->model_path.path;
}

static void pause_as_asked(const tt_task *task) {
    const char *activity = tutti_job_set_activity(task->job, NULL); /* this is no stall */
    sleep(task->command->test.pause_s);
    tutti_job_set_activity(task->job, activity);
}

tutti_status tt_task_cv(tt_task *task) {
    record_list records = {0};
    tt_descent descent = tt_descent_start(task);
    cv_cursor cursor = {task->command->test.first};
    tutti_status status = TUTTI_OK;
    for (const char *path; status == TUTTI_OK && (path = next_model(task, &cursor));) {
        if (records.count > 0) pause_as_asked(task);
        tt_note(task->notifier, "Model %s -->", path);
        status = score_file(task, path, &records, &descent);
    }
    if (status == TUTTI_OK && records.count == 0)
        status = tt_task_test(task); /* says what is missing */
    for (size_t i = 0; status == TUTTI_OK && i < records.count; i++)
        tt_note(task->notifier, "Based on %s: Best model = %s with min err %.8g",
                records.items[i].criterion, records.items[i].path, records.items[i].mean);
    free(records.items);
    return status;
}

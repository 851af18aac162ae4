/* The edit action, which saves a builder's network with its initial weights. */
#include "base/file.h"
#include "cntk/run/task.h"

static bool saves(const tt_task *task) {
    return tutti_job_describe(task->job)->rank == 0;
}

tutti_status tt_task_bind_edit(tt_task *task, const tutti_graph *graph) {
    (void)graph;
    tutti_path file = task->command->model_path;
    return saves(task) ? tt_error_at(file.origin, tt_check_writable_own(file.path)) : TUTTI_OK;
}

tutti_status tt_task_edit(tt_task *task) {
    if (!saves(task)) return TUTTI_OK;
    tutti_path file = task->command->model_path;
    tutti_model *model = NULL;
    TT_TRY(tt_error_at(task->network_origin,
                       tutti_model_create(task->network, &task->command->model, &model)));
    tutti_status status = tt_error_at(file.origin, tutti_model_save(model, file.path));
    tutti_model_destroy(model);
    if (status == TUTTI_OK) tt_note(task->notifier, "The untrained model is %s", file.path);
    return status;
}

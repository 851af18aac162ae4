#include "cntk/run/record.h"

#include "base/file.h"
#include "cntk/plan/resolved.h"
#include "tutti/report.h"

typedef struct keeper {
    tutti_job *job;
    tutti_record *record;
} keeper;

/* As an activity, a write to a disk that hangs is watched like any other stall. */
static void pass_on(const tutti_event *event, void *user) {
    const keeper *to = user;
    const char *outer = tutti_job_set_activity(to->job, "writing the run's record");
    tutti_record_listen(event, to->record);
    tutti_job_set_activity(to->job, outer);
}

tutti_status tt_task_check_record(const tt_task *task) {
    tutti_path folder = task->command->train.tensorboard;
    if (!folder.path) return TUTTI_OK;
    const char *probe = tt_document_format(task->document, "%s/events", folder.path);
    return tt_error_at(folder.origin, tt_check_writable(probe));
}

static tutti_status open_record(const tt_task *task, tutti_record **record) {
    const tt_cntk_training *train = &task->command->train;
    tt_text config = {0};
    tt_cntk_resolve(task->document, &config);
    tutti_record_options options = {task->command->model_path.path, tt_text_string(&config),
                                    train->tensorboard.path, train->tensorboard_every};
    tutti_status status = tt_text_status(&config);
    if (status == TUTTI_OK)
        status = tutti_record_open(tutti_job_describe(task->job), &options, record);
    tt_text_free(&config);
    return status;
}

tutti_status tt_task_fit_on_record(tt_task *task, tutti_trainer *trainer,
                                   const tutti_fit_options *options) {
    keeper to = {task->job};
    TT_TRY(open_record(task, &to.record));
    tutti_status status = tutti_job_listen(task->job, pass_on, &to);
    if (status == TUTTI_OK) status = tutti_trainer_fit(trainer, options);
    tutti_job_unlisten(task->job, pass_on, &to);
    if (tutti_record_close(to.record, status) != status)
        tt_warn(task->notifier, "the run's record is not complete: %s", tt_error_message());
    return status;
}

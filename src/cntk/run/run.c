#include "cntk/run/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cntk/run/network.h"
#include "cntk/run/record.h"
#include "cntk/run/task.h"
#include "store/lineage.h"

static const struct {
    tutti_status (*bind)(tt_task *task, const tutti_graph *graph);
    tutti_status (*run)(tt_task *task);
    bool on_all_workers;
} actions[] = {
    [TT_ACTION_TRAIN] = {tt_task_bind_train, tt_task_train, true},
    [TT_ACTION_TEST] = {tt_task_bind_test, tt_task_test, true},
    [TT_ACTION_CV] = {tt_task_bind_test, tt_task_cv, true},
    [TT_ACTION_WRITE] = {tt_task_bind_write, tt_task_write, false},
    [TT_ACTION_DUMP] = {tt_task_bind_dump, tt_task_dump, false},
    [TT_ACTION_PLOT] = {tt_task_bind_plot, tt_task_plot, false},
    [TT_ACTION_EDIT] = {tt_task_bind_edit, tt_task_edit, true},
};

static void emit(const tutti_event *event, void *job) {
    tutti_job_emit(job, event);
}

tt_notifier tt_cntk_notifier(tutti_job *job) {
    return (tt_notifier){emit, job};
}

static bool is_first_worker(const tutti_job *job) {
    return tutti_job_describe(job)->rank == 0;
}

static bool takes_part(const tt_task *task) {
    return actions[task->command->action].on_all_workers || is_first_worker(task->job);
}

static bool makes_model(const tt_cntk_command *command) {
    return command->action == TT_ACTION_TRAIN || command->action == TT_ACTION_EDIT;
}

/* The latest command before `task` that saves a model as `path`; or, with `by_name`, that
 * saves one of the same name, in what may be the same folder by another path. */
static const tt_task *find_maker(const tt_task *first, const tt_task *task, const char *path,
                                 bool by_name) {
    while (task > first) {
        task--;
        const char *made = task->command->model_path.path;
        if (makes_model(task->command) &&
            (by_name ? tt_lineage_names(basename(made), basename(path))
                     : tt_lineage_names(made, path)))
            return task;
    }
    return NULL;
}

static bool reads_audio(const tutti_reader_options *options) {
    for (size_t i = 0; i < options->n_streams; i++)
        if (options->streams[i].format == TUTTI_STREAM_AUDIO) return true;
    return false;
}

static tutti_status build_network(tt_task *task, const tt_cntk_network *network) {
    task->network_origin = network->origin;
    tutti_graph_destroy(task->graph);
    TT_TRY(tutti_graph_create(&task->graph));
    task->network = task->graph;
    return tt_cntk_build_network(network, task->graph);
}

static tutti_status build_and_start(const tt_task *first, tt_task *task) {
    const char *start = task->command->train.start.file.path;
    TT_TRY(build_network(task, &task->command->train.network));
    if (!start) return TUTTI_OK;
    const tt_task *maker = find_maker(first, task, start, false);
    if (!maker && !tt_file_exists(start)) maker = find_maker(first, task, start, true);
    return tt_task_try_start(task, maker);
}

tutti_status tt_task_seek_front_ends(const tt_task *first, tt_task *task) {
    const tt_cntk_command *command = task->command;
    tutti_path file =
        command->action == TT_ACTION_TRAIN ? command->train.original : command->model_path;
    if (!reads_audio(&command->reader.options)) return TUTTI_OK;
    if (!file.path) return command->train.start.file.path ? build_and_start(first, task) : TUTTI_OK;
    const tt_task *maker = find_maker(first, task, file.path, true);
    if (maker) {
        task->front_ends = maker->front_ends;
        return TUTTI_OK;
    }
    if (command->action == TT_ACTION_CV) file.path = tt_task_first_cv_model(task);
    tutti_model *model = NULL;
    TT_TRY(tt_task_load_model(task, file, &model));
    tutti_model_destroy(model);
    return TUTTI_OK;
}

static tutti_status find_original(const tt_task *first, tt_task *task) {
    tutti_path original = task->command->train.original;
    const tt_task *maker = find_maker(first, task, original.path, false);
    if (maker) {
        task->network_origin = maker->network_origin;
        task->network = maker->network;
        task->front_ends = maker->front_ends;
    } else if (!find_maker(first, task, original.path, true)) {
        TT_TRY(tt_task_load_model(task, original, &task->original));
        task->network = tutti_model_graph(task->original);
    }
    return TUTTI_OK;
}

static tutti_status check_training(const tt_task *first, tt_task *task) {
    const tt_cntk_training *train = &task->command->train;
    tutti_path model = task->command->model_path;
    if (train->original.path && tt_lineage_holds(model.path, train->original.path))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: adapting would overwrite the original, %s; choose another modelPath",
                       model.origin, train->original.path);
    if (train->start.file.path && tt_lineage_holds(model.path, train->start.file.path))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: this run would overwrite its start, %s; choose another modelPath",
                       model.origin, train->start.file.path);
    TT_TRY(train->original.path ? find_original(first, task) : build_and_start(first, task));
    if (task->network) TT_TRY(tt_task_bind_train(task, task->network));
    if (is_first_worker(task->job)) TT_TRY(tt_task_check_record(task));
    bool may_be_finished = train->fit.resume && tt_file_exists(model.path);
    if (may_be_finished || !is_first_worker(task->job)) return TUTTI_OK;
    return tt_error_at(model.origin, tt_check_writable_own(model.path));
}

static tutti_status check_with_saved_model(tt_task *task) {
    const tt_cntk_command *command = task->command;
    const char *path =
        command->action == TT_ACTION_CV ? tt_task_first_cv_model(task) : command->model_path.path;
    TT_TRY(
        tt_task_load_model(task, (tutti_path){path, command->model_path.origin}, &task->original));
    task->network = tutti_model_graph(task->original);
    return actions[command->action].bind(task, task->network);
}

static tutti_status check_edit(tt_task *task) {
    TT_TRY(build_network(task, &task->command->edit));
    return tt_task_bind_edit(task, task->network);
}

tutti_status tt_task_check(const tt_task *first, tt_task *task) {
    if (task->command->action == TT_ACTION_TRAIN) return check_training(first, task);
    if (task->command->action == TT_ACTION_EDIT) return check_edit(task);
    const char *path = task->command->model_path.path;
    const tt_task *maker = find_maker(first, task, path, false);
    if (maker && maker->network) {
        task->network_origin = maker->network_origin;
        task->front_ends = maker->front_ends;
        task->network = maker->network;
        return actions[task->command->action].bind(task, task->network);
    }
    return find_maker(first, task, path, true) ? TUTTI_OK : check_with_saved_model(task);
}

static tutti_status set_timeout(const tt_task *task) {
    double seconds = task->command->action == TT_ACTION_TRAIN ? task->command->train.timeout_s : 0;
    return seconds > 0 ? tutti_job_set_timeout(task->job, seconds) : TUTTI_OK;
}

/* Only a maker's network is of use to later commands. */
static void forget_network(tt_task *task) {
    tutti_model_destroy(task->original);
    task->original = NULL;
    task->network = NULL;
}

/* Finds what would fail hours from now, while no model has been touched. Readers stay open for
 * their commands, except those of later trainings, whose indexes can be large. */
static tutti_status check_tasks(tt_task *tasks, size_t n_tasks) {
    bool after_write = false;
    for (size_t i = 0; i < n_tasks; i++) {
        tt_task *task = &tasks[i];
        TT_TRY(set_timeout(task));
        task->data_is_pending = after_write;
        if (takes_part(task)) TT_TRY(tt_task_check(tasks, task));
        task->data_is_pending = false;
        if (!makes_model(task->command)) forget_network(task);
        if (i > 0 && task->command->action == TT_ACTION_TRAIN) tt_task_close_readers(task);
        after_write |= task->command->action == TT_ACTION_WRITE;
    }
    return TUTTI_OK;
}

/* The lines by which cluster tools learn how many epochs are to come. */
static void announce_trainings(const tt_cntk_plan *plan, tt_notifier notifier) {
    uint64_t n_epochs = 0;
    for (size_t i = 0; i < plan->n_commands; i++) {
        const tt_cntk_command *command = &plan->commands[i];
        if (command->action != TT_ACTION_TRAIN) continue;
        tt_note(notifier, "CNTKModelPath: %s", command->model_path.path);
        tt_note(notifier, "CNTKCommandTrainInfo: %s : %" PRIu32, command->name,
                command->train.fit.epochs);
        n_epochs += command->train.fit.epochs;
    }
    tt_note(notifier, "CNTKCommandTrainInfo: CNTKNoMoreCommands_Total : %" PRIu64, n_epochs);
}

static tutti_status write_done_file(const char *path) {
    static const char text[] = "successfully finished\n";
    tt_output output;
    TT_TRY(tt_output_open(&output, path));
    tt_output_write(&output, text, strlen(text));
    return tt_output_finish(&output, TUTTI_OK);
}

/* Workers that take no part learn at the barrier whether the first has stopped. */
static tutti_status run_task(tt_task *task) {
    TT_TRY(set_timeout(task));
    tutti_status status = takes_part(task) ? actions[task->command->action].run(task) : TUTTI_OK;
    tt_task_close_readers(task);
    bool others_wait = !actions[task->command->action].on_all_workers;
    if (status != TUTTI_STOPPED || !others_wait) TT_TRY(status);
    TT_TRY(tutti_job_barrier(task->job));
    return status;
}

static tutti_status run_tasks(tt_task *tasks, const tt_cntk_plan *plan, tutti_job *job) {
    tutti_path done = is_first_worker(job) ? plan->done_file : (tutti_path){0};
    TT_TRY(check_tasks(tasks, plan->n_commands));
    if (done.path) TT_TRY(tt_error_at(done.origin, tt_check_writable(done.path)));
    TT_TRY(tutti_job_barrier(job));
    if (plan->log.progress_tracing) announce_trainings(plan, tt_cntk_notifier(job));
    for (tt_task *task = tasks; task < tasks + plan->n_commands; task++)
        TT_TRY(run_task(task));
    return done.path ? tt_error_at(done.origin, write_done_file(done.path)) : TUTTI_OK;
}

void tt_task_close(tt_task *task) {
    tt_task_close_readers(task);
    tutti_graph_destroy(task->graph);
    tutti_model_destroy(task->original);
    free(task->nodes.items);
}

tutti_status tt_cntk_run(tt_document *document, const tt_cntk_plan *plan, tutti_job *job) {
    tt_task *tasks = TT_DOCUMENT_NEW(document, tt_task, plan->n_commands);
    if (!tasks) return TT_NO_MEMORY();
    for (size_t i = 0; i < plan->n_commands; i++)
        tasks[i] = (tt_task){&plan->commands[i], plan, document, job, tt_cntk_notifier(job)};
    tutti_status status = run_tasks(tasks, plan, job);
    for (size_t i = 0; i < plan->n_commands; i++)
        tt_task_close(&tasks[i]);
    return status;
}

/* Its own, or that which an earlier edit would save for it; NULL if it takes a model's. */
static const tt_cntk_network *network_to_try(const tt_cntk_plan *plan,
                                             const tt_cntk_command *train) {
    const char *original = train->train.original.path;
    if (!original) return &train->train.network;
    for (const tt_cntk_command *other = plan->commands; other < train; other++)
        if (other->action == TT_ACTION_EDIT && strcmp(other->model_path.path, original) == 0)
            return &other->edit;
    return NULL;
}

tutti_status tt_cntk_try(tt_document *document, const tt_cntk_plan *plan, tutti_job *job,
                         const tutti_run_options *options) {
    const tt_cntk_command *command = plan->commands, *end = command + plan->n_commands;
    while (command < end && command->action != TT_ACTION_TRAIN)
        command++;
    if (command == end)
        return TT_FAIL(
            TUTTI_ERR_USAGE,
            "none of the config's commands trains; name one that does, with command=NAME");
    tt_task task = {command, plan, document, job, tt_cntk_notifier(job), options};
    const tt_cntk_network *network = network_to_try(plan, command);
    tutti_status status = network ? build_network(&task, network) : TUTTI_OK;
    if (status == TUTTI_OK) status = tt_task_train(&task);
    tt_task_close(&task);
    return status;
}

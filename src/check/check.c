/* Takes each command as far as a run would before its first minibatch, on readers that have read
 * all their data. */
#include "check/check.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/check.h"
#include "base/file.h"
#include "check/data.h"
#include "check/forecast.h"
#include "cntk/language/source.h"
#include "cntk/run/task.h"

typedef struct checker {
    tt_findings findings;
    tt_document document;
    tt_cntk_plan plan;
    tutti_job *job;
    tt_task *tasks;
    double program_bytes;
} checker;

static bool trains(const tt_task *task) {
    return task->command->action == TT_ACTION_TRAIN;
}

static bool validates(const tt_task *task) {
    return trains(task) && task->command->train.validation.origin;
}

/* Data that cannot be opened may yet be written, if an earlier command writes any. */
static bool awaits_data(const checker *c, tt_task *task) {
    const tt_task *writer = c->tasks;
    while (writer < task && writer->command->action != TT_ACTION_WRITE)
        writer++;
    if (writer == task) return false;
    tt_task_preview_data(task);
    bool is_there = task->reader != NULL;
    tt_task_close_readers(task);
    if (!is_there)
        tt_warn(task->notifier, "the data of '%s' is not checked, since '%s' may yet write it",
                task->command->name, writer->command->name);
    return !is_there;
}

static tutti_status open_readers(checker *c, tt_task *task) {
    const tt_cntk_command *command = task->command;
    task->data_is_pending = awaits_data(c, task);
    if (task->data_is_pending) return TUTTI_OK;
    /* Audio needs its network's front end. What fails here is told when the task is bound. */
    tutti_reader_options options;
    if (tt_task_seek_front_ends(c->tasks, task) != TUTTI_OK ||
        tt_task_reader_options(task, &command->reader, &options) != TUTTI_OK)
        return TUTTI_OK;
    TT_TRY(tt_check_data(&c->findings, &options, &task->reader));
    if (!validates(task) ||
        tt_task_reader_options(task, &command->train.validation, &options) != TUTTI_OK)
        return TUTTI_OK;
    TT_TRY(tt_check_data(&c->findings, &options, &task->validation));
    return tt_check_held_out(&c->findings, task->reader, task->validation);
}

static void find_idle_streams(const tt_task *task, const tt_cntk_reader *reader) {
    for (size_t i = 0; task->network && i < reader->options.n_streams; i++) {
        const tutti_stream_options *stream = &reader->options.streams[i];
        tutti_node node = tutti_graph_find(task->network, stream->name);
        if (node == TUTTI_NO_NODE || tutti_graph_describe(task->network, node).n_inputs > 0)
            tt_warn(task->problems,
                    "%s: stream '%s' feeds nothing, since the network (%s) has no input of that "
                    "name; rename or remove it",
                    stream->files->origin, stream->name, task->network_origin);
    }
}

/* How much of a path is folders that exist. */
static size_t existing_length(const char *path) {
    char *folder = strdup(path);
    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (!tt_file_exists(folder)) continue;
        size_t length = strlen(folder);
        free(folder);
        return length;
    }
    free(folder);
    return 0;
}

static void remove_folders_after(const char *path, size_t length) {
    char *folder = strdup(path);
    for (char *slash; folder && (slash = strrchr(folder + length, '/')) > folder + length;) {
        *slash = '\0';
        rmdir(folder);
    }
    free(folder);
}

static const char *output_of(const tt_cntk_command *command) {
    if (command->action == TT_ACTION_DUMP) return command->dump.file.path;
    if (command->action == TT_ACTION_PLOT) return command->plot.picture.path;
    bool writes_text = command->action == TT_ACTION_WRITE && command->write.text_path.path;
    return writes_text ? command->write.text_path.path : command->model_path.path;
}

/* To learn whether it can write its outputs, a task makes the folders. They go again. */
static tutti_status fit_to_network(checker *c, tt_task *task) {
    const tt_cntk_command *command = task->command;
    const char *output = output_of(command);
    const char *second = command->action == TT_ACTION_PLOT ? command->plot.dot.path : output;
    size_t length = existing_length(output), second_length = existing_length(second);
    tutti_status status = tt_findings_absorb(&c->findings, tt_task_check(c->tasks, task));
    remove_folders_after(output, length);
    remove_folders_after(second, second_length);
    return status;
}

static tutti_status forecast_training(checker *c, tt_task *task) {
    if (validates(task) && !task->validation) return TUTTI_OK;
    tt_forecast forecast = {&c->findings, (size_t)c->plan.workers,
                            &task->command->train.learner.sync, c->program_bytes,
                            tt_bytes_in_use()};
    task->trial = &(tutti_run_options){.trial = tt_forecast_training, .user = &forecast};
    tutti_status status = tt_task_train(task);
    task->trial = NULL;
    return status;
}

/* Lists the utterances that the nodes to evaluate or write cannot take. */
static tutti_status screen_data(tt_task *task) {
    tutti_model *model = NULL;
    tt_runner runner = {0};
    tutti_status status = tt_model_create(task->network, &task->command->model, &model);
    if (status == TUTTI_OK)
        status = tt_runner_open(&runner, model, (tt_goal){task->nodes.items, task->nodes.count},
                                tt_columns_of(task->reader));
    if (status == TUTTI_OK) status = tt_feeds_screen(&runner.feeds, task->reader);
    tt_runner_close(&runner);
    tt_model_destroy(model);
    return status;
}

static tutti_status check_command(checker *c, tt_task *task) {
    const tt_cntk_command *command = task->command;
    tt_findings *findings = &c->findings;
    if (!command->reader.origin) return fit_to_network(c, task);
    TT_TRY(open_readers(c, task));
    tt_report_data(findings, task->reader, (tt_data_report){command->name});
    tt_report_data(findings, task->validation,
                   (tt_data_report){command->name, .is_validation = true});
    if (trains(task))
        TT_TRY(tt_report_classes(findings, command->name, &command->reader.options, task->reader));

    size_t n_heard = findings->n_heard;
    TT_TRY(fit_to_network(c, task));
    bool fits = findings->n_heard == n_heard;
    find_idle_streams(task, &command->reader);
    if (validates(task)) find_idle_streams(task, &command->train.validation);
    if (!fits || !task->network || !task->reader) return TUTTI_OK;
    return trains(task) ? forecast_training(c, task) : screen_data(task);
}

static tutti_status check_commands(checker *c) {
    c->tasks = TT_DOCUMENT_NEW(&c->document, tt_task, c->plan.n_commands);
    if (!c->tasks) return TT_NO_MEMORY();
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < c->plan.n_commands && status == TUTTI_OK; i++) {
        tt_task *task = &c->tasks[i];
        *task = (tt_task){&c->plan.commands[i],
                          &c->plan,
                          &c->document,
                          c->job,
                          tt_findings_warnings(&c->findings),
                          .problems = tt_findings_problems(&c->findings)};
        status = tt_findings_absorb(&c->findings, check_command(c, task));
        tt_task_close_readers(task);
    }
    for (size_t i = 0; i < c->plan.n_commands; i++)
        tt_task_close(&c->tasks[i]);
    return status;
}

/* The plan is that of the workers asked for, were they all on this host. */
static tutti_status make_plan(checker *c, const tt_check_request *request) {
    tutti_job_info job = *tutti_job_describe(c->job);
    job.workers = request->workers ? request->workers : 1;
    job.threads = (int)tt_max(1, (size_t)(job.threads / job.workers));
    if (tt_document_load(&c->document, request->arguments, request->n_arguments) == TUTTI_OK) {
        c->document.allow_commands = request->allow_commands;
        tt_cntk_plan_all(&c->document, &job, &c->plan);
    }
    if (request->threads) c->plan.model.threads = request->threads;
    c->plan.log.progress_tracing = false;
    tt_document_deliver(&c->document, tt_findings_warnings(&c->findings));
    return tt_document_status(&c->document);
}

static tutti_status check_config(checker *c) {
    tt_notifier warnings = tt_findings_warnings(&c->findings);
    TT_TRY(tt_job_open_alone(&c->job));
    TT_TRY(tutti_job_listen(c->job, warnings.listener, warnings.user));
    TT_TRY(make_plan(c, c->findings.request));
    TT_TRY(tt_cntk_choose_devices(&c->plan, c->job));
    c->program_bytes = tt_bytes_in_use();
    return check_commands(c);
}

tutti_status tt_check(const tt_check_request *request, size_t *n_problems) {
    checker c = {{request}};
    tutti_status status = tt_findings_absorb(&c.findings, check_config(&c));
    *n_problems = c.findings.n_problems;
    status = tutti_job_close(c.job, status);
    tt_document_free(&c.document);
    tt_findings_free(&c.findings);
    return status;
}

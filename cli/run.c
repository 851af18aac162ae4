#include "run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"
#include "doctor.h"
#include "exit.h"
#include "quote.h"
#include "signals.h"
#include "supervisor.h"
#include "tutti/config.h"
#include "voice.h"

typedef struct worker {
    const arguments *parsed;
    tutti_job *job;
    tutti_config *config;
    tutti_json_log *json_log;
} worker;

static tutti_status open_console(worker *self) {
    tutti_log_settings settings;
    tutti_status status = tutti_config_log_settings(self->config, &settings);
    if (status != TUTTI_OK || tutti_job_describe(self->job)->rank != 0) return status;
    supervisor above = find_supervisor();
    /* JSON lines on the same terminal would run into the bar. */
    bool is_crowded = self->parsed->json && isatty(STDOUT_FILENO);
    tutti_console_options options = {.path = settings.path,
                                     .origin = settings.origin,
                                     .append = settings.append || above.restarts_made > 0,
                                     .timestamps = settings.timestamps,
                                     .progress_tracing = settings.progress_tracing,
                                     .trace_level = settings.trace_level,
                                     .columns = is_crowded ? -1 : 0};
    if (above.pid) options.columns = above.columns;
    return voice_open_console(self->job, &options);
}

static tutti_status open_json_log(worker *self) {
    tutti_status status =
        tutti_json_log_open(tutti_job_describe(self->job), stdout, &self->json_log);
    if (status != TUTTI_OK) return status;
    return tutti_job_listen(self->job, tutti_json_log_listen, self->json_log);
}

static tutti_status work(worker *self) {
    const arguments *parsed = self->parsed;
    if (parsed->command == COMMAND_BENCH) return run_bench(parsed, self->job);
    if (parsed->command == COMMAND_DOCTOR) return run_doctor(parsed, self->job);
    tutti_status status = tutti_config_parse(parsed->words, parsed->n_words, &self->config);
    if (status == TUTTI_OK) status = open_console(self);
    if (status == TUTTI_OK && parsed->json) status = open_json_log(self);
    if (status != TUTTI_OK) return status;
    /* Under a launcher of the user's, the others would take this worker's exit for a death. */
    if (find_supervisor().pid || tutti_job_describe(self->job)->workers == 1)
        on_overdue_stop(voice_stop_if_unstarted);
    tutti_run_options options = {.threads = parsed->threads,
                                 .allow_commands = parsed->allow_commands,
                                 .rollback = parsed->rollback,
                                 .stdout_owner = parsed->json ? "--json" : NULL};
    return tutti_config_run(self->config, self->job, &options);
}

static void show_replay(const worker *self) {
    char *text = NULL;
    size_t size = 0;
    FILE *line = open_memstream(&text, &size);
    if (!line) return;
    fputs("To replay the failed step in one process: ", line);
    print_shell_word(line, program_invocation_name);
    fputs(self->parsed->allow_commands ? " run --allow-commands" : " run", line);
    for (size_t i = 0; i < self->parsed->n_words; i++) {
        fputc(' ', line);
        print_shell_word(line, self->parsed->words[i]);
    }
    if (fclose(line) == 0) tutti_job_emit(self->job, &(tutti_event){TUTTI_EVENT_NOTE, text});
    free(text);
}

/* One worker speaks for the job, and does so before any exits and the launcher kills the rest. */
static int finish(worker *self, tutti_status status) {
    status = tutti_job_settle(self->job, tutti_json_log_close(self->json_log, status));
    const tutti_job_info *job = tutti_job_describe(self->job);
    pass_stop_signals_to(NULL);
    if (status == TUTTI_ERR_DIVERGED) show_replay(self);
    if (!job || job->rank == job->speaker || voice_has_console()) status = voice_finish(status);
    tutti_job_close(self->job, status);
    tutti_config_destroy(self->config);
    /* mpiexec takes seconds over a failure, and need hear only of one that leaves it work to do. */
    bool is_clean = job && status != TUTTI_ERR_WORKERS;
    return find_supervisor().pid && is_clean ? EXIT_DONE : exit_status(status);
}

int run_worker(const arguments *parsed) {
    int launched = tutti_job_launched_workers();
    if (parsed->workers && launched > 1 && parsed->workers != launched) {
        char problem[128];
        snprintf(problem, sizeof problem,
                 "-n %d disagrees with the launcher, which started %d workers; leave -n out",
                 parsed->workers, launched);
        return refuse_arguments(problem);
    }
    if (parsed->restarts && !find_supervisor().pid)
        return refuse_arguments("--restarts cannot work under a launcher of your own; use `tutti "
                                "run CONFIG -n WORKERS --restarts N`, or repeat the launcher");
    worker self = {.parsed = parsed};
    follow_supervisor();
    if (parsed->command == COMMAND_RUN) catch_stop_signals();
    if (parsed->command == COMMAND_DOCTOR) limit_doctor();
    stop_after(parsed->max_time_s);
    tutti_status status = tutti_job_open(&self.job);
    pass_stop_signals_to(self.job);
    tutti_job_set_activity(self.job, "working through the config");
    if (status == TUTTI_OK) status = voice_heed_alerts(self.job);
    if (status == TUTTI_OK) status = tutti_job_barrier(self.job); /* fails if the builds differ */
    return finish(&self, status == TUTTI_OK ? work(&self) : status);
}

int refuse_arguments(const char *problem) {
    tutti_job *job = NULL;
    bool is_joined = tutti_job_launched_workers() > 1 && tutti_job_open(&job) == TUTTI_OK;
    if (!is_joined || tutti_job_describe(job)->rank == 0) fprintf(stderr, "tutti: %s\n", problem);
    tutti_job_close(job, TUTTI_OK);
    return EXIT_BAD_INPUT;
}

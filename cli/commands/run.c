#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "quote.h"
#include "tutti/config.h"
#include "workers/signals.h"
#include "workers/supervisor.h"
#include "workers/voice.h"
#include "workers/worker.h"

static bool rolls_back;

typedef struct worker {
    const arguments *parsed;
    tutti_job *job;
    tutti_config *config;
    tutti_json_log *json_log; /* NULL once it is closed */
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

static void log_json(const tutti_event *event, void *user) {
    tutti_json_log_listen(event, ((const worker *)user)->json_log);
}

static tutti_status open_json_log(worker *self) {
    tutti_status status =
        tutti_json_log_open(tutti_job_describe(self->job), stdout, &self->json_log);
    if (status != TUTTI_OK) return status;
    return tutti_job_listen(self->job, log_json, self);
}

static tutti_status run_config(worker *self) {
    const arguments *parsed = self->parsed;
    tutti_status status = tutti_config_parse(parsed->words, parsed->n_words, &self->config);
    if (status == TUTTI_OK) status = open_console(self);
    if (status == TUTTI_OK && parsed->json) status = open_json_log(self);
    if (status != TUTTI_OK) return status;
    /* Under a launcher of the user's, the others would take this worker's exit for a death. */
    if (find_supervisor().pid || tutti_job_describe(self->job)->workers == 1)
        on_overdue_stop(voice_stop_if_unstarted);
    tutti_run_options options = {.threads = parsed->threads,
                                 .allow_commands = parsed->allow_commands,
                                 .rollback = rolls_back,
                                 .stdout_owner = parsed->json ? "--json" : NULL};
    return tutti_config_run(self->config, self->job, &options);
}

static tutti_status work(const arguments *parsed, tutti_job *job, void *user) {
    worker *self = user;
    *self = (worker){parsed, job};
    tutti_status status = run_config(self);
    status = tutti_json_log_close(self->json_log, status);
    self->json_log = NULL;
    return status;
}

static void show_replay(const arguments *parsed, tutti_job *job, tutti_status status) {
    char *text = NULL;
    size_t size = 0;
    FILE *line = status == TUTTI_ERR_DIVERGED ? open_memstream(&text, &size) : NULL;
    if (!line) return;
    fputs("To replay the failed step in one process: ", line);
    print_shell_word(line, program_invocation_name);
    fputs(parsed->allow_commands ? " run --allow-commands" : " run", line);
    for (size_t i = 0; i < parsed->n_words; i++) {
        fputc(' ', line);
        print_shell_word(line, parsed->words[i]);
    }
    if (fclose(line) == 0) tutti_job_emit(job, &(tutti_event){TUTTI_EVENT_NOTE, text});
    free(text);
}

static int run(const arguments *parsed) {
    worker self = {0};
    voice_speak_as_cntk();
    job_plan plan = {.work = work, .settled = show_replay, .user = &self, .saves_on_signals = true};
    int status = work_in_job(parsed, &plan);
    tutti_config_destroy(self.config);
    return status;
}

const command run_command = {
    .name = "run",
    .operands = "CONFIG [key=value ...]",
    .summary = "trains, tests or writes, as a config says",
    .details = "Carries out the commands of a config in CNTK's language. Each key=value overrides "
               "it. A run that was stopped or killed goes on from its last checkpoint when the "
               "same command is given again, on any number of workers.\n"
               "minibatchSize is the total over all workers, so their number changes the speed "
               "but not the training.",
    .page = "config.md",
    .kind = CONFIG_OPERANDS,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .common = TAKES_WORKERS | TAKES_THREADS | TAKES_JSON | TAKES_COMMANDS | TAKES_SUPERVISION,
    .options =
        (const option[]){
            {"--rollback", .value = &rolls_back,
             .help = "after a divergence, goes back to the last checkpoint with half the rate"},
            {NULL}},
    .examples =
        (const example[]){{"tutti run train.cntk -n 4", "trains on four workers of this host"},
                          {"tutti run train.cntk 'train=[SGD=[maxEpochs=3]]'",
                           "overrides a key inside two blocks"},
                          {"srun tutti run train.cntk --max-time 3:50:00",
                           "joins a Slurm job, and saves before that ends"},
                          {NULL}},
    .run = run,
};

#include <stdio.h>

#include "commands/bench_output.h"
#include "exit.h"
#include "tutti/config.h"
#include "workers/worker.h"

static const double ASSUMED_BITS_PER_S = 1e9, ASSUMED_LATENCY_S = 1e-4;

static struct {
    bool profile;
    const char *model, *device;
    double bits_per_s, latency_s;
} asked;

typedef struct bench {
    const arguments *parsed;
    const bench_output *output; /* NULL on all workers but the first */
    tt_bench_link link;
    const char *link_source;
    tt_bench_request request;
    tutti_model_options model; /* of the built-in ones */
} bench;

/* Only a config's training gets a prediction unasked. */
static tutti_status find_link(bench *self, tutti_job *job) {
    const arguments *parsed = self->parsed;
    bool is_given = asked.bits_per_s > 0 || asked.latency_s > 0;
    bool is_measured = !is_given && tutti_job_describe(job)->workers > 1;
    if (!is_given && !is_measured && parsed->n_words == 0) return TUTTI_OK;
    self->request.link = &self->link;
    self->link_source = is_measured ? "measured" : is_given ? "given" : "assumed";
    if (is_measured) return tt_bench_measure_link(job, &self->link);
    self->link = tt_bench_ethernet(asked.bits_per_s > 0 ? asked.bits_per_s : ASSUMED_BITS_PER_S,
                                   asked.latency_s > 0 ? asked.latency_s : ASSUMED_LATENCY_S);
    return TUTTI_OK;
}

static void show(const bench *self, const char *name, const tt_bench_report *report) {
    if (!self->output) return;
    self->output->step(name, report);
    if (self->request.profiles) self->output->ops(name, report);
    if (self->request.link && !report->has_predictions)
        fputs("There is no prediction for GPUs; give deviceId=cpu for the CPU's.\n", stderr);
    if (report->has_predictions) {
        self->output->link(&self->link, self->link_source);
        self->output->predictions(name, report);
    }
    fflush(stdout);
}

static tutti_status time_training(const char *name, tutti_trainer *trainer,
                                  const tutti_fit_options *fit, void *user) {
    const bench *self = user;
    tt_bench_report report;
    tutti_status status = tt_bench_training(trainer, fit, self->request, &report);
    if (status == TUTTI_OK) show(self, name, &report);
    return status;
}

static tutti_status time_config(bench *self, tutti_job *job) {
    tutti_config *config = NULL;
    tutti_run_options options = {.threads = self->parsed->threads,
                                 .allow_commands = self->parsed->allow_commands,
                                 .trial = time_training,
                                 .user = self};
    tutti_status status = tutti_config_parse(self->parsed->words, self->parsed->n_words, &config);
    if (status == TUTTI_OK) status = tutti_config_run(config, job, &options);
    tutti_config_destroy(config);
    return status;
}

static tutti_status time_builtin(const bench *self, tutti_job *job, const char *name) {
    tt_bench_report report;
    tutti_status status = tt_bench_builtin(job, name, self->model, self->request, &report);
    if (status == TUTTI_OK) show(self, name, &report);
    return status;
}

/* A key that does nothing may be why the figures are not what the user expects. */
static void show_warning(const tutti_event *event, void *user) {
    (void)user;
    if (event->kind == TUTTI_EVENT_WARNING) fprintf(stderr, "WARNING: %s\n", event->message);
}

static tutti_status measure(const arguments *parsed, tutti_job *job, void *user) {
    (void)user;
    bench self = {parsed, .request.profiles = asked.profile};
    if (tutti_job_describe(job)->rank == 0)
        self.output = parsed->json ? &json_output : &plain_output;
    tutti_status status = tutti_job_listen(job, show_warning, NULL);
    if (status == TUTTI_OK) status = find_link(&self, job);
    if (status != TUTTI_OK) return status;
    if (parsed->n_words > 0) return time_config(&self, job);
    self.model.threads = parsed->threads;
    status = tutti_device_choose(job, &(tutti_device_options){asked.device}, &self.model.device);
    if (status != TUTTI_OK) return status;
    if (asked.model) return time_builtin(&self, job, asked.model);
    for (size_t i = 0; tt_bench_builtin_name(i) && status == TUTTI_OK; i++)
        status = time_builtin(&self, job, tt_bench_builtin_name(i));
    return status;
}

static int run_bench(const arguments *parsed) {
    if (parsed->n_words && asked.model)
        return refuse_arguments("give either a config or --model, not both");
    if (parsed->n_words && asked.device)
        return refuse_arguments("a config names its own device; give deviceId=%s", asked.device);
    return work_in_job(parsed, &(job_plan){.work = measure});
}

const command bench_command = {
    .name = "bench",
    .operands = "[CONFIG [key=value ...]]",
    .summary = "times a step, and predicts it on many workers",
    .details = "Times the steps of a config's first training, or without one those of the built-in "
               "models, and writes no file. For a config or a link it then predicts how well each "
               "method of exchange would scale.",
    .page = "command.md",
    .kind = CONFIG_OPERANDS,
    .most_operands = ANY_NUMBER,
    .common = TAKES_WORKERS | TAKES_THREADS | TAKES_JSON | TAKES_COMMANDS,
    .options =
        (const option[]){
            {"--profile", .value = &asked.profile, .help = "shows the time of each op"},
            {"--model", "NAME", &a_name, &asked.model, "times only this built-in model"},
            {"--device", "NAME", &a_name, &asked.device,
             "for the built-in models: auto, cpu, gpu or a GPU's number"},
            {"--link", "RATE", &a_link_rate, &asked.bits_per_s,
             "such as 100mbit or 10gbit; on several workers it is measured by default"},
            {"--latency", "TIME", &a_latency, &asked.latency_s,
             "of that link, such as 50us or 2ms"},
            {NULL}},
    .examples = (const example[]){{"tutti bench train.cntk --profile",
                                   "shows where the time of a step goes"},
                                  {"tutti bench train.cntk --link 1gbit",
                                   "says which method of exchange suits that link"},
                                  {NULL}},
    .run = run_bench,
};

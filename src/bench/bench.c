/* One measurement from start to end, of a user's training or of a built-in one. */
#include <math.h>
#include <stdio.h>

#include "bench/builtin.h"
#include "bench/cost.h"
#include "train/epoch.h"
#include "train/statistics.h"

enum { STATISTICS_SAMPLES = 4096 }; /* enough for inputs of a likely size */

static tutti_status predict(const tt_bench_subject *subject, tt_step_times step, tt_bench_link link,
                            tt_bench_report *report) {
    tt_sync_scope scope = subject->trainer->groups.items->learner.scope;
    tt_cost_inputs inputs = {.tensors = scope.tensors,
                             .n_tensors = scope.n_tensors,
                             .value_size = tt_type_size(scope.model->device->type),
                             .step = step,
                             .epoch_samples = subject->epoch_samples,
                             .memory_bytes = tt_bench_resident_bytes() - link.touched_bytes,
                             .link = link};
    TT_TRY(tt_cost_weigh_gradients(scope, &subject->trainer->arena, &inputs));
    TT_TRY(tt_cost_time_codecs(scope, &inputs));
    for (tt_bench_method method = 0; method < TT_BENCH_METHODS; method++)
        report->codec_seconds[method] = tt_cost_of_codec(&inputs, method, 2);
    for (size_t i = 0; i < TT_BENCH_SIZES; i++)
        TT_TRY(tt_cost_predict(&inputs, (size_t)2 << i, &report->predictions[i]));
    return TUTTI_OK;
}

static tutti_status examine(const tt_bench_subject *subject, tt_bench_request request,
                            tt_bench_report *report) {
    tutti_trainer *t = subject->trainer;
    tt_step_times step;
    TT_TRY(tt_bench_probe(subject, &t->arena, &step));
    *report = (tt_bench_report){.threads = t->model->device->threads,
                                .parameters = tt_model_parameter_count(t->model),
                                .samples = step.samples,
                                .seconds = step.seconds};
    snprintf(report->kernels, sizeof report->kernels, "%s", t->model->kernels);
    if (step.samples == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "a minibatch is too small to give this worker a share; "
                                        "raise its size, or start fewer workers");
    if (request.profiles) TT_TRY(tt_bench_profile(subject, &step, report));
    report->has_predictions = request.link && !t->model->device->is_gpu;
    return report->has_predictions ? predict(subject, step, *request.link, report) : TUTTI_OK;
}

/* With a rate of 0 an update takes as long, and the workers' models stay the same. */
static tutti_status measure(const tt_bench_subject *subject, tt_bench_request request,
                            tt_bench_report *report) {
    tutti_trainer *t = subject->trainer;
    tt_stopwatch stopwatch;
    tt_bench_plug(t, &stopwatch);
    tutti_status status = tt_trainer_start_epoch(t);
    t->groups.items->learner.rate = 0;
    if (status == TUTTI_OK) status = examine(subject, request, report);
    if (status == TUTTI_OK) status = tt_trainer_pause(t);
    tt_bench_unplug(t);
    return status;
}

typedef struct reading {
    tutti_trainer *trainer;
    const tutti_fit_options *fit;
    uint64_t n_taken; /* samples of the epoch, on all workers */
} reading;

/* The last one holds what is left over, so it is no typical step. */
static bool is_before_last(const reading *r, const tt_batch *batch) {
    return batch->n_global_rows > 0 && r->n_taken + batch->n_global_rows < tt_epoch_size(r->fit);
}

static tutti_status read_first(reading *r, const tt_batch **batch) {
    tt_course course = tt_epoch_course(r->trainer, r->fit, tt_trainer_minibatch_size(r->trainer),
                                       tt_epoch_size(r->fit));
    TT_TRY(tt_epoch_start_reading(r->trainer, r->fit->data, &course, &(uint64_t){0}));
    r->n_taken = 0;
    return tt_reader_next(r->fit->data, batch);
}

/* The first epoch's minibatches, over and over. */
static tutti_status read_next(void *user, const tt_batch **batch) {
    reading *r = user;
    if (r->n_taken) TT_TRY(tt_reader_next(r->fit->data, batch));
    if (!r->n_taken || !is_before_last(r, *batch)) TT_TRY(read_first(r, batch));
    r->n_taken += (*batch)->n_global_rows;
    return TUTTI_OK;
}

static tutti_status measure_training(tutti_trainer *t, const tutti_fit_options *fit,
                                     tt_bench_request request, tt_bench_report *report) {
    TT_TRY(tt_trainer_bind(t, tt_columns_of(fit->data)));
    TT_TRY(tt_feeds_screen(&t->runner.feeds, fit->data));
    if (!t->model->history.has_statistics)
        TT_TRY(tt_measure_statistics(t->model, t->job, fit->data, STATISTICS_SAMPLES, false));
    tt_bench_subject subject = {t, read_next, &(reading){t, fit}, 1, (double)tt_epoch_size(fit)};
    return measure(&subject, request, report);
}

tutti_status tt_bench_training(tutti_trainer *trainer, const tutti_fit_options *fit,
                               tt_bench_request request, tt_bench_report *report) {
    return tt_job_share_failure(trainer->job, measure_training(trainer, fit, request, report));
}

typedef struct cycle {
    const tt_builtin *builtin;
    size_t n_taken;
} cycle;

static tutti_status take_next(void *user, const tt_batch **batch) {
    cycle *c = user;
    *batch = &c->builtin->round[c->n_taken++ % c->builtin->n_batches];
    return TUTTI_OK;
}

/* Every worker takes the whole minibatch, so that its figures are those of the model's name. */
tutti_status tt_bench_builtin(tutti_job *job, const char *name, tutti_model_options options,
                              tt_bench_request request, tt_bench_report *report) {
    tt_builtin builtin;
    tt_bench_subject subject = {NULL, take_next, &(cycle){&builtin}, .epoch_samples = INFINITY};
    if (!options.threads) options.threads = tt_comm_info(job->comm)->threads;
    tutti_status status = tt_builtin_open(&builtin, name, job, (tt_bench_share){0, 1});
    if (status == TUTTI_OK)
        status =
            tt_builtin_start(&builtin, options, TT_BUILTIN_RATE, builtin.round, &subject.trainer);
    subject.round = builtin.n_batches;
    if (status == TUTTI_OK) status = measure(&subject, request, report);
    status = tt_job_share_failure(job, status);
    tt_builtin_stop(subject.trainer);
    tt_builtin_close(&builtin);
    return status;
}

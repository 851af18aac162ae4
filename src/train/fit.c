/* The epoch loop. */
#include <inttypes.h>
#include <math.h>

#include "train/checkpoint.h"
#include "train/evaluate.h"
#include "train/statistics.h"

typedef struct fitting {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    tt_history *history;
    tt_run_files files;
    tt_runner validator;
    uint64_t minibatch_size; /* of the present epoch */
} fitting;

static tt_meter new_meter(const fitting *f, uint64_t epoch, const char *activity) {
    const tutti_trainer *t = f->trainer;
    return (tt_meter){
        t->job, t->model, t->scores, t->n_scores,
        .common = {.message = activity,
                   .epoch = (uint32_t)epoch,
                   .n_epochs = f->options->epochs,
                   .learning_rate = t->learner.rate,
                   .momentum = tt_learner_momentum(&t->learner, (double)f->minibatch_size),
                   .minibatch_size = f->minibatch_size}};
}

/* An epoch of one pass starts where a pass does, even if the corpus has changed since a resume. */
static tt_read_plan plan_epoch(const fitting *f) {
    uint64_t pass = tt_reader_samples(f->options->data), size = f->options->epoch_size;
    return (tt_read_plan){TT_TRAINING_ORDER,
                          .first_sample = tt_round_up(f->history->position, size ? 1 : pass),
                          .n_samples = size ? size : pass, .minibatch_size = f->minibatch_size};
}

static tutti_status run_steps(fitting *f, tt_meter *meter) {
    tutti_trainer *t = f->trainer;
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(meter, f->options->data, &batch));
        if (!batch) return TUTTI_OK;
        TT_TRY(tt_trainer_step(t, batch));
        tt_meter_add(meter, &t->totals, t->sync_wait_s);
    }
}

/* The last update of an epoch has no later loss to give it away. */
static tutti_status check_finite(const fitting *f) {
    const tutti_model *model = f->trainer->model;
    size_t count = model->layout.parameter_elements;
    if (isfinite(model->device->backend->sum_of_squares(model->device, model->values, count)))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DIVERGED,
                   "the weights overflowed in epoch %" PRIu64
                   "; lower the learning rate, or clip the gradients",
                   f->history->epochs + 1);
}

static tutti_status train_epoch(fitting *f) {
    tutti_trainer *t = f->trainer;
    tutti_score scores[TT_COUNT(t->scores)];
    tt_meter meter = new_meter(f, f->history->epochs + 1, "training");
    meter.progress_every = f->options->progress_every;
    meter.progress_first = f->options->progress_first;
    tt_read_plan plan = plan_epoch(f);
    uint64_t parent_hash = tt_model_hash(t->model);
    uint64_t bytes_before = tt_comm_bytes_sent(t->job->comm, TT_FOR_GRADIENTS);

    tt_meter_start(&meter);
    TT_TRY(tt_job_read_share(t->job, f->options->data, plan, &meter.common.samples_due));
    if (meter.common.samples_due == 0)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "an epoch of %" PRIu64 " samples holds no full minibatch of %" PRIu64
                       ", and partial ones are dropped",
                       plan.n_samples, plan.minibatch_size);
    tutti_event event = meter.common;
    event.kind = TUTTI_EVENT_EPOCH_START;
    tt_job_emit(t->job, &event);
    TT_TRY(run_steps(f, &meter));
    event = tt_meter_summary(&meter, TUTTI_EVENT_EPOCH, scores);
    TT_TRY(check_finite(f));

    f->history->epochs++;
    f->history->position = plan.first_sample + plan.n_samples;
    f->history->parent_hash = parent_hash;
    event.bytes_sent = tt_comm_bytes_sent(t->job->comm, TT_FOR_GRADIENTS) - bytes_before;
    event.params_hash = tt_model_hash(t->model);
    tt_job_emit(t->job, &event);
    return TUTTI_OK;
}

static tutti_status validate(fitting *f) {
    tutti_reader *reader = f->options->validation;
    if (!reader) return TUTTI_OK;
    tt_meter meter = new_meter(f, f->history->epochs, "validating");
    tt_read_plan plan = {TT_STORAGE_ORDER, .n_samples = tt_reader_samples(reader),
                         .minibatch_size = f->minibatch_size};
    TT_TRY(tt_score(&f->validator, reader, plan, &meter));
    tutti_score scores[TT_COUNT(f->trainer->scores)];
    tutti_event event = tt_meter_summary(&meter, TUTTI_EVENT_VALIDATION, scores);
    tt_job_emit(f->trainer->job, &event);
    return TUTTI_OK;
}

/* Takes the next epoch's settings, if there is to be one. */
static bool start_next_epoch(fitting *f) {
    if (f->history->epochs >= f->options->epochs) return false;
    f->minibatch_size = tt_trainer_start_epoch(f->trainer);
    double rate = f->trainer->learner.rate;
    if (rate >= f->options->min_rate) return true;
    tt_note(tt_job_notifier(f->trainer->job),
            "Training ends before epoch %" PRIu64
            ": its learning rate per sample, %g, is below the minimum of %g.",
            f->history->epochs + 1, rate, f->options->min_rate);
    return false;
}

/* Whatever can be refused is refused here, before any file is written. */
static tutti_status prepare(fitting *f) {
    tutti_trainer *t = f->trainer;
    const tutti_fit_options *options = f->options;
    TT_TRY(tt_trainer_bind(t, tt_columns_of(options->data)));
    if (options->validation)
        TT_TRY(tt_runner_open(&f->validator, t->model, (tt_goal){t->scores, t->n_scores},
                              tt_columns_of(options->validation)));
    tt_job_start(t->job, t->model);
    bool resumed = false;
    TT_TRY(tt_run_files_open(&f->files, &resumed));
    if (resumed && f->history->epochs >= options->epochs)
        tt_note(tt_job_notifier(t->job), "No further training is necessary.");
    if (f->history->has_statistics) return TUTTI_OK;
    return tt_measure_statistics(t->model, t->job, options->data, options->statistics_samples);
}

static tutti_status fit(fitting *f) {
    TT_TRY(prepare(f));
    while (start_next_epoch(f)) {
        TT_TRY(tt_run_files_save(&f->files, false));
        TT_TRY(train_epoch(f));
        TT_TRY(validate(f));
    }
    TT_TRY(tt_run_files_save(&f->files, true));
    tt_job_emit(f->trainer->job, &(tutti_event){.kind = TUTTI_EVENT_DONE,
                                                .path = f->options->model_path.path,
                                                .epoch = (uint32_t)f->history->epochs,
                                                .step = f->history->steps});
    return TUTTI_OK;
}

tutti_status tt_fit(tutti_trainer *trainer, const tutti_fit_options *options) {
    fitting f = {trainer, options, &trainer->model->history, .files = {trainer, options}};
    tutti_status status = fit(&f);
    tt_runner_close(&f.validator);
    tt_run_files_free(&f.files);
    return status;
}

/* The epoch loop: save, choose the settings, train, validate, judge. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "train/adjust.h"
#include "train/evaluate.h"
#include "train/run_files.h"
#include "train/statistics.h"

/* The means of the first two scores: the loss and the metric. */
typedef struct figures {
    double means[2];
} figures;

typedef struct fitting {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    tt_history *history;
    tt_run_files files;
    tt_adjuster adjuster;
    tt_runner validator;
    figures best; /* on the validation data */
} fitting;

static figures report(const fitting *f, const tt_meter *meter, tutti_event_kind kind) {
    tutti_score scores[TT_MAX_SCORES] = {{0}};
    tutti_event event = tt_meter_summary(meter, kind, scores);
    tt_job_emit(f->trainer->job, &event);
    return (figures){{scores[0].mean, scores[1].mean}};
}

static uint64_t bytes_exchanged(const tt_comm *comm) {
    return tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS) + tt_comm_bytes_sent(comm, TT_FOR_MODELS);
}

/* That of the epoch's first step, after warm-up and decay. */
static double first_rate(const tutti_trainer *t, tt_epoch_settings settings) {
    const tt_history *history = &t->model->history;
    tt_learner learner = t->groups.items[0].learner;
    learner.rate = settings.rate;
    return tt_learner_rate_at(&learner, (tt_moment){history->steps, (double)history->epochs});
}

static tutti_status train(fitting *f, tt_epoch_settings settings, figures *result) {
    tutti_trainer *t = f->trainer;
    tt_meter meter = tt_epoch_meter(t, f->options, "training");
    meter.progress_every = f->options->progress_every;
    meter.progress_first = f->options->progress_first;
    meter.common.kind = TUTTI_EVENT_EPOCH_START;
    meter.common.learning_rate = first_rate(t, settings);
    meter.common.minibatch_size = settings.minibatch_size;
    meter.common.momentum =
        tt_learner_momentum(&t->groups.items[0].learner, (double)settings.minibatch_size);
    tt_job_emit(t->job, &meter.common);

    uint64_t bytes_before = bytes_exchanged(t->job->comm);
    TT_TRY(tt_epoch_run(t, f->options, settings, tt_epoch_size(f->options), &meter));
    meter.common.bytes_sent = bytes_exchanged(t->job->comm) - bytes_before;
    meter.common.params_hash = tt_model_hash(t->model);
    *result = report(f, &meter, TUTTI_EVENT_EPOCH);
    return TUTTI_OK;
}

static tutti_status keep_best(fitting *f, figures found) {
    const tutti_trainer *t = f->trainer;
    for (size_t i = 0; i < tt_min(t->n_scores, TT_COUNT(found.means)) && f->options->keep_best;
         i++) {
        if (!(found.means[i] < f->best.means[i])) continue;
        f->best.means[i] = found.means[i];
        TT_TRY(
            tt_run_files_save_best(&f->files, tt_graph_node(t->model->graph, t->scores[i])->name));
    }
    return TUTTI_OK;
}

static tutti_status validate(fitting *f, uint64_t minibatch_size, figures *result) {
    const tutti_trainer *t = f->trainer;
    tutti_reader *reader = f->options->validation;
    tt_meter meter = tt_epoch_meter(t, f->options, "validating");
    meter.common.epoch = (uint32_t)f->history->epochs;
    uint64_t at_once =
        t->options.max_samples_at_once * (uint64_t)tt_comm_info(t->job->comm)->workers;
    minibatch_size = tt_divide_up(minibatch_size, tt_max(1, t->options.sub_minibatches));
    tt_read_plan plan = {TT_STORAGE_ORDER, .n_samples = tt_reader_samples(reader),
                         .minibatch_size =
                             at_once ? tt_min(at_once, minibatch_size) : minibatch_size,
                         .n_slices = t->options.reproducible ? tt_slice_count(minibatch_size) : 0};
    TT_TRY(tt_score(&f->validator, reader, plan, &meter));
    *result = report(f, &meter, TUTTI_EVENT_VALIDATION);
    return keep_best(f, *result);
}

static tutti_status run_epoch(fitting *f, tt_epoch_settings settings) {
    const tutti_adjust_options *adjust = &f->adjuster.options;
    uint64_t epoch = f->history->epochs + 1;
    figures trained = {{NAN, NAN}}, validated = trained;
    tutti_status status = train(f, settings, &trained);
    if (!tt_epoch_can_be_undone(f->trainer, status) || !tt_adjuster_can_undo(&f->adjuster))
        TT_TRY(status);
    if (status == TUTTI_OK && f->options->validation)
        TT_TRY(validate(f, settings.minibatch_size, &validated));
    figures control = f->options->validation && adjust->judge_by_validation ? validated : trained;
    TT_TRY(tt_adjuster_judge(&f->adjuster, epoch, control.means[adjust->judge_by_metric]));
    if (f->history->epochs < epoch) tt_run_files_rewind(&f->files, epoch - 1);
    return TUTTI_OK;
}

static bool is_finished(const fitting *f) {
    return f->history->epochs >= f->options->epochs || f->adjuster.state.is_finished > 0;
}

static tutti_status check_same_kernels(const tutti_trainer *t) {
    char kernels[16] = {0};
    snprintf(kernels, sizeof kernels, "%s", t->model->device->kernels);
    int other = 0;
    TT_TRY(tt_job_find_dissenter(t->job, kernels, sizeof kernels, &other));
    if (other == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "a reproducible run needs one kernel set, but worker %d has "
                   "another than worker 0; set TUTTI_ISA to one that all have",
                   other);
}

static tutti_status bind_readers(fitting *f) {
    tutti_trainer *t = f->trainer;
    tutti_reader *data = f->options->data, *validation = f->options->validation;
    TT_TRY(tt_trainer_bind(t, tt_columns_of(data)));
    if (tt_epoch_needs_sequences(t) && tt_reader_is_in_frame_mode(data))
        return TT_FAIL(TUTTI_ERR_USAGE, "this training needs sequences, but the reader shuffles "
                                        "single frames; turn its frame mode off");
    TT_TRY(tt_feeds_screen(&t->runner.feeds, data));
    if (!validation) return TUTTI_OK;
    TT_TRY(tt_runner_open(&f->validator, t->model, (tt_goal){t->scores, t->n_scores},
                          tt_columns_of(validation)));
    return tt_feeds_screen(&f->validator.feeds, validation);
}

/* Whatever can be refused is refused here, before any file is written. */
static tutti_status prepare(fitting *f) {
    tutti_trainer *t = f->trainer;
    const tutti_fit_options *options = f->options;
    if (options->keep_best && (!options->validation || !options->model_path.path))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "keeping the best model needs validation data and a model path");
    if (t->options.reproducible) TT_TRY(check_same_kernels(t));
    TT_TRY(tt_adjuster_open(&f->adjuster, t, options));
    TT_TRY(tt_state_add(&t->states.shared, "trainer", TT_HOST_ARRAY("best", &f->best, TT_DOUBLE)));
    TT_TRY(bind_readers(f));
    tt_job_start(t->job, t->model);
    bool resumed = false;
    TT_TRY(tt_run_files_open(&f->files, &resumed));
    if (resumed && is_finished(f))
        tt_note(tt_job_notifier(t->job), "No further training is necessary.");
    else if (resumed)
        TT_TRY(tt_error_at(options->model_path.origin,
                           tt_adjuster_resume(&f->adjuster, f->files.checkpoint.length > 0)));
    if (f->history->has_statistics) return TUTTI_OK;
    return tt_measure_statistics(t->model, t->job, options->data, options->statistics_samples,
                                 t->options.reproducible);
}

static tutti_status run_epochs(fitting *f) {
    while (!is_finished(f)) {
        tt_epoch_settings settings;
        TT_TRY(tt_run_files_save(&f->files, false));
        TT_TRY(tt_adjuster_choose(&f->adjuster, &settings));
        if (settings.rate < f->options->min_rate) {
            tt_note(tt_job_notifier(f->trainer->job),
                    "Training ends before epoch %" PRIu64
                    ": its learning rate per sample, %g, is below the minimum of %g.",
                    f->history->epochs + 1, settings.rate, f->options->min_rate);
            break;
        }
        TT_TRY(run_epoch(f, settings));
    }
    return TUTTI_OK;
}

static tutti_status fit(fitting *f) {
    TT_TRY(prepare(f));
    TT_TRY(run_epochs(f));
    TT_TRY(tt_run_files_save(&f->files, true));
    tt_job_emit(f->trainer->job, &(tutti_event){.kind = TUTTI_EVENT_DONE,
                                                .path = f->options->model_path.path,
                                                .epoch = (uint32_t)f->history->epochs,
                                                .step = f->history->steps});
    return TUTTI_OK;
}

tutti_status tt_fit(tutti_trainer *t, const tutti_fit_options *options) {
    fitting f = {t, options, &t->model->history, .files = {t, options},
                 .best = {{INFINITY, INFINITY}}};
    size_t n_shared = t->states.shared.arrays.count, n_own = t->states.own.arrays.count;
    tutti_status status = fit(&f);
    /* What this call added to the trainer's state ends with it. */
    t->states.shared.arrays.count = n_shared;
    t->states.own.arrays.count = n_own;
    tt_adjuster_free(&f.adjuster);
    tt_runner_close(&f.validator);
    tt_run_files_free(&f.files);
    return status;
}

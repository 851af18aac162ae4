/* The epoch loop. Each epoch is planned, trained and judged, and a checkpoint can enter the loop at
 * any of the three. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "train/adjust.h"
#include "train/checkpoints/rollback.h"
#include "train/health/agreement.h"
#include "train/statistics.h"
#include "train/validation.h"

enum { TO_PLAN, TO_TRAIN, TO_JUDGE };

/* Part of each checkpoint, and so all of one type. */
typedef struct progress {
    uint64_t stage;
    uint64_t bytes_sent;
    tt_course course;
} progress;

typedef struct fitting {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    tt_history *history;
    tt_run_files files;
    tt_adjuster adjuster;
    tt_validator validator;
    tt_rollbacks rollbacks;

    progress progress;
    tt_readings readings; /* of the epoch, as of the last save or its end */
    tt_meter meter;
    uint64_t bytes_counted;
    bool rate_is_too_low;
} fitting;

/* Brings the epoch's figures into the state that is saved. */
static void take_stock(fitting *f) {
    uint64_t bytes = tt_job_bytes_exchanged(f->trainer->job);
    f->progress.bytes_sent += bytes - f->bytes_counted;
    f->bytes_counted = bytes;
    f->readings = tt_meter_read(&f->meter);
}

static tutti_status save(fitting *f) {
    bool is_between_epochs = f->progress.stage == TO_PLAN;
    return tt_run_files_save(&f->files, is_between_epochs ? f->history->epochs
                                                          : tt_step_mark(f->history->steps));
}

static tutti_status between_steps(void *user) {
    fitting *f = user;
    tutti_job *job = f->trainer->job;
    bool is_due = false;
    TT_TRY(tt_run_files_tend(&f->files, &is_due));
    if (!is_due && !job->is_stopping) return TUTTI_OK;
    TT_TRY(tt_trainer_pause(f->trainer));
    take_stock(f);
    TT_TRY(job->is_stopping ? save(f) : tt_run_files_save_routinely(&f->files));
    tt_meter_resume(&f->meter, &f->readings);
    return tt_job_give_way(job, "while training");
}

static tutti_status plan(fitting *f) {
    tutti_trainer *t = f->trainer;
    tt_epoch_settings settings;
    TT_TRY(save(f));
    TT_TRY(tt_job_give_way(t->job, "between two epochs"));
    TT_TRY(tt_adjuster_choose(&f->adjuster, &settings));
    f->rate_is_too_low = settings.rate < f->options->min_rate;
    if (f->rate_is_too_low) {
        tt_note(tt_job_notifier(t->job),
                "Training ends before epoch %" PRIu64
                ": its learning rate per sample, %g, is below the minimum of %g.",
                f->history->epochs + 1, settings.rate, f->options->min_rate);
        return TUTTI_OK;
    }
    f->progress =
        (progress){TO_TRAIN, .course = tt_epoch_course(t, f->options, settings.minibatch_size,
                                                       tt_epoch_size(f->options))};
    f->readings = (tt_readings){0};
    return TUTTI_OK;
}

/* The rate is that of the epoch's first step, after warm-up and decay. */
static void announce(fitting *f, double rate) {
    const tt_course *course = &f->progress.course;
    tt_learner learner = f->trainer->groups.items[0].learner;
    tutti_event *event = &f->meter.common;
    learner.rate = rate;
    event->kind = TUTTI_EVENT_EPOCH_START;
    event->step = f->history->steps;
    event->learning_rate = tt_learner_rate_at(
        &learner, (tt_moment){f->history->steps - course->n_done, (double)f->history->epochs});
    event->minibatch_size = course->minibatch_size;
    event->momentum = tt_learner_momentum(&learner, (double)course->minibatch_size);
    tt_job_emit(f->trainer->job, event);
}

static tutti_status run_epoch(fitting *f) {
    tutti_trainer *t = f->trainer;
    tt_epoch epoch = {f->options,
                      &f->progress.course,
                      &f->meter,
                      &f->readings,
                      tt_adjuster_rate(&f->adjuster),
                      tt_rollbacks_factor(&f->rollbacks),
                      between_steps,
                      f};
    f->meter = tt_epoch_meter(t, f->options, "training");
    f->meter.progress_every = f->options->progress_every;
    f->meter.progress_first = f->options->progress_first;
    f->meter.worker_times = t->worker_times;
    tt_meter_start(&f->meter);
    f->bytes_counted = tt_job_bytes_exchanged(t->job);
    announce(f, epoch.rate * epoch.rate_factor);
    TT_TRY(tt_epoch_run(t, &epoch));
    take_stock(f);

    tutti_score scores[TT_MAX_SCORES];
    tutti_event event = tt_meter_summary(&f->meter, TUTTI_EVENT_EPOCH, scores);
    event.bytes_sent = f->progress.bytes_sent;
    event.params_hash = tt_model_hash(t->model);
    tt_job_emit(t->job, &event);
    return TUTTI_OK;
}

static tutti_status conclude(fitting *f, uint64_t epoch, double control) {
    TT_TRY(tt_adjuster_judge(&f->adjuster, epoch, control));
    if (f->history->epochs < epoch) TT_TRY(tt_run_files_rewind(&f->files, epoch - 1));
    f->progress = (progress){TO_PLAN};
    f->readings = (tt_readings){0};
    return TUTTI_OK;
}

/* The epoch is saved before it is validated, so that a failure there does not lose it. */
static tutti_status train(fitting *f) {
    tutti_status status = run_epoch(f);
    if (tt_epoch_can_be_undone(f->trainer, status) && tt_adjuster_can_undo(&f->adjuster))
        return conclude(f, f->history->epochs + 1, NAN);
    TT_TRY(status);
    f->progress.stage = TO_JUDGE;
    return f->options->validation ? save(f) : TUTTI_OK;
}

static tutti_status judge(fitting *f) {
    const tutti_adjust_options *adjust = &f->adjuster.options;
    double control = tt_score_mean(f->readings.whole.scores[adjust->judge_by_metric]);
    if (f->options->validation) {
        tt_figures validated;
        TT_TRY(tt_validate(&f->validator, f->progress.course.minibatch_size, &validated));
        if (adjust->judge_by_validation) control = validated.means[adjust->judge_by_metric];
    }
    return conclude(f, f->history->epochs, control);
}

static bool is_finished(const fitting *f) {
    return f->progress.stage == TO_PLAN &&
           (f->history->epochs >= f->options->epochs || f->adjuster.state.is_finished > 0 ||
            f->rate_is_too_low);
}

static tutti_status run_stages(fitting *f) {
    while (!is_finished(f)) {
        uint64_t stage = f->progress.stage;
        TT_TRY(stage == TO_PLAN ? plan(f) : stage == TO_TRAIN ? train(f) : judge(f));
    }
    TT_TRY(tt_run_files_save(&f->files, TT_FINAL_MODEL));
    return tt_run_files_settle(&f->files);
}

static tutti_status run_with_rollbacks(fitting *f) {
    tutti_status status = run_stages(f);
    while (f->options->rollback && tt_epoch_can_be_undone(f->trainer, status)) {
        f->progress = (progress){TO_PLAN}; /* unless the checkpoint says more */
        TT_TRY(tt_roll_back(&f->rollbacks, &f->files));
        TT_TRY(save(f));
        status = run_stages(f);
    }
    return status;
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

static tutti_status bind_data(tutti_trainer *t, tutti_reader *data) {
    TT_TRY(tt_trainer_bind(t, tt_columns_of(data)));
    if (tt_epoch_needs_sequences(t) && tt_reader_is_in_frame_mode(data))
        return TT_FAIL(TUTTI_ERR_USAGE, "this training needs sequences, but the reader shuffles "
                                        "single frames; turn its frame mode off");
    return tt_feeds_screen(&t->runner.feeds, data);
}

/* The adjuster comes first, since what follows must outlast its going back. */
static tutti_status set_up(fitting *f) {
    tutti_trainer *t = f->trainer;
    tt_state *shared = &t->states.shared;
    if (!(f->options->checkpoint_seconds >= 0))
        return TT_FAIL(TUTTI_ERR_USAGE, "the time between checkpoints must not be negative");
    if (t->options.reproducible) TT_TRY(check_same_kernels(t));
    TT_TRY(tt_adjuster_open(&f->adjuster, t, f->options));
    TT_TRY(tt_rollbacks_open(&f->rollbacks, &f->files));
    TT_TRY(tt_state_add(shared, "trainer", TT_HOST_ARRAY("progress", &f->progress, TT_UINT64)));
    TT_TRY(tt_state_add(shared, "trainer", TT_HOST_ARRAY("readings", &f->readings, TT_DOUBLE)));
    TT_TRY(bind_data(t, f->options->data));
    return tt_validator_open(&f->validator, &f->files);
}

static tutti_status say_what_carries_over(const fitting *f) {
    tt_notifier notifier = tt_job_notifier(f->trainer->job);
    if (f->trainer->model->has_loaded_layers)
        tt_note(notifier,
                "The run's own saved values take the place of the loaded layers. To start "
                "from those again, start afresh (makeMode=false).");
    if (is_finished(f)) {
        tt_note(notifier, "No further training is necessary.");
        return TUTTI_OK;
    }
    if (f->rollbacks.count)
        tt_note(notifier, "After rolling back, the learning rate is %g times the configured one.",
                tt_rollbacks_factor(&f->rollbacks));
    return tt_error_at(f->options->model_path.origin,
                       tt_adjuster_resume(&f->adjuster, f->files.newest != TT_NO_MARK));
}

/* Whatever can be refused is refused before any file is written. */
static tutti_status fit(fitting *f) {
    tutti_trainer *t = f->trainer;
    const tutti_fit_options *options = f->options;
    TT_TRY(tt_check_same_training(t, options));
    TT_TRY(set_up(f));
    tt_job_start(t->job, t->model);
    TT_TRY(tt_run_files_open(&f->files));
    if (f->files.origin != TT_NO_MARK) TT_TRY(say_what_carries_over(f));
    if (!f->history->has_statistics)
        TT_TRY(tt_measure_statistics(t->model, t->job, options->data, options->statistics_samples,
                                     t->options.reproducible));
    TT_TRY(run_with_rollbacks(f));
    tt_job_emit(t->job, &(tutti_event){.kind = TUTTI_EVENT_DONE,
                                       .path = options->model_path.path,
                                       .epoch = (uint32_t)f->history->epochs,
                                       .step = f->history->steps});
    return TUTTI_OK;
}

tutti_status tt_fit(tutti_trainer *t, const tutti_fit_options *options) {
    fitting f = {t, options, &t->model->history, .files = tt_run_files_for(t, options)};
    size_t n_shared = t->states.shared.arrays.count, n_own = t->states.own.arrays.count;
    tutti_status status = fit(&f);
    if (status == TUTTI_STOPPED || tt_epoch_can_be_undone(t, status))
        status = tt_run_files_leave(&f.files, status);
    tt_run_files_free(&f.files);
    tt_validator_close(&f.validator);
    tt_adjuster_free(&f.adjuster);
    /* What this call added to the trainer's state ends with it. */
    t->states.shared.arrays.count = n_shared;
    t->states.own.arrays.count = n_own;
    return status;
}

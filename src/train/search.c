/* Searches for a rate and a minibatch size. A trial trains on the start of the coming epoch, gives
 * the mean loss, and puts the trainer back. */
#include <inttypes.h>
#include <math.h>

#include "base/schedule.h"
#include "train/adjust.h"

enum { TRIAL_MINIBATCHES = 500, SIZE_GRAIN = 64 };
static const double golden = 0.618, close_enough = 1.2, least_searched_rate = 1e-15;

static uint64_t trial_samples(const tt_adjuster *a) {
    uint64_t epoch = a->trainer->model->history.epochs;
    double size = (double)tt_trainer_minibatch_size(a->trainer);
    double samples = tt_schedule_at(a->options.trial_samples, epoch, TRIAL_MINIBATCHES * size);
    if (a->options.trial_minibatches.count)
        samples = tt_schedule_at(a->options.trial_minibatches, epoch, 0) * size;
    return (uint64_t)fmin(fmax(samples, size), (double)tt_epoch_size(a->fit));
}

static tutti_status heed_requests(void *job) {
    return tt_job_give_way(job, "while searching for an epoch's settings");
}

/* A trial that diverges gives NaN. */
static tutti_status try_settings(tt_adjuster *a, tt_epoch_settings settings, double *loss) {
    tutti_trainer *t = a->trainer;
    tt_meter meter = tt_epoch_meter(t, a->fit, "searching");
    uint64_t n_samples =
        tt_min(tt_max(trial_samples(a), settings.minibatch_size), tt_epoch_size(a->fit));
    tt_course course = tt_epoch_course(t, a->fit, settings.minibatch_size, n_samples);
    tt_readings none = {0};
    tt_epoch trial = {a->fit, &course, &meter, &none, settings.rate, 1, heed_requests, t->job};
    tutti_status status = tt_epoch_run(t, &trial);
    if (status == TUTTI_STOPPED) TT_TRY(tt_snapshot_return(&a->before_trials, t));
    if (!tt_epoch_can_be_undone(t, status)) TT_TRY(status);
    *loss = status == TUTTI_OK ? tt_score_mean(meter.whole.totals.scores[0]) : NAN;
    tt_note(tt_job_notifier(t->job),
            "Trial before epoch %" PRIu32 ": learning rate per sample = %.8g; "
            "minibatch size = %" PRIu64 "; loss = %.8f",
            meter.common.epoch, settings.rate, settings.minibatch_size, *loss);
    return tt_snapshot_return(&a->before_trials, t);
}

typedef struct point {
    tt_epoch_settings settings;
    double loss;
} point;

static tutti_status move_rate(tt_adjuster *a, point *p, double rate) {
    p->settings.rate = rate;
    return try_settings(a, p->settings, &p->loss);
}

/* A share of the last epoch's gain that suits the trial's length, but no better than standing
 * still. */
static double loss_to_reach(const tt_adjuster *a, double at_rest) {
    double share =
        a->fit->epoch_size ? sqrt((double)trial_samples(a) / (double)a->fit->epoch_size) : 0.3;
    double previous = isfinite(a->state.accepted) ? a->state.accepted : at_rest;
    return fmax(at_rest, share * previous + (1 - share) * at_rest);
}

static double starting_rate(const tt_adjuster *a, uint64_t minibatch_size) {
    double largest = 0;
    for (size_t i = 0; i < a->options.remembered_rates; i++)
        largest = fmax(largest, a->state.found_rates[i]);
    return largest > 0 ? largest / (golden * golden)
                       : 1 / (8 * golden * sqrt((double)minibatch_size));
}

/* Moves the worse end of an interval inwards until the two are close. */
static tutti_status refine(tt_adjuster *a, point *high) {
    point low = *high;
    TT_TRY(move_rate(a, &low, 0.01 / (double)high->settings.minibatch_size));
    while (high->settings.rate > close_enough * low.settings.rate) {
        if (!(high->loss <= low.loss))
            TT_TRY(move_rate(a, high, high->settings.rate * golden));
        else
            TT_TRY(move_rate(a, &low, low.settings.rate / golden));
    }
    if (low.loss < high->loss || isnan(high->loss)) *high = low;
    return TUTTI_OK;
}

tutti_status tt_search_rate(tt_adjuster *a, tt_epoch_settings *settings) {
    tt_snapshot_take(&a->before_trials);
    point p = {*settings};
    TT_TRY(move_rate(a, &p, 0));
    double target = loss_to_reach(a, p.loss),
           least = fmax(0.3 * a->fit->min_rate, least_searched_rate);
    p.settings.rate = starting_rate(a, settings->minibatch_size);
    do {
        TT_TRY(move_rate(a, &p, p.settings.rate * golden));
    } while (!(p.loss <= target) && p.settings.rate > least);
    if (a->trainer->model->history.epochs < a->options.refined_epochs) TT_TRY(refine(a, &p));
    settings->rate = p.settings.rate;
    a->state.found_rates[(uint64_t)a->state.n_found++ % a->options.remembered_rates] =
        settings->rate;
    return TUTTI_OK;
}

/* Truncated minibatches are whole slots, or rounding down could leave a worker without one. */
static uint64_t rounded_size(const tt_adjuster *a, double size) {
    uint64_t truncation = tt_trainer_packing(a->trainer).truncation;
    uint64_t grain = truncation ? truncation : SIZE_GRAIN;
    return tt_max(grain, (uint64_t)(size + (double)grain / 2) / grain * grain);
}

/* The next larger size on the ladder low, low sqrt(2), 2 low..., or 0 above its top. */
static uint64_t next_size(const tt_adjuster *a, double low, double high, uint64_t after) {
    for (int rung = 0; low * exp2(rung / 2.0) <= high; rung++) {
        uint64_t size = rounded_size(a, low * exp2(rung / 2.0));
        if (size > after) return (double)size <= high ? size : 0;
    }
    return 0;
}

static tutti_status climb(tt_adjuster *a, double low, double high, tt_epoch_settings *settings) {
    settings->minibatch_size = next_size(a, low, high, 0);
    if (settings->minibatch_size == 0) settings->minibatch_size = (uint64_t)fmin(low, high);
    if (next_size(a, low, high, settings->minibatch_size) == 0)
        return TUTTI_OK; /* the only choice */
    tt_snapshot_take(&a->before_trials);
    double baseline = 0, loss = 0;
    TT_TRY(try_settings(a, *settings, &baseline));
    for (tt_epoch_settings next = *settings;
         (next.minibatch_size = next_size(a, low, high, next.minibatch_size)) != 0;
         *settings = next) {
        TT_TRY(try_settings(a, next, &loss));
        if (!(loss <= baseline * (1 + a->options.minibatch_margin))) break;
    }
    return TUTTI_OK;
}

tutti_status tt_search_minibatch(tt_adjuster *a, double rate_ratio, tt_epoch_settings *settings) {
    uint64_t epoch = a->trainer->model->history.epochs + 1, every = a->options.minibatch_every;
    double previous = epoch > 2 ? a->state.minibatch_size : 0;
    double low = (double)settings->minibatch_size / sqrt(fmin(1, rate_ratio));
    uint64_t useful = tt_max(tt_epoch_size(a->fit), settings->minibatch_size);
    double high = (double)tt_min(a->options.largest_minibatch, useful);
    if (previous > 0 && epoch > every && epoch % every != 0)
        settings->minibatch_size = (uint64_t)previous;
    else
        TT_TRY(climb(a, fmax(low, previous / 2), previous > 0 ? fmin(high, 2 * previous) : high,
                     settings));
    if ((double)settings->minibatch_size != a->state.minibatch_size)
        tt_note(tt_job_notifier(a->trainer->job),
                "The minibatch size is %" PRIu64 " from epoch %" PRIu64 " on.",
                settings->minibatch_size, epoch);
    a->state.minibatch_size = (double)settings->minibatch_size;
    return TUTTI_OK;
}

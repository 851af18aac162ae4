#include "report/page/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "report/page/units.h"

enum { LEAST_STEPS = 20, LEAST_EPOCHS = 3 };
static const double notable_share = 0.15;

TT_PRINTF(2, 3) static tt_verdict find(tt_verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.finding, sizeof verdict.finding, format, arguments);
    va_end(arguments);
    return verdict;
}

tutti_worker_time tt_time_shares(tutti_worker_time time) {
    double all = time.compute_s + time.data_wait_s + time.sync_wait_s;
    if (!(all > 0)) return (tutti_worker_time){0};
    return (tutti_worker_time){time.compute_s / all, time.data_wait_s / all,
                               time.sync_wait_s / all};
}

/* Shares of the time. */
typedef struct survey {
    size_t workers;
    size_t hungriest, slowest;
    double most_data, mean_data;
    double most_compute, mean_compute, usual_compute; /* the last is the others' median */
    double least_exchange;
} survey;

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* NaN for a lone worker. */
static double median_compute_but_highest(const tt_times *times) {
    double *shares = times->count > 1 ? calloc(times->count, sizeof *shares) : NULL;
    if (!shares) return NAN;
    for (size_t i = 0; i < times->count; i++)
        shares[i] = tt_time_shares(times->items[i]).compute_s;
    qsort(shares, times->count, sizeof *shares, ascending);
    double median = (shares[(times->count - 2) / 2] + shares[(times->count - 1) / 2]) / 2;
    free(shares);
    return median;
}

static survey survey_times(const tt_times *times) {
    survey s = {times->count, .usual_compute = median_compute_but_highest(times),
                .least_exchange = times->count > 1};
    for (size_t i = 0; i < times->count; i++) {
        tutti_worker_time share = tt_time_shares(times->items[i]);
        if (share.data_wait_s > s.most_data) s.hungriest = i;
        if (share.compute_s > s.most_compute) s.slowest = i;
        s.most_data = fmax(s.most_data, share.data_wait_s);
        s.most_compute = fmax(s.most_compute, share.compute_s);
        s.least_exchange = fmin(s.least_exchange, share.sync_wait_s);
        s.mean_data += share.data_wait_s / (double)times->count;
        s.mean_compute += share.compute_s / (double)times->count;
    }
    return s;
}

static tt_verdict blame_data(const survey *s) {
    tt_verdict verdict = {"Waiting for data limits this run", "data", TT_AMISS,
                          "Put the data on a local or faster disk, and leave a core free for "
                          "reading (<code>numCPUThreads = -1</code>). If it is audio, compute the "
                          "features once, with <code>tutti features</code>."};
    if (s->workers == 1)
        return find(verdict, "The worker waits for its next minibatch %s of the time.",
                    tt_as_share(s->most_data).text);
    if (s->mean_data > 0.6 * s->most_data)
        return find(verdict, "The workers wait for their next minibatch %s of the time.",
                    tt_as_share(s->mean_data).text);
    return find(verdict,
                "Worker %zu waits for its next minibatch %s of the time, far more than most.",
                s->hungriest, tt_as_share(s->most_data).text);
}

static tt_verdict blame_worker(const survey *s) {
    return find((tt_verdict){"One slow worker limits this run", "a slow worker", TT_AMISS,
                             "See what else runs on its cores, and whether its host is like the "
                             "others (<code>tutti doctor</code>). Under "
                             "<code>DataParallelASGD</code> no worker waits for another's step."},
                "Worker %zu computes for %s of the time, where the others need %s.", s->slowest,
                tt_as_share(s->most_compute).text, tt_as_share(s->usual_compute).text);
}

static tt_verdict blame_exchange(const survey *s) {
    return find(
        (tt_verdict){"The exchange limits this run", "exchange", TT_AMISS,
                     "Use larger minibatches, send less (<code>gradientBits</code>) or less often "
                     "(<code>BlockMomentumSGD</code>); <code>tutti bench</code> predicts each. "
                     "And give every worker its own core."},
        "Every worker spends at least %s of its time waiting for the others' results.",
        tt_as_share(s->least_exchange).text);
}

static tt_verdict blame_compute(const survey *s) {
    return find((tt_verdict){"Compute limits this run", "compute", TT_CALM,
                             "To go faster, add workers or threads, or try <code>precision = "
                             "\"bf16\"</code> on a CPU that has it."},
                "%s for %s of the time, which is as it should be.",
                s->workers == 1 ? "The worker computes" : "The workers compute",
                tt_as_share(s->mean_compute).text);
}

tt_verdict tt_judge_speed(const tt_run *run) {
    survey s = survey_times(&run->times);
    if (!(run->timed_steps >= LEAST_STEPS) || s.most_compute == 0)
        return find((tt_verdict){"Too few steps to tell what limits this run", "–"},
                    "That takes %d, and one for each worker.", LEAST_STEPS);
    double lag = s.most_compute - s.usual_compute;
    double worst = fmax(s.most_data, fmax(lag, s.least_exchange));
    if (worst < notable_share) return blame_compute(&s);
    if (worst == s.most_data) return blame_data(&s);
    return worst == lag ? blame_worker(&s) : blame_exchange(&s);
}

/* A loss may be negative. */
static bool exceeds(double loss, double lowest, double by) {
    return loss > lowest + by * fabs(lowest);
}

static tt_verdict check_divergence(const tt_run *run) {
    const tt_series *progress = &run->series[TT_PROGRESS], *epochs = &run->series[TT_EPOCH];
    tt_point last = tt_series_last(progress->count ? progress : epochs);
    tt_verdict verdict = {"The training diverged", "diverged", TT_GRAVE,
                          "Lower the learning rate, warm it up (<code>warmupSteps</code>), or clip "
                          "the gradient (<code>clippingThresholdPerSample</code>). With "
                          "<code>--rollback</code> a run recovers by itself."};
    if (run->state == TT_RUN_DIVERGED || (last.samples > 0 && isnan(last.loss)))
        return find(verdict, "Its numbers stopped being finite.");
    tt_point best = tt_series_best(epochs, false), now = tt_series_last(epochs);
    if (!exceeds(now.loss, best.loss, 0.5)) return (tt_verdict){0};
    return find((tt_verdict){"The loss is rising", "rising", TT_GRAVE,
                             "Lower the learning rate, or let it be lowered "
                             "(<code>autoAdjustLR = adjustAfterEpoch</code>)."},
                "The training loss was %s in epoch %s, and is now %s.",
                tt_as_number(best.loss).text, tt_as_count(best.epoch).text,
                tt_as_number(now.loss).text);
}

static double training_loss_in(const tt_run *run, double epoch) {
    const tt_series *epochs = &run->series[TT_EPOCH];
    for (size_t i = 0; i < epochs->count; i++)
        if (epochs->items[i].epoch == epoch) return epochs->items[i].loss;
    return NAN;
}

/* Near zero a loss wanders by large factors, so the rise must also show beside the first one. */
static tt_verdict check_overfitting(const tt_run *run) {
    const tt_series *validation = &run->series[TT_VALIDATION];
    tt_point best = tt_series_best(validation, false), now = tt_series_last(validation);
    if (!(now.epoch >= best.epoch + 2) || !exceeds(now.loss, best.loss, 0.05) ||
        now.loss - best.loss < 0.01 * fabs(validation->items[0].loss) ||
        !(training_loss_in(run, now.epoch) < training_loss_in(run, best.epoch)))
        return (tt_verdict){0};
    return find((tt_verdict){"The model is overfitting", "overfitting", TT_AMISS,
                             "Keep the best epoch's model "
                             "(<code>saveBestModelPerCriterion</code>), or add data, dropout or "
                             "<code>specAugment</code>."},
                "The validation loss has risen from %s in epoch %s to %s, while the training loss "
                "fell.",
                tt_as_number(best.loss).text, tt_as_count(best.epoch).text,
                tt_as_number(now.loss).text);
}

/* Against the run's very start, since the first epoch may have done all the learning. */
static tt_verdict check_standstill(const tt_run *run) {
    const tt_series *epochs = &run->series[TT_EPOCH], *progress = &run->series[TT_PROGRESS];
    if (epochs->count < LEAST_EPOCHS) return (tt_verdict){0};
    double start = tt_series_merge(progress, (tt_range){0, tt_min(progress->count, 10)}).loss;
    double first = fmax(start, epochs->items[0].loss), now = tt_series_last(epochs).loss;
    if (!(now > first - 0.01 * fabs(first))) return (tt_verdict){0};
    return find((tt_verdict){"The model is not learning", "not learning", TT_AMISS,
                             "Try a learning rate ten times higher or lower, and see that the "
                             "labels belong to the features (<code>tutti check</code>)."},
                "The training loss began at %s, and is %s after %zu epochs.",
                tt_as_number(first).text, tt_as_number(now).text, epochs->count);
}

tt_verdict tt_judge_learning(const tt_run *run) {
    tt_verdict verdict = check_divergence(run);
    if (!verdict.title) verdict = check_overfitting(run);
    return verdict.title ? verdict : check_standstill(run);
}

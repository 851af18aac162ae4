#include "train/adjust.h"

#include <inttypes.h>
#include <math.h>

#include "base/schedule.h"

/* Below this a rate changes no weight, so running an epoch again could not help. */
static const double useless_rate = 1e-15;

const tutti_adjust_options tt_adjust_defaults = {
    .judge_by_validation = true,
    .interval = 1,
    .decrease_factor = 0.618,
    .increase_above = INFINITY,
    .increase_factor = 1.382,
    .roll_back = true,
    .remembered_rates = 5,
    .refined_epochs = 1,
    .minibatch_every = 1,
    .largest_minibatch = 1048576,
    .minibatch_margin = 0.01,
};

static const tt_learner *learner_of(const tt_adjuster *a) {
    return &a->trainer->groups.items[0].learner;
}

static tutti_status check_options(const tt_adjuster *a) {
    const tutti_adjust_options *o = &a->options;
    if (!(o->decrease_factor > 0 && o->decrease_factor <= 1 && o->increase_factor >= 1))
        return TT_FAIL(TUTTI_ERR_USAGE, "the rate's decrease factor must be above 0 and at most 1, "
                                        "and its increase factor at least 1");
    if (!o->interval || !o->minibatch_every || !o->largest_minibatch)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the intervals of adjustment and the largest minibatch must not be 0");
    if (o->search_minibatch && tt_trainer_packing(a->trainer).n_sequences)
        return TT_FAIL(TUTTI_ERR_USAGE, "the minibatch size cannot be searched for while a "
                                        "minibatch is a fixed number of sequences");
    if (o->judge_by_metric && a->trainer->n_scores < 2)
        return TT_FAIL(TUTTI_ERR_USAGE, "the network has no metric to adjust the rate by");
    if (o->rate_control != TUTTI_RATE_SCHEDULED && a->trainer->groups.count > 1)
        return TT_FAIL(TUTTI_ERR_USAGE, "the rate can be adjusted only where there is one learner");
    for (tt_group *group = a->trainer->groups.items; group < tt_groups_end(&a->trainer->groups);
         group++) {
        if (group->learner.options.rate.count == 0 && o->rate_control != TUTTI_RATE_SEARCH)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "a learner has no learning rate, and none is searched for");
    }
    return tt_check_range(o->remembered_rates, "the number of remembered rates", 1,
                          TT_MOST_REMEMBERED_RATES + 1);
}

static bool rolls_back(const tt_adjuster *a) {
    return a->options.rate_control == TUTTI_RATE_AFTER_EPOCH && a->options.roll_back;
}

tutti_status tt_adjuster_open(tt_adjuster *a, tutti_trainer *t, const tutti_fit_options *fit) {
    *a = (tt_adjuster){t, fit, fit->adjust ? *fit->adjust : tt_adjust_defaults,
                       .state = {.factor = 1, .accepted = INFINITY}};
    TT_TRY(check_options(a));
    if (a->options.rate_control == TUTTI_RATE_SEARCH || a->options.search_minibatch)
        TT_TRY(tt_snapshot_open(&a->before_trials, t));
    if (rolls_back(a)) TT_TRY(tt_snapshot_open(&a->accepted, t));
    if (rolls_back(a)) TT_TRY(tt_snapshot_keep(&a->accepted, "accepted", &t->states));
    return tt_state_add(&t->states.shared, "trainer",
                        TT_HOST_ARRAY("adjustment", &a->state, TT_DOUBLE));
}

void tt_adjuster_free(tt_adjuster *a) {
    tt_snapshot_free(&a->before_trials);
    tt_snapshot_free(&a->accepted);
}

/* `epoch` counts from 0. */
static bool is_controlled(const tt_adjuster *a, tutti_rate_control control, uint64_t epoch) {
    return a->options.rate_control == control && epoch >= learner_of(a)->options.rate.count;
}

tutti_status tt_adjuster_resume(const tt_adjuster *a, bool has_checkpoint) {
    uint64_t trained = a->trainer->model->history.epochs;
    if (trained == 0 || !is_controlled(a, TUTTI_RATE_AFTER_EPOCH, trained - 1)) return TUTTI_OK;
    if (!has_checkpoint)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "the checkpoint of epoch %" PRIu64 " is missing, and with it the "
                       "adjusted learning rate; list the rates up to epoch %" PRIu64 " to go on",
                       trained, trained + 1);
    if (a->state.factor != 1)
        tt_note(tt_job_notifier(a->trainer->job),
                "As adjusted so far, the rate is %.8g times the last listed one.", a->state.factor);
    return TUTTI_OK;
}

static double listed_rate(const tt_adjuster *a, uint64_t epoch) {
    tt_learner learner = *learner_of(a);
    double size = tt_schedule_at(a->trainer->options.minibatch_size, epoch,
                                 (double)tt_trainer_minibatch_size(a->trainer));
    tt_learner_start_epoch(&learner, epoch, (uint64_t)size);
    return learner.rate;
}

/* As in CNTK, the last listed rate holds per sample, even if the listed size goes on changing. A
 * rate for the mean gradient holds as it is. A listed epoch that runs again must be slowed down
 * too, or it would end the same. */
static double adjusted_rate(const tt_adjuster *a, uint64_t epoch) {
    const tutti_learner_options *learner = &learner_of(a)->options;
    bool is_listed = epoch < learner->rate.count;
    if (is_listed && (double)epoch >= a->state.undone_up_to) return listed_rate(a, epoch);
    bool is_carried = !is_listed && learner->rate_unit == TUTTI_RATE_PER_MINIBATCH;
    return a->state.factor * listed_rate(a, is_carried ? learner->rate.count - 1 : epoch);
}

/* A run that resumed under other settings may have no snapshot until here. */
static void remember_accepted(tt_adjuster *a) {
    if (!rolls_back(a) || (a->state.control_epochs > 0 && tt_snapshot_is_taken(&a->accepted)))
        return;
    tt_snapshot_take(&a->accepted);
    a->state.accepted_minibatch_size = a->state.minibatch_size;
}

tutti_status tt_adjuster_choose(tt_adjuster *a, tt_epoch_settings *settings) {
    uint64_t epoch = a->trainer->model->history.epochs;
    remember_accepted(a);
    *settings = tt_epoch_scheduled(a->trainer);
    double rate_ratio = listed_rate(a, 0) > 0 ? settings->rate / listed_rate(a, 0) : 1;
    if (a->options.rate_control == TUTTI_RATE_AFTER_EPOCH) settings->rate = adjusted_rate(a, epoch);
    if (is_controlled(a, TUTTI_RATE_SEARCH, epoch)) {
        TT_TRY(tt_search_rate(a, settings));
        if (a->state.rate > 0) rate_ratio *= settings->rate / a->state.rate;
    }
    bool will_train = settings->rate >= a->fit->min_rate;
    if (will_train && a->options.search_minibatch &&
        epoch >= tt_max(1, a->trainer->options.minibatch_size.count))
        TT_TRY(tt_search_minibatch(a, rate_ratio, settings));
    a->state.rate = settings->rate;
    return TUTTI_OK;
}

double tt_adjuster_rate(tt_adjuster *a) {
    uint64_t epoch = a->trainer->model->history.epochs;
    double listed = tt_epoch_scheduled(a->trainer).rate;
    if (a->options.rate_control == TUTTI_RATE_AFTER_EPOCH)
        a->state.rate = adjusted_rate(a, epoch);
    else if (!is_controlled(a, TUTTI_RATE_SEARCH, epoch))
        a->state.rate = listed;
    return a->state.rate;
}

static bool has_way_back(const tt_adjuster *a) {
    return rolls_back(a) && tt_snapshot_is_taken(&a->accepted);
}

bool tt_adjuster_can_undo(const tt_adjuster *a) {
    return has_way_back(a) &&
           is_controlled(a, TUTTI_RATE_AFTER_EPOCH, a->trainer->model->history.epochs);
}

static void scale_rate(tt_adjuster *a, double factor, const char *verb) {
    a->state.factor *= factor;
    a->state.rate *= factor;
    tt_note(tt_job_notifier(a->trainer->job), "learnRatePerSample %s to %.8g", verb, a->state.rate);
}

static void finish(tt_adjuster *a, const char *reason) {
    a->state.is_finished = true;
    tt_note(tt_job_notifier(a->trainer->job), "Training ends, because %s.", reason);
}

static void steer_rate(tt_adjuster *a, double control) {
    const tutti_adjust_options *o = &a->options;
    tt_adjust_state *s = &a->state;
    double gain = s->accepted - control;
    bool comparable = isfinite(s->accepted);
    bool is_poor = isnan(control) || (comparable && gain <= o->decrease_below * s->accepted);
    if (o->keep_decreasing && is_poor && s->is_decreasing > 0) {
        finish(a, "it has fallen short for the second time");
    } else if (is_poor || s->is_decreasing > 0) {
        s->is_decreasing = o->keep_decreasing;
        scale_rate(a, o->decrease_factor, "reduced");
    } else if (!o->keep_decreasing && comparable && gain > o->increase_above * s->accepted) {
        scale_rate(a, o->increase_factor, "increased");
    }
}

static tutti_status undo(tt_adjuster *a, uint64_t epoch, double control) {
    TT_TRY(tt_snapshot_return(&a->accepted, a->trainer));
    a->state.minibatch_size = a->state.accepted_minibatch_size;
    a->state.undone_up_to = fmax(a->state.undone_up_to, (double)epoch);
    tt_note(tt_job_notifier(a->trainer->job),
            "Epoch %" PRIu64 " made it worse (%.8g after %.8g): "
            "going back to the model after epoch %" PRIu64 ".",
            epoch, control, a->state.accepted, a->trainer->model->history.epochs);
    return TUTTI_OK;
}

tutti_status tt_adjuster_judge(tt_adjuster *a, uint64_t epoch, double control) {
    tt_adjust_state *s = &a->state;
    s->control_sum += control;
    if (++s->control_epochs < a->options.interval && !isnan(control)) return TUTTI_OK;
    control = s->control_sum / s->control_epochs;
    s->control_sum = s->control_epochs = 0;
    bool decides = is_controlled(a, TUTTI_RATE_AFTER_EPOCH, epoch - 1);
    bool goes_back = decides && has_way_back(a) && !(control <= s->accepted);
    if (goes_back) TT_TRY(undo(a, epoch, control));
    if (decides) steer_rate(a, control);
    if (!goes_back && !isnan(control)) s->accepted = control;
    if (goes_back && s->is_finished == 0 &&
        (a->options.decrease_factor == 1 || s->rate < useless_rate))
        finish(a, "running that epoch again would end the same");
    return TUTTI_OK;
}

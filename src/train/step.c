/* One step: batch -> program (forward, backward) -> sync -> learner -> event. */
#include "train/step.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/random.h"
#include "train/health/diagnosis.h"

static size_t count_parts(const tutti_trainer *t, size_t n_rows) {
    size_t parts = tt_min(t->options.sub_minibatches, n_rows);
    uint64_t limit = t->options.max_samples_at_once;
    return tt_max(1, limit ? tt_max(parts, tt_divide_up(n_rows, limit)) : parts);
}

/* Runs a part of the batch as far as its scores, and adds those to `totals`. */
static tutti_status forward(tutti_trainer *t, const tt_batch *batch, size_t part, size_t n_parts,
                            tt_totals *totals) {
    TT_TRY(tt_part_take(&t->part, batch, t->columns, part, n_parts));
    TT_TRY(tt_teacher_mix(&t->teacher, &t->part.batch, t->part.columns.items));
    TT_TRY(tt_runner_feed(&t->runner, &t->part.batch));
    TT_TRY(tt_runner_advance(&t->runner, t->scores_ready));
    tt_runner_add_scores(&t->runner, totals);
    return tt_divergence_await_device(t);
}

/* Nothing waits for a lone worker's gradients, and a GPU does best with one long run. */
static tutti_status add_milestones(tutti_trainer *t, size_t index) {
    const tt_tensor *tensor = &t->model->layout.tensors.items[index];
    size_t cols = tensor->shape.dim;
    size_t band = t->mode.in_bands ? tt_band_rows(tensor->shape.rows, cols) * cols : tensor->count;
    bool is_one_run = t->model->device->is_gpu && tt_job_workers(t->job) == 1;
    for (size_t begin = 0; begin < tensor->count; begin += band) {
        tt_milestone next = {index, .values = {begin, tt_min(begin + band, tensor->count)}};
        next.n_instrs = is_one_run ? t->runner.program.instrs.count
                                   : tt_program_gradient_ready(&t->runner.program, tensor->offset,
                                                               next.values.end);
        TT_TRY(TT_PUSH(&t->milestones, next));
    }
    return TUTTI_OK;
}

tutti_status tt_step_find_milestones(tutti_trainer *t) {
    t->scores_ready = tt_program_outputs_ready(&t->runner.program);
    t->milestones.count = 0;
    for (size_t i = 0; i < t->model->layout.n_parameters; i++)
        if (t->groups.members[i].group) TT_TRY(add_milestones(t, i));
    return TUTTI_OK;
}

/* into = gradients + weight * accumulated, for a milestone's values */
static void accumulate(tutti_trainer *t, const tt_milestone *at, void *into, double weight) {
    tt_device *device = t->model->device;
    size_t offset = t->model->layout.tensors.items[at->tensor].offset + at->values.begin;
    device->backend->blend(device, &(tt_blend){at->values.end - at->values.begin,
                                               tt_device_at(device, into, offset), 1,
                                               tt_device_at(device, t->gradients, offset), weight,
                                               tt_device_at(device, t->accumulated, offset)});
}

static tutti_status hand_over(tutti_trainer *t, const tt_milestone *at) {
    tt_membership member = t->groups.members[at->tensor];
    if (at->values.end < t->model->layout.tensors.items[at->tensor].count)
        return TT_SYNC_CALL(band_ready, member.group->sync, at->values.end);
    return TT_SYNC_CALL(gradient_ready, member.group->sync, member.index);
}

/* In the last part, each tensor goes to its method as soon as its gradient is complete. */
static tutti_status backward(tutti_trainer *t, size_t part, size_t n_parts) {
    bool is_last = part + 1 == n_parts;
    for (size_t i = 0; i < t->milestones.count; i++) {
        const tt_milestone *at = &t->milestones.items[i];
        TT_TRY(tt_runner_advance(&t->runner, at->n_instrs));
        if (n_parts > 1) accumulate(t, at, is_last ? t->gradients : t->accumulated, part > 0);
        if (is_last && !tt_trainer_is_warming(t)) TT_TRY(hand_over(t, at));
    }
    return tt_runner_advance(&t->runner, t->runner.program.instrs.count);
}

static tt_pending *begin_figures(tutti_trainer *t, bool has_data) {
    tt_pending *figures = &t->pending[t->n_begun++ % TT_COUNT(t->pending)];
    *figures = (tt_pending){.totals.workers_with_data = has_data};
    return figures;
}

/* In a warm start every worker has the whole figures already, so only the votes are added up. */
static tutti_status send_figures(tutti_trainer *t, tt_pending *figures) {
    figures->totals.votes = t->ballot;
    figures->totals.votes.stop = t->job->stop_is_requested;
    figures->totals.votes.diverged = t->fault.step > 0;
    if (t->meter) tt_meter_vote(t->meter, t->n_begun, &figures->totals.votes);
    if (tt_trainer_is_warming(t))
        return tt_comm_start_sum(t->job->comm, TT_FOR_STEP, &figures->totals.votes,
                                 sizeof(tt_votes) / sizeof(double), TT_COMM_DOUBLE,
                                 &figures->ticket);
    return tt_comm_start_sum(t->job->comm, TT_FOR_STEP, &figures->totals,
                             tt_totals_length(t->n_scores), TT_COMM_DOUBLE, &figures->ticket);
}

static tutti_status await_figures(tutti_trainer *t, const tt_pending *figures) {
    double before = tt_now();
    tutti_status status = tt_comm_wait(t->job->comm, figures->ticket);
    t->sync_wait_s += tt_now() - before;
    TT_TRY(status);
    if (figures->totals.votes.trainer == t->ballot.trainer * tt_job_workers(t->job))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_WORKERS, "the workers are using different trainers at once; all must "
                                      "turn from one trainer to another at the same point");
}

static tutti_status check_batches(tutti_trainer *t, const tt_witness *witness) {
    int workers = tt_job_workers(t->job);
    if (tt_witnesses_repeat(witness, workers) && !t->has_warned_of_repeats) {
        t->has_warned_of_repeats = true;
        tt_warn(tt_job_notifier(t->job),
                "all %d workers passed the same data as their own, so each sample counts %d times; "
                "give each worker other data, or do not mark it as local",
                workers, workers);
    }
    if (tt_witnesses_agree(witness, workers)) return TUTTI_OK;
    char call[32];
    snprintf(call, sizeof call, "step %" PRIu64, t->model->history.steps + 1);
    return tt_witnesses_check(witness, workers, call);
}

static tt_moment present_moment(const tutti_trainer *t) {
    const tt_history *history = &t->model->history;
    uint64_t in_flight = t->n_begun > t->n_retired ? t->n_begun - t->n_retired - 1 : 0;
    uint64_t step = history->steps + in_flight;
    double done = (double)(history->samples - t->epoch.samples_before) +
                  (double)in_flight * t->totals.samples;
    return (tt_moment){
        step, (double)history->epochs + (t->epoch.size ? fmin(1, done / (double)t->epoch.size) : 0),
        tt_random(tt_random(t->options.seed, TT_NOISE_STREAM), step)};
}

/* Counts and reports the oldest steps, until at most `lag` are left. */
static tutti_status retire(tutti_trainer *t, size_t lag) {
    while (t->n_begun - t->n_retired > lag) {
        const tt_pending *figures = &t->pending[t->n_retired++ % TT_COUNT(t->pending)];
        TT_TRY(await_figures(t, figures));
        t->totals = figures->totals;
        t->job->is_stopping |= t->totals.votes.stop > 0;
        TT_TRY(check_batches(t, &t->totals.votes.witness));
        TT_TRY(tt_divergence_check_step(t, &t->totals));
        if (t->totals.samples == 0) continue;
        if (t->meter)
            t->meter->step_rate =
                tt_learner_rate_at(&t->groups.items[0].learner, present_moment(t));
        t->model->history.steps++;
        t->model->history.samples += (uint64_t)t->totals.samples;
        if (t->meter) tt_meter_add(t->meter, &t->totals, t->sync_wait_s);
        t->sync_wait_s = 0;
    }
    return TUTTI_OK;
}

tutti_status tt_step_retire_all(tutti_trainer *t) {
    return retire(t, 0);
}

static tt_amount amount_of(const tt_totals *totals) {
    return (tt_amount){totals->samples, totals->scores[0].weight};
}

static tutti_status await_gradients(tutti_trainer *t, tt_group *group, tt_range tensors) {
    double before = tt_now();
    for (size_t i = tensors.begin; i < tensors.end && !tt_trainer_is_warming(t); i++)
        TT_TRY(TT_SYNC_CALL(await_gradient, group->sync, i));
    t->sync_wait_s += tt_now() - before;
    return TUTTI_OK;
}

/* Each tensor is updated when its gradient has arrived, while later ones still travel. */
static tutti_status learn(tutti_trainer *t, tt_group *group, tt_amount covered) {
    tt_learner *learner = &group->learner;
    size_t n_tensors = learner->scope.n_tensors;
    bool learns = covered.weight > 0;
    size_t n_early = !learns || tt_learner_needs_all_gradients(learner) ? n_tensors : 0;
    TT_TRY(await_gradients(t, group, (tt_range){0, n_early}));
    if (!learns) return TUTTI_OK;
    tt_lesson lesson = tt_learner_begin(learner, covered, present_moment(t));
    for (size_t i = 0; i < n_tensors; i++) {
        TT_TRY(await_gradients(t, group, (tt_range){tt_max(i, n_early), i + 1}));
        if (!t->refused && !tt_learner_apply(learner, &lesson, i))
            t->refused = &learner->scope.tensors[i];
    }
    return TUTTI_OK;
}

/* A late gradient is applied in the next step, when the samples that made it are gone. */
static const tt_tensor *find_bad_gradient(const tutti_trainer *t, const tt_group *group) {
    const tt_sync_scope *scope = &group->learner.scope;
    for (size_t i = 0; i < scope->n_tensors; i++)
        if (!tt_tensor_is_finite(t->model, &scope->tensors[i], t->gradients))
            return &scope->tensors[i];
    return NULL;
}

static tutti_status update(tutti_trainer *t, tt_group *group, tt_step_counts counts,
                           bool is_sound) {
    bool exchanges = !tt_trainer_is_warming(t), reset = false;
    tt_amount covered = counts.local;
    if (group->is_late && is_sound && !t->refused) t->refused = find_bad_gradient(t, group);
    double before = tt_now();
    if (exchanges) TT_TRY(TT_SYNC_CALL(finish_gradients, group->sync, counts, &covered));
    t->sync_wait_s += tt_now() - before;
    TT_TRY(learn(t, group, is_sound ? covered : (tt_amount){0}));
    if (!is_sound) return TUTTI_OK;
    before = tt_now();
    if (exchanges) TT_TRY(TT_SYNC_CALL(after_update, group->sync, counts, &reset));
    t->sync_wait_s += tt_now() - before;
    if (reset) tt_learner_reset(&group->learner);
    return TUTTI_OK;
}

/* `seen` is what is known of the step by now: all workers' figures, or only this worker's. A step
 * that is not sound, or has batches that disagree, still completes its exchange, but changes no
 * value. */
static tutti_status update_all(tutti_trainer *t, const tt_batch *batch, const tt_pending *figures,
                               const tt_totals *local) {
    if (t->lag == 0) TT_TRY(await_figures(t, figures));
    const tt_totals *seen = t->lag == 0 ? &figures->totals : local;
    tt_step_counts counts = {amount_of(local), t->lag == 0 ? amount_of(seen) : (tt_amount){0}};
    bool is_sound = tt_figures_are_sound(seen) &&
                    tt_witnesses_agree(&seen->votes.witness, tt_job_workers(t->job));
    t->refused = NULL;
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        TT_TRY(update(t, group, counts, is_sound));
    }
    tt_divergence_examine(t, batch, seen, t->refused);
    return t->lag == 0 ? TUTTI_OK : tt_divergence_check_step(t, local);
}

/* The workers add up their figures while backward runs. */
static tutti_status step_with_samples(tutti_trainer *t, const tt_batch *batch) {
    tt_pending *figures = begin_figures(t, true);
    tt_totals local = figures->totals;
    local.samples = (double)batch->n_rows;
    size_t n_parts = count_parts(t, batch->n_rows);
    for (size_t part = 0; part < n_parts; part++) {
        TT_TRY(forward(t, batch, part, n_parts, &local));
        if (part + 1 == n_parts) {
            figures->totals = local;
            if (t->lag == 0 || tt_figures_are_sound(&local)) TT_TRY(send_figures(t, figures));
        }
        TT_TRY(backward(t, part, n_parts));
    }
    return update_all(t, batch, figures, &local);
}

/* It contributes zeros, unless nobody needs them: no worker has samples, or none waits for it.
 * Forward comes first even so, because the others may be in batch norm's exchange. */
static tutti_status step_without_samples(tutti_trainer *t, bool has_data) {
    tt_pending *figures = begin_figures(t, has_data);
    if (t->lag == 0) TT_TRY(forward(t, &(tt_batch){0}, 0, 1, &figures->totals));
    TT_TRY(send_figures(t, figures));
    if (t->lag > 0) return TUTTI_OK;
    TT_TRY(await_figures(t, figures));
    if (figures->totals.samples == 0) return TUTTI_OK;
    TT_TRY(backward(t, 0, 1));
    return update_all(t, &(tt_batch){0}, figures, &(tt_totals){0});
}

tutti_status tt_trainer_step(tutti_trainer *t, const tt_batch *batch) {
    TT_ACTIVITY(t->job, "training");
    tt_comm_set_step(t->job->comm, t->model->history.steps + (t->n_begun - t->n_retired) + 1);
    if (!t->epoch.is_open) TT_TRY(tt_trainer_start_epoch(t));
    if (t->options.reproducible && batch->n_rows > 0 && batch->slices.count == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "a reproducible run must share each minibatch out itself, "
                                        "so it cannot take a worker's own");
    TT_TRY(tt_carried_follow(&t->carried, batch));
    TT_TRY(batch->n_rows || batch->n_sequences ? step_with_samples(t, batch)
                                               : step_without_samples(t, true));
    TT_TRY(retire(t, t->lag));
    tt_collapse_watch_step(t, batch);
    return TUTTI_OK;
}

tutti_status tt_step_catch_up(tutti_trainer *t, bool gives_way) {
    tt_totals last_step = t->totals;
    for (bool any_has_data = true; any_has_data;) {
        uint64_t retired = t->n_retired;
        TT_TRY(step_without_samples(t, false));
        TT_TRY(retire(t, t->lag));
        any_has_data = t->n_retired == retired || t->totals.workers_with_data > 0;
        if (t->totals.samples > 0) last_step = t->totals;
        if (!gives_way || !any_has_data || !t->job->is_stopping) continue;
        TT_TRY(retire(t, 0));
        return tt_job_give_way(t->job, "while training");
    }
    TT_TRY(retire(t, 0));
    t->totals = last_step;
    return TUTTI_OK;
}

tutti_status tt_step_until_all_are_done(tutti_trainer *t) {
    TT_TRY(tt_step_catch_up(t, false));
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        tt_amount covered = {0};
        if (!tt_trainer_is_warming(t)) TT_TRY(TT_SYNC_CALL(drain_gradients, group->sync, &covered));
        if (covered.weight == 0) continue;
        tt_divergence_examine(t, &(tt_batch){0}, &t->totals,
                              tt_learner_update(&group->learner, covered, present_moment(t)));
    }
    return TUTTI_OK;
}

#include "train/meter.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "graph/op.h"

void tt_meter_start(tt_meter *meter) {
    meter->whole = meter->recent = (tt_tally){0};
    tt_meter_restart_clock(meter);
}

void tt_meter_restart_clock(tt_meter *meter) {
    meter->whole.started = meter->recent.started = meter->timed_until = tt_now();
    meter->own = (tutti_worker_time){0};
    if (meter->worker_times)
        memset(meter->worker_times, 0, (size_t)tt_job_workers(meter->job) * sizeof meter->own);
}

static double seconds_of(const tt_tally *tally) {
    return (tally->stopped > 0 ? tally->stopped : tt_now()) - tally->started;
}

static tt_reading read_tally(const tt_tally *tally) {
    tt_reading reading = {(double)tally->minibatches, tally->totals.samples, seconds_of(tally),
                          tally->data_wait_s, tally->sync_wait_s};
    memcpy(reading.scores, tally->totals.scores, sizeof reading.scores);
    return reading;
}

tt_readings tt_meter_read(const tt_meter *meter) {
    return (tt_readings){read_tally(&meter->whole), read_tally(&meter->recent)};
}

static tt_tally tally_from(const tt_reading *reading) {
    tt_tally tally = {{reading->samples},
                      (uint64_t)reading->minibatches,
                      .started = tt_now() - reading->seconds,
                      .data_wait_s = reading->data_wait_s,
                      .sync_wait_s = reading->sync_wait_s};
    memcpy(tally.totals.scores, reading->scores, sizeof reading->scores);
    return tally;
}

void tt_meter_resume(tt_meter *meter, const tt_readings *readings) {
    meter->whole = tally_from(&readings->whole);
    meter->recent = tally_from(&readings->recent);
    meter->timed_until = tt_now();
}

tutti_status tt_meter_next(tt_meter *meter, tutti_reader *reader, const tt_batch **batch) {
    TT_ACTIVITY(meter->job, "waiting for data");
    double before = tt_now();
    TT_TRY(tt_reader_next(reader, batch));
    double waited = tt_now() - before;
    meter->whole.data_wait_s += waited;
    meter->recent.data_wait_s += waited;
    meter->own.data_wait_s += waited;
    meter->timed_until += waited;
    tt_skip_counts skipped = tt_reader_skipped(reader);
    meter->common.skipped_utterances = skipped.utterances;
    meter->common.tolerated_errors = skipped.errors;
    if ((*batch)->n_global_rows == 0) *batch = NULL;
    return TUTTI_OK;
}

static bool is_cross_entropy(const tt_node *node) {
    return strcmp(node->op->name, "cross_entropy_with_softmax") == 0 && tt_setting_of(node, 0) == 0;
}

static tutti_event describe(const tt_meter *meter, const tt_tally *tally, tutti_event_kind kind,
                            tutti_score *scores) {
    for (size_t i = 0; i < meter->n_nodes; i++) {
        const tt_node *node = tt_graph_node(meter->model->graph, meter->nodes[i]);
        scores[i] = (tutti_score){node->name, tt_score_mean(tally->totals.scores[i]),
                                  .is_loss = node->roles & TUTTI_ROLE_LOSS,
                                  .is_cross_entropy = is_cross_entropy(node),
                                  .weight = tally->totals.scores[i].weight};
    }
    tutti_event event = meter->common;
    event.kind = kind;
    event.step = meter->model->history.steps;
    event.samples_seen = meter->model->history.samples;
    event.samples_done = (uint64_t)meter->whole.totals.samples;
    event.last_minibatch = meter->whole.minibatches;
    event.first_minibatch = event.last_minibatch + 1 - tally->minibatches;
    event.samples = (uint64_t)tally->totals.samples;
    event.scores = scores;
    event.n_scores = meter->n_nodes;
    event.seconds = seconds_of(tally);
    event.data_wait_s = tally->data_wait_s;
    event.sync_wait_s = tally->sync_wait_s;
    if (kind == TUTTI_EVENT_TICK) event.learning_rate = meter->step_rate;
    event.worker_times = meter->worker_times;
    event.n_worker_times = meter->worker_times ? (size_t)tt_job_workers(meter->job) : 0;
    return event;
}

tutti_event tt_meter_summary(const tt_meter *meter, tutti_event_kind kind, tutti_score *scores) {
    return describe(meter, &meter->whole, kind, scores);
}

static void add(tt_tally *tally, const tt_totals *totals, double sync_wait_s) {
    tt_totals_add(&tally->totals, totals);
    tally->minibatches++;
    tally->sync_wait_s += sync_wait_s;
}

static void emit(const tt_meter *meter, const tt_tally *tally, tutti_event_kind kind) {
    tutti_score scores[TT_MAX_SCORES];
    tutti_event event = describe(meter, tally, kind, scores);
    tt_job_emit(meter->job, &event);
}

static void report_progress(tt_meter *meter) {
    emit(meter, &meter->recent, TUTTI_EVENT_PROGRESS);
    meter->recent = (tt_tally){.started = tt_now()};
}

/* Whatever was not waiting counts as computing. */
static void time_own_work(tt_meter *meter, double sync_wait_s) {
    double now = tt_now();
    meter->own.compute_s += fmax(0, now - meter->timed_until - sync_wait_s);
    meter->own.sync_wait_s += sync_wait_s;
    meter->timed_until = now;
}

void tt_meter_vote(const tt_meter *meter, uint64_t step, tt_votes *votes) {
    const tutti_job_info *job = tt_comm_info(meter->job->comm);
    if (step % (uint64_t)job->workers != (uint64_t)job->rank) return;
    votes->timed_worker = job->rank + 1;
    votes->time = meter->own;
}

static void note_times(tt_meter *meter, const tt_votes *votes) {
    const tutti_job_info *job = tt_comm_info(meter->job->comm);
    if (votes->timed_worker >= 1 && votes->timed_worker <= job->workers)
        meter->worker_times[(size_t)votes->timed_worker - 1] = votes->time;
    meter->worker_times[job->rank] = meter->own;
}

tutti_status tt_meter_gather(const tt_meter *meter, const tutti_job *job,
                             tutti_worker_time *times) {
    tutti_worker_time own = meter ? meter->own : (tutti_worker_time){0};
    return tt_comm_gather(job->comm, TT_FOR_SUMMARY, &own, sizeof own, times);
}

void tt_meter_add(tt_meter *meter, const tt_totals *totals, double sync_wait_s) {
    time_own_work(meter, sync_wait_s);
    if (meter->worker_times) note_times(meter, &totals->votes);
    add(&meter->whole, totals, sync_wait_s);
    add(&meter->recent, totals, sync_wait_s);
    uint64_t done = meter->whole.minibatches;
    if (done <= meter->progress_first ||
        (meter->progress_every && done % meter->progress_every == 0))
        report_progress(meter);
    emit(meter, &meter->whole, TUTTI_EVENT_TICK);
}

void tt_meter_stop(tt_meter *meter, double sync_wait_s) {
    time_own_work(meter, sync_wait_s);
    meter->whole.sync_wait_s += sync_wait_s;
    meter->whole.stopped = tt_now();
    if (meter->progress_every && meter->recent.minibatches) report_progress(meter);
}

/* Adds up the minibatches of one epoch or pass, and reports them as events. */
#ifndef TUTTI_TRAIN_METER_H
#define TUTTI_TRAIN_METER_H

#include "train/job.h"
#include "train/totals.h"

typedef struct tt_tally {
    tt_totals totals;
    uint64_t minibatches;
    double started, stopped, data_wait_s, sync_wait_s;
} tt_tally;

typedef struct tt_meter {
    /* Set by the caller. */
    tutti_job *job;
    const tutti_model *model;
    const tutti_node *nodes;
    size_t n_nodes;
    uint64_t progress_every, progress_first;
    tutti_event common; /* the fields that all its events share, `samples_due` among them */
    tutti_worker_time *worker_times; /* takes one for each worker; NULL unless it times training */
    double step_rate;                /* the learning rate of the last step */

    tt_tally whole, recent;
    /* Unlike the tallies, which resume from worker 0's, this is the worker's own. */
    tutti_worker_time own;
    double timed_until;
} tt_meter;

/* A tally as checkpoints hold it, and so all of one type. */
typedef struct tt_reading {
    double minibatches, samples, seconds, data_wait_s, sync_wait_s;
    tt_score_sum scores[TT_MAX_SCORES];
} tt_reading;

typedef struct tt_readings {
    tt_reading whole, recent;
} tt_readings;

void tt_meter_start(tt_meter *meter);
/* Says that the time until now was not spent on its minibatches, of which it has none yet. */
void tt_meter_restart_clock(tt_meter *meter);
tt_readings tt_meter_read(const tt_meter *meter);
/* Goes on from readings. The time since they were taken does not count. */
void tt_meter_resume(tt_meter *meter, const tt_readings *readings);
/* Waits for the reader's next minibatch, and counts the wait. NULL after the last. */
TT_MUST_USE tutti_status tt_meter_next(tt_meter *meter, tutti_reader *reader,
                                       const tt_batch **batch);
/* Counts a finished minibatch, and emits TICK and, when it is due, PROGRESS. */
void tt_meter_add(tt_meter *meter, const tt_totals *totals, double sync_wait_s);
/* Ends the timing, after a last wait for the other workers, and reports what progress is left. */
void tt_meter_stop(tt_meter *meter, double sync_wait_s);

/* Adds this worker's time to the votes of that step, if it is its turn. */
void tt_meter_vote(const tt_meter *meter, uint64_t step, tt_votes *votes);
/* Collective. Brings all workers' times up to date. `meter` is NULL on a worker that has none. */
TT_MUST_USE tutti_status tt_meter_gather(const tt_meter *meter, const tutti_job *job,
                                         tutti_worker_time *times);

/* The figures so far, as an event that points to `scores`, which has room for every node. */
tutti_event tt_meter_summary(const tt_meter *meter, tutti_event_kind kind, tutti_score *scores);

#endif

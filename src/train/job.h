/* The workers, and who listens to their events. */
#ifndef TUTTI_TRAIN_JOB_H
#define TUTTI_TRAIN_JOB_H

#include <stdatomic.h>

#include "base/array.h"
#include "base/notice.h"
#include "comm/comm.h"
#include "data/reader.h"
#include "store/model.h"

struct tutti_job {
    tt_comm *comm;            /* NULL once it is closed */
    tutti_job *closed_before; /* which keeps such shells from counting as leaks */
    TT_ARRAY(tt_notifier) listeners;
    bool started;
    atomic_bool stop_is_requested; /* on this worker */
    bool is_stopping;              /* as all workers have agreed, at the same point */

    /* For arrays/. */
    struct tt_loop *loops;    /* of its trainers */
    struct tt_loop *stepping; /* the last that several workers stepped, until they have waited */
    uint64_t n_trainers;      /* that have been used */
    tt_buffer collected;      /* the result of the caller's last gather or scatter */
};

/* Tells the listeners, on worker 0. */
void tt_job_emit(const tutti_job *job, const tutti_event *event);
/* An event with the fields of START. */
tutti_event tt_event_about(const tutti_model *model);
/* Emits the job's one START event, for the first model that it works with. */
void tt_job_start(tutti_job *job, const tutti_model *model);
/* Starts the reader on this worker's share of the plan. */
TT_MUST_USE tutti_status tt_job_read_share(const tutti_job *job, tutti_reader *reader,
                                           tt_read_plan plan, uint64_t *n_samples);
/* Collective. The first worker whose bytes differ from worker 0's, or 0 if none does. */
TT_MUST_USE tutti_status tt_job_find_dissenter(const tutti_job *job, const void *mine, size_t size,
                                               int *worker);
/* Collective. Returns the first of the workers' failures, with its message, on all of them. Unlike
 * a failure that one keeps to itself, it leaves the job able to go on. */
TT_MUST_USE tutti_status tt_job_agree(const tutti_job *job, tutti_status status);
/* For notes and warnings from the folders that know no job. */
tt_notifier tt_job_notifier(tutti_job *job);

static inline int tt_job_workers(const tutti_job *job) {
    return tt_comm_info(job->comm)->workers;
}

/* What this worker has sent so far of gradients and models. */
static inline uint64_t tt_job_bytes_exchanged(const tutti_job *job) {
    return tt_comm_bytes_sent(job->comm, TT_FOR_GRADIENTS) +
           tt_comm_bytes_sent(job->comm, TT_FOR_MODELS);
}

static inline bool tt_job_leads(const tutti_job *job) {
    return tt_comm_info(job->comm)->rank == 0;
}

/* Collective. Sets `is_stopping` if any worker has been asked to stop. The others may be in
 * tt_job_rejoin instead. */
TT_MUST_USE tutti_status tt_job_vote(tutti_job *job);
/* Collective. A barrier, at which the workers go on voting until the last has come. */
TT_MUST_USE tutti_status tt_job_rejoin(tutti_job *job);
/* Once the workers have agreed to stop: uses the request up, and returns TUTTI_STOPPED with the
 * message "Stopped on request WHEN." */
TT_MUST_USE tutti_status tt_job_give_way(tutti_job *job, const char *when);

typedef struct tt_job_activity {
    tt_comm *comm;
    const char *outer;
} tt_job_activity;

static inline void tt_job_end_activity(const tt_job_activity *activity) {
    tt_comm_set_activity(activity->comm, activity->outer);
}

/* Names what the worker does until the end of this block, and so has it watched for stalls. */
#define TT_ACTIVITY(job, text)                                                                     \
    __attribute__((cleanup(tt_job_end_activity), unused))                                          \
    tt_job_activity activity_ = {(job)->comm, tt_comm_set_activity((job)->comm, text)}

/* Ends a collective call. A failure here stops the other workers, which would wait for this one.
 * A job of one worker can go on. */
static inline tutti_status tt_job_share_failure(tutti_job *job, tutti_status status) {
    return status == TUTTI_OK || tt_job_workers(job) == 1 ? status
                                                          : tt_comm_fail(job->comm, status);
}

#endif

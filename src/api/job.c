#include "train/job.h"

#include <stdlib.h>

#include "api/check.h"
#include "comm/launcher.h"
#include "train/arrays/loop.h"

int tutti_job_launched_workers(void) {
    return tt_launcher_find().workers;
}

static tutti_status open_job(const int64_t *communicator, bool is_alone, tutti_job **job) {
    tutti_job *made = calloc(1, sizeof *made);
    *job = NULL;
    if (!made) return TT_NO_MEMORY();
    tutti_status status = is_alone       ? tt_comm_open_alone(&made->comm)
                          : communicator ? tt_comm_open_on(*communicator, &made->comm)
                                         : tt_comm_open(&made->comm);
    if (status == TUTTI_OK)
        *job = made;
    else
        free(made);
    return status;
}

tutti_status tutti_job_open(tutti_job **job) {
    TT_REQUIRE(job);
    return open_job(NULL, false, job);
}

tutti_status tt_job_open_alone(tutti_job **job) {
    return open_job(NULL, true, job);
}

tutti_status tutti_job_open_on(int64_t communicator, tutti_job **job) {
    TT_REQUIRE(job);
    return open_job(&communicator, false, job);
}

tutti_status tutti_job_settle(tutti_job *job, tutti_status status) {
    if (!job) return status;
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_check_idle(job));
    return tt_comm_settle(job->comm, tt_loops_close(job, status));
}

/* A closed job leaves an empty shell, so that a call on it can be refused. */
static void bury(tutti_job *job) {
    static _Atomic(tutti_job *) last_closed;
    *job = (tutti_job){0};
    job->closed_before = atomic_exchange(&last_closed, job);
}

tutti_status tutti_job_close(tutti_job *job, tutti_status status) {
    if (!job) return status;
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_check_idle(job));
    status = tt_comm_close(job->comm, tt_loops_close(job, status));
    free(job->listeners.items);
    free(job->collected.items);
    bury(job);
    return status;
}

const tutti_job_info *tutti_job_describe(const tutti_job *job) {
    return tt_job_is_open(job) ? tt_comm_info(job->comm) : NULL;
}

tutti_status tutti_job_barrier(tutti_job *job) {
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_wait(job));
    TT_TRY(tt_job_rejoin(job));
    return tt_job_give_way(job, "before all the work was done");
}

void tutti_job_request_stop(tutti_job *job) {
    if (tt_job_is_open(job)) job->stop_is_requested = true;
}

tutti_status tutti_job_set_timeout(tutti_job *job, double seconds) {
    TT_REQUIRE(seconds >= 1);
    TT_TRY(tt_check_job(job));
    tt_comm_set_timeout(job->comm, seconds);
    return TUTTI_OK;
}

const char *tutti_job_set_activity(tutti_job *job, const char *activity) {
    return tt_job_is_open(job) ? tt_comm_set_activity(job->comm, activity) : NULL;
}

tutti_status tutti_job_on_alert(tutti_job *job, tutti_alert_handler *handler, void *user) {
    TT_REQUIRE(handler);
    TT_TRY(tt_check_job(job));
    return tt_comm_on_alert(job->comm, handler, user);
}

tutti_status tutti_job_listen(tutti_job *job, tutti_listener listener, void *user) {
    TT_REQUIRE(listener);
    TT_TRY(tt_check_job(job));
    return TT_PUSH(&job->listeners, (tt_notifier){listener, user});
}

void tutti_job_unlisten(tutti_job *job, tutti_listener listener, void *user) {
    if (!tt_job_is_open(job)) return;
    size_t n_kept = 0;
    for (size_t i = 0; i < job->listeners.count; i++) {
        tt_notifier other = job->listeners.items[i];
        if (other.listener != listener || other.user != user)
            job->listeners.items[n_kept++] = other;
    }
    job->listeners.count = n_kept;
}

void tutti_job_emit(tutti_job *job, const tutti_event *event) {
    if (tt_job_is_open(job) && event) tt_job_emit(job, event);
}

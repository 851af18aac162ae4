#include "train/job.h"

#include <stdlib.h>

#include "api/check.h"
#include "comm/launcher.h"

int tutti_job_launched_workers(void) {
    return tt_launcher_find().workers;
}

tutti_status tutti_job_open(tutti_job **job) {
    TT_REQUIRE(job);
    *job = calloc(1, sizeof **job);
    if (!*job) return TT_NO_MEMORY();
    tutti_status status = tt_comm_open(&(*job)->comm);
    if (status != TUTTI_OK) {
        free(*job);
        *job = NULL;
    }
    return status;
}

tutti_status tutti_job_settle(tutti_job *job, tutti_status status) {
    return job ? tt_comm_settle(job->comm, status) : status;
}

tutti_status tutti_job_close(tutti_job *job, tutti_status status) {
    if (!job) return status;
    status = tt_comm_close(job->comm, status);
    free(job->listeners.items);
    free(job);
    return status;
}

const tutti_job_info *tutti_job_describe(const tutti_job *job) {
    return job ? tt_comm_info(job->comm) : NULL;
}

tutti_status tutti_job_barrier(tutti_job *job) {
    TT_REQUIRE(job);
    TT_TRY(tt_job_rejoin(job));
    return tt_job_give_way(job, "before all the work was done");
}

void tutti_job_request_stop(tutti_job *job) {
    if (job) job->stop_is_requested = true;
}

tutti_status tutti_job_set_timeout(tutti_job *job, double seconds) {
    TT_REQUIRE(job && seconds >= 1);
    tt_comm_set_timeout(job->comm, seconds);
    return TUTTI_OK;
}

const char *tutti_job_set_activity(tutti_job *job, const char *activity) {
    return job ? tt_comm_set_activity(job->comm, activity) : NULL;
}

tutti_status tutti_job_on_alert(tutti_job *job, tutti_alert_handler *handler, void *user) {
    TT_REQUIRE(job && handler);
    return tt_comm_on_alert(job->comm, handler, user);
}

tutti_status tutti_job_listen(tutti_job *job, tutti_listener listener, void *user) {
    TT_REQUIRE(job && listener);
    return TT_PUSH(&job->listeners, (tt_notifier){listener, user});
}

void tutti_job_emit(tutti_job *job, const tutti_event *event) {
    if (job && event) tt_job_emit(job, event);
}

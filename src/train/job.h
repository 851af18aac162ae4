/* The workers, and who listens to their events. */
#ifndef TUTTI_TRAIN_JOB_H
#define TUTTI_TRAIN_JOB_H

#include "base/array.h"
#include "base/notice.h"
#include "comm/comm.h"

struct tutti_job {
    tt_comm *comm;
    TT_ARRAY(tt_notifier) listeners;
};

/* Tells the listeners, on worker 0. */
void tt_job_emit(const tutti_job *job, const tutti_event *event);
/* For notes and warnings from the folders that know no job. */
tt_notifier tt_job_notifier(tutti_job *job);

static inline bool tt_job_leads(const tutti_job *job) {
    return tt_comm_info(job->comm)->rank == 0;
}

#endif

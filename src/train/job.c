#include "train/job.h"

void tt_job_emit(const tutti_job *job, const tutti_event *event) {
    if (!tt_job_leads(job)) return;
    for (size_t i = 0; i < job->listeners.count; i++)
        job->listeners.items[i].listener(event, job->listeners.items[i].user);
}

static void forward(const tutti_event *event, void *job) {
    tt_job_emit(job, event);
}

tt_notifier tt_job_notifier(tutti_job *job) {
    return (tt_notifier){forward, job};
}

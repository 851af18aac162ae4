/* A command that runs on every worker of a job. */
#ifndef TUTTI_CLI_WORKERS_WORKER_H
#define TUTTI_CLI_WORKERS_WORKER_H

#include "command.h"
#include "tutti/job.h"

typedef struct job_plan {
    tutti_status (*work)(const arguments *parsed, tutti_job *job, void *user);
    /* Optional. Follows once the workers have agreed on the outcome; `job` may be NULL. */
    void (*settled)(const arguments *parsed, tutti_job *job, tutti_status status);
    void *user;
    bool saves_on_signals; /* they become requests to stop, rather than ending the job */
    double limit_s;        /* after which workers that -n started are killed; 0 for never */
} job_plan;

/* Starts the workers that -n asks for and waits for them, or is one of them. One worker shows a
 * failure for all. Returns an exit status. */
int work_in_job(const arguments *parsed, const job_plan *plan);

#endif

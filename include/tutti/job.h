/* A job is the set of workers that train together: this process alone, or all that a launcher
 * (mpiexec, srun) started. A *collective* call must be made by every worker, in the same order. */
#ifndef TUTTI_JOB_H
#define TUTTI_JOB_H

#include "tutti/events.h"

typedef struct tutti_job tutti_job;

typedef struct tutti_job_info {
    int rank;    /* this worker, from 0 */
    int workers; /* in the job */
    int cores;   /* this worker's share of its host, by affinity mask and cgroup quota */
    int threads; /* used by default: OMP_NUM_THREADS, or else `cores` */
    size_t n_hosts;
    const char *const *hosts; /* distinct names, in the order of their first workers */
    int speaker; /* who shows the job's message: worker 0, unless tutti_job_settle finds it lost */
    int host_leader; /* the first worker on this one's host */
} tutti_job_info;

/* How many workers a launcher says it has started, this process among them; 0 without one. */
TUTTI_API int tutti_job_launched_workers(void);

/* Collective. Joins the launcher's job, if there is one; MPI is loaded only then. Fails where the
 * launcher's count of workers and MPI's disagree. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_open(tutti_job **job);

/* Collective. The same on a communicator of the caller's, given as MPI_Comm_c2f or mpi4py's py2f()
 * give it. The job works on a duplicate. A caller that has started
 * MPI, which must be with MPI_THREAD_MULTIPLE, also finalises it, after closing the job. A process
 * is in one job of several workers at a time. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_open_on(int64_t communicator, tutti_job **job);

/* Collective, and safe at any point: pass the status that this worker ends with. A failure stops
 * the other workers' collective calls. Returns the status of the whole job, the same on every
 * worker, and tutti_last_error() then holds the one message to show. */
TUTTI_API tutti_status tutti_job_close(tutti_job *job, tutti_status status);

/* The first half of tutti_job_close, with the same result; only that call may follow it. Launchers
 * kill all workers once one exits with a failure, so show the message between the two. */
TUTTI_API tutti_status tutti_job_settle(tutti_job *job, tutti_status status);

TUTTI_API const tutti_job_info *tutti_job_describe(const tutti_job *job);

/* Collective. Returns when every worker has called it, however long the others work alone. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_barrier(tutti_job *job);

/* Asks all workers to stop. Any one of them may call it, from any thread or a signal handler.
 * The training, evaluation, writing or barrier that is under way, or else the next, then returns
 * TUTTI_STOPPED, on all workers at the same step; training saves a checkpoint first. That uses the
 * request up, and the job can go on. */
TUTTI_API void tutti_job_request_stop(tutti_job *job);

/* How long a worker may be silent or stuck before the job ends: 1 second or more, the same on all.
 * It starts as the variable TUTTI_TIMEOUT says, or else at 600, and bounds tutti_job_open too. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_set_timeout(tutti_job *job, double seconds);

/* Names what this worker does from now on, such as "loading the lexicon", and returns what that
 * replaces. It borrows the text until the job ends. A worker is *stuck* while it has an activity,
 * does not wait for other workers, and uses no processor time. The library's long calls set one.
 * Between them it is NULL, so the caller's own code may wait for as long as it likes. */
TUTTI_API const char *tutti_job_set_activity(tutti_job *job, const char *activity);

/* A worker is stuck, silent or dead. */
typedef struct tutti_alert {
    tutti_status status; /* TUTTI_OK for a warning; else the job has failed */
    const char *message; /* which tutti_last_error() gives too */
    bool speaks;         /* this worker is the one to show it, of those that still can */
} tutti_alert;

/* Runs on a thread of the library's, on every worker, and must not call the job. After a failure
 * the collective calls fail too, but a worker that is stuck never learns of that. So the handler
 * does best to end the process, after giving the speaker a few seconds. */
typedef void tutti_alert_handler(const tutti_alert *alert, void *user);

/* A job can have one handler. Without it, nothing warns and nothing watches a lone worker. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_on_alert(tutti_job *job,
                                                         tutti_alert_handler *handler, void *user);

/* Adds a listener, which must outlive the job's last event unless it is taken off before. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_listen(tutti_job *job, tutti_listener listener,
                                                       void *user);

/* Takes off what was added with the same arguments. A listener must not call it. */
TUTTI_API void tutti_job_unlisten(tutti_job *job, tutti_listener listener, void *user);

/* Passes an event of the caller's own, such as a note, to the listeners. */
TUTTI_API void tutti_job_emit(tutti_job *job, const tutti_event *event);

#endif

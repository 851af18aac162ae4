/* Collectives among the workers, carried out in order by one thread that owns the transport.
 *
 * Every collective states its purpose, and workers that differ in purpose or size get an error that
 * says who wanted what. Once any worker has failed, every pending and later call fails too. With a
 * single worker there is no thread and no transport, and every call returns at once. */
#ifndef TUTTI_COMM_COMM_H
#define TUTTI_COMM_COMM_H

#include "base/bytes.h"
#include "base/error.h"
#include "comm/teams.h"
#include "tutti/job.h"

typedef struct tt_comm tt_comm;

typedef enum tt_purpose {
    TT_FOR_SETUP,
    TT_FOR_STATISTICS,
    TT_FOR_STEP,
    TT_FOR_GRADIENTS,
    TT_FOR_MODELS,
    TT_FOR_EVALUATION,
    TT_FOR_CHECKPOINT,
    TT_FOR_BARRIER,
    TT_FOR_SUMMARY,
    TT_FOR_LEAVING,
    TT_FOR_FUNCTION,
    TT_FOR_ARRAYS,
    TT_FOR_CLOSING
} tt_purpose;

typedef enum tt_comm_type { TT_COMM_FLOAT, TT_COMM_DOUBLE } tt_comm_type;

/* How a sum goes about it. Either of the first two gives every worker the same bits. */
typedef enum tt_route {
    /* In the tree of base/slices.h, wherever the workers sit. Only a subtree that lies on one host
     * is added up before it crosses the network. */
    TT_BY_RANKS,
    TT_BY_HOSTS,   /* each host first, so the bits depend on the placement */
    TT_WITHIN_TEAM /* of tt_comm_teams, and no further */
} tt_route;

/* Names a collective that has been started. Tickets count up from 1; 0 is always complete. */
typedef uint64_t tt_ticket;

/* As tutti_job_open, tutti_job_settle and tutti_job_close. */
TT_MUST_USE tutti_status tt_comm_open(tt_comm **comm);
tutti_status tt_comm_settle(tt_comm *comm, tutti_status status);
tutti_status tt_comm_close(tt_comm *comm, tutti_status status);
/* As tutti_job_open_on. */
TT_MUST_USE tutti_status tt_comm_open_on(int64_t communicator, tt_comm **comm);
/* A job of this worker alone, whatever launched it. */
TT_MUST_USE tutti_status tt_comm_open_alone(tt_comm **comm);
const tutti_job_info *tt_comm_info(const tt_comm *comm);
/* A team for each host; or for each worker, if all share one host. */
const tt_teams *tt_comm_teams(const tt_comm *comm);

/* How many workers before this one are on its host. */
int tt_comm_place_on_host(const tt_comm *comm);

/* Any thread may call these two. The second fails, with the job's message, once the job has. */
double tt_comm_timeout(const tt_comm *comm);
TT_MUST_USE tutti_status tt_comm_check_others(const tt_comm *comm);

/* As tutti_job_set_timeout, tutti_job_set_activity and tutti_job_on_alert. */
void tt_comm_set_timeout(tt_comm *comm, double seconds);
const char *tt_comm_set_activity(tt_comm *comm, const char *activity);
TT_MUST_USE tutti_status tt_comm_on_alert(tt_comm *comm, tutti_alert_handler *handler, void *user);
/* The step that this worker begins, from 1, for the others to name if it is lost. */
void tt_comm_set_step(tt_comm *comm, uint64_t step);

/* Starts to replace `values` by their sum over all workers, by ranks. `values` belongs to the
 * collective until it has been waited for. */
TT_MUST_USE tutti_status tt_comm_start_sum(tt_comm *comm, tt_purpose purpose, void *values,
                                           size_t count, tt_comm_type type, tt_ticket *ticket);
TT_MUST_USE tutti_status tt_comm_start_sum_with(tt_comm *comm, tt_purpose purpose, tt_route route,
                                                void *values, size_t count, tt_comm_type type,
                                                tt_ticket *ticket);

/* These three take an array with a message for each of tt_comm_teams, and send only the bytes that
 * a message has. All workers call them, but only a leader's messages count. The arrays belong to
 * the collective, as the bytes do. `longest` is the size of the longest message of any team.
 *
 * Starts to send `to[t]` to each other leader t, and to fill a leader's `from[t]`, which has the
 * size of what t sends here. */
TT_MUST_USE tutti_status tt_comm_start_all_to_all(tt_comm *comm, tt_purpose purpose,
                                                  const tt_bytes *to, tt_bytes *from,
                                                  size_t longest, tt_ticket *ticket);
/* Starts to hand each team's message to all workers, which know the sizes. */
TT_MUST_USE tutti_status tt_comm_start_share_known(tt_comm *comm, tt_purpose purpose,
                                                   tt_bytes *messages, size_t longest,
                                                   tt_ticket *ticket);
/* The same, but it fills in the sizes too. Each message has `room` bytes to fill. */
TT_MUST_USE tutti_status tt_comm_start_share(tt_comm *comm, tt_purpose purpose, tt_bytes *messages,
                                             size_t room, tt_ticket *ticket);

/* Whether a wait for this collective would return at once, and with success. */
bool tt_comm_is_done(const tt_comm *comm, tt_ticket ticket);
/* Waits for this collective and all before it. After a failure, none of their buffers is touched.
 */
TT_MUST_USE tutti_status tt_comm_wait(tt_comm *comm, tt_ticket ticket);

/* These start a collective and wait for it. */
TT_MUST_USE tutti_status tt_comm_sum(tt_comm *comm, tt_purpose purpose, double *values,
                                     size_t count);
TT_MUST_USE tutti_status tt_comm_broadcast(tt_comm *comm, tt_purpose purpose, void *bytes,
                                           size_t size); /* from worker 0 */
TT_MUST_USE tutti_status tt_comm_gather(tt_comm *comm, tt_purpose purpose, const void *mine,
                                        size_t size, void *everyones); /* to all, in rank order */
TT_MUST_USE tutti_status tt_comm_barrier(tt_comm *comm, tt_purpose purpose);

/* Tells the others that this worker has failed, with this thread's message, and returns `status`.
 * Afterwards no buffer of a pending collective is touched, so the caller may free them. */
tutti_status tt_comm_fail(tt_comm *comm, tutti_status status);

/* What this worker has sent so far for that purpose, headers included. */
uint64_t tt_comm_bytes_sent(const tt_comm *comm, tt_purpose purpose);
/* Adds to that what it has sent by other means. */
void tt_comm_count_bytes(tt_comm *comm, tt_purpose purpose, uint64_t bytes);
/* What its collectives of any purpose have sent to one worker. */
uint64_t tt_comm_bytes_to(const tt_comm *comm, size_t worker);

#endif

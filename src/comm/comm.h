/* Collectives among the workers, carried out in order by one thread that owns the transport.
 *
 * Every collective states its purpose, and workers that differ in purpose or size get an error that
 * says who wanted what. Once any worker has failed, every pending and later call fails too. With a
 * single worker there is no thread and no transport, and every call returns at once. */
#ifndef TUTTI_COMM_COMM_H
#define TUTTI_COMM_COMM_H

#include "base/bytes.h"
#include "base/error.h"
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
    TT_FOR_CLOSING
} tt_purpose;

typedef enum tt_comm_type { TT_COMM_FLOAT, TT_COMM_DOUBLE } tt_comm_type;

/* Names a collective that has been started. Tickets count up from 1; 0 is always complete. */
typedef uint64_t tt_ticket;

/* As tutti_job_open, tutti_job_settle and tutti_job_close. */
TT_MUST_USE tutti_status tt_comm_open(tt_comm **comm);
tutti_status tt_comm_settle(tt_comm *comm, tutti_status status);
tutti_status tt_comm_close(tt_comm *comm, tutti_status status);
const tutti_job_info *tt_comm_info(const tt_comm *comm);

/* How long a worker may send no heartbeat before the job ends: 600 seconds at first. A worker that
 * is merely busy still sends them. */
void tt_comm_set_timeout(tt_comm *comm, double seconds);

/* Starts to replace `values` by their sum over all workers, added in the tree of base/slices.h, so
 * that every worker gets the same bits. `values` belongs to the collective until it has been waited
 * for. */
TT_MUST_USE tutti_status tt_comm_start_sum(tt_comm *comm, tt_purpose purpose, void *values,
                                           size_t count, tt_comm_type type, tt_ticket *ticket);
/* These two take an array with a message for each worker, and send only the bytes that a message
 * has. The arrays belong to the collective, as the bytes do.
 *
 * Starts to send `to[w]` to each other worker w, and to fill `from[w]`, which has the size of what
 * w sends here. `longest` is the size of the longest message between any two workers. */
TT_MUST_USE tutti_status tt_comm_start_all_to_all(tt_comm *comm, tt_purpose purpose,
                                                  const tt_bytes *to, tt_bytes *from,
                                                  size_t longest, tt_ticket *ticket);
/* Starts to send this worker's message to all, and to fill in the others' with their sizes. Each
 * has `room` bytes to fill. */
TT_MUST_USE tutti_status tt_comm_start_share(tt_comm *comm, tt_purpose purpose, tt_bytes *messages,
                                             size_t room, tt_ticket *ticket);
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

#endif

/* Collectives on the caller's arrays, and memory that a host's workers share. For a parameter, pass
 * what tutti/values.h gets, and set the result.
 *
 * A worker that has been taking local steps first waits for the others, as in tutti/steps.h.
 * Workers that differ in the call or its sizes get an error. */
#ifndef TUTTI_COLLECTIVES_H
#define TUTTI_COLLECTIVES_H

#include "tutti/array.h"
#include "tutti/job.h"

typedef enum tutti_reduction {
    TUTTI_MEAN,
    TUTTI_SUM,
    TUTTI_MIN,
    TUTTI_MAX,
    TUTTI_PRODUCT,
    TUTTI_GATHER /* only for the outputs of a function */
} tutti_reduction;

/* Gives every worker the bytes of worker 0. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_broadcast(tutti_job *job, void *bytes, size_t size);

/* In place, with the same bits on every worker. Integers have no mean. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_all_reduce(tutti_job *job, void *values,
                                                           size_t count, tutti_type type,
                                                           tutti_reduction reduction);

/* The results of these two belong to the job, and are valid until its next gather or scatter. */

/* Gives every worker all workers' rows, in their order. They may differ in `n_rows`. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_gather(tutti_job *job, const void *rows,
                                                       size_t n_rows, size_t row_size,
                                                       const void **all, size_t *n_all);
/* Of worker 0's n rows, worker r of P gets those from n r / P up to n (r + 1) / P. The others'
 * `rows` and `n_rows` are not read. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_job_scatter(tutti_job *job, const void *rows,
                                                        size_t n_rows, size_t row_size,
                                                        const void **mine, size_t *n_mine);

/* One copy for each host, which all its workers may read and write. It may outlive the job. */
typedef struct tutti_shared {
    void *data;
    size_t size;
} tutti_shared;

/* Only the `bytes` and `size` of each host's leader (tutti_job_info) are read, so only that worker
 * need load anything. With NULL bytes the memory is zeros: fill it, then pass a barrier. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_shared_open(tutti_job *job, const void *bytes,
                                                        size_t size, tutti_shared *shared);
/* Not collective. */
TUTTI_API void tutti_shared_close(tutti_shared *shared);

#endif

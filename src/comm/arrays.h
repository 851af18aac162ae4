/* Collectives on arrays of any type and size, built from those of comm.h. */
#ifndef TUTTI_COMM_ARRAYS_H
#define TUTTI_COMM_ARRAYS_H

#include "base/array.h"
#include "comm/comm.h"
#include "tutti/collectives.h"

static inline size_t tt_type_bytes(tutti_type type) {
    return type == TUTTI_FLOAT32 || type == TUTTI_INT32 ? 4 : 8;
}

static inline bool tt_type_is_whole(tutti_type type) {
    return type == TUTTI_INT32 || type == TUTTI_INT64;
}

/* What a reduction starts from, and one step of it. A mean adds. A NaN wins, as in NumPy. */
double tt_reduction_start(tutti_reduction reduction);
double tt_reduce(tutti_reduction reduction, double so_far, double next);

/* Fails on every worker, naming the first that differs, unless all describe their call alike. */
TT_MUST_USE tutti_status tt_comm_compare_calls(tt_comm *comm, const char *format, ...)
    TT_PRINTF(2, 3);

TT_MUST_USE tutti_status tt_comm_all_reduce(tt_comm *comm, tt_purpose purpose, void *values,
                                            size_t count, tutti_type type,
                                            tutti_reduction reduction);
/* Replaces each worker's bytes by those of all workers, in their order. */
TT_MUST_USE tutti_status tt_comm_concatenate(tt_comm *comm, tt_purpose purpose, tt_buffer *bytes);
/* As tutti_job_scatter. */
TT_MUST_USE tutti_status tt_comm_scatter(tt_comm *comm, tt_purpose purpose, const void *rows,
                                         size_t n_rows, size_t row_size, tt_buffer *mine,
                                         size_t *n_mine);

/* As tutti_shared_open and tutti_shared_close. */
TT_MUST_USE tutti_status tt_shared_open(tt_comm *comm, const void *bytes, size_t size,
                                        tutti_shared *shared);
void tt_shared_close(tutti_shared *shared);

#endif

#include <stdlib.h>
#include <string.h>

#include "api/check.h"
#include "comm/arrays.h"
#include "train/arrays/loop.h"

static tutti_status arrive(tutti_job *job) {
    TT_TRY(tt_check_job(job));
    return tt_loops_wait(job);
}

static bool fits_memory(size_t count, size_t size) {
    return count <= PTRDIFF_MAX / 4 / tt_max(1, size);
}

tutti_status tutti_job_broadcast(tutti_job *job, void *bytes, size_t size) {
    TT_REQUIRE(bytes || size == 0);
    TT_TRY(arrive(job));
    TT_TRY(tt_comm_compare_calls(job->comm, "to broadcast %zu bytes", size));
    return size ? tt_comm_broadcast(job->comm, TT_FOR_ARRAYS, bytes, size) : TUTTI_OK;
}

tutti_status tutti_job_all_reduce(tutti_job *job, void *values, size_t count, tutti_type type,
                                  tutti_reduction reduction) {
    static const char *const types[] = {"float32", "float64", "int32", "int64"};
    static const char *const reductions[] = {"mean", "sum", "minimum", "maximum", "product"};
    TT_REQUIRE((values || count == 0) && fits_memory(count, sizeof(double)));
    TT_REQUIRE((unsigned)type < TT_COUNT(types) && (unsigned)reduction < TT_COUNT(reductions));
    if (reduction == TUTTI_MEAN && tt_type_is_whole(type))
        return TT_FAIL(TUTTI_ERR_USAGE, "integers have no mean; add them up, or give real numbers");
    TT_TRY(arrive(job));
    TT_TRY(tt_comm_compare_calls(job->comm, "the %s of %zu %s", reductions[reduction], count,
                                 types[type]));
    return tt_job_share_failure(
        job, tt_comm_all_reduce(job->comm, TT_FOR_ARRAYS, values, count, type, reduction));
}

static tutti_status gather(tutti_job *job, const void *rows, size_t size) {
    TT_TRY(TT_RESERVE(&job->collected, size + 1));
    if (size) memmove(job->collected.items, rows, size);
    job->collected.count = size;
    return tt_comm_concatenate(job->comm, TT_FOR_ARRAYS, &job->collected);
}

tutti_status tutti_job_gather(tutti_job *job, const void *rows, size_t n_rows, size_t row_size,
                              const void **all, size_t *n_all) {
    TT_REQUIRE((rows || n_rows == 0) && row_size > 0 && fits_memory(n_rows, row_size));
    TT_REQUIRE(all && n_all);
    TT_TRY(arrive(job));
    TT_TRY(tt_comm_compare_calls(job->comm, "to gather rows of %zu bytes", row_size));
    TT_TRY(tt_job_share_failure(job, gather(job, rows, n_rows * row_size)));
    *all = job->collected.items;
    *n_all = job->collected.count / row_size;
    return TUTTI_OK;
}

/* The rows may be the result of the last call, so this one's goes into new memory. */
tutti_status tutti_job_scatter(tutti_job *job, const void *rows, size_t n_rows, size_t row_size,
                               const void **mine, size_t *n_mine) {
    TT_REQUIRE(row_size > 0 && mine && n_mine);
    TT_TRY(arrive(job));
    if (tt_job_leads(job)) TT_REQUIRE((rows || n_rows == 0) && fits_memory(n_rows, row_size));
    TT_TRY(tt_comm_compare_calls(job->comm, "to scatter rows of %zu bytes", row_size));
    tt_buffer share = {0};
    tutti_status status =
        tt_comm_scatter(job->comm, TT_FOR_ARRAYS, rows, n_rows, row_size, &share, n_mine);
    free(job->collected.items);
    job->collected = share;
    *mine = share.items;
    return tt_job_share_failure(job, status);
}

tutti_status tutti_shared_open(tutti_job *job, const void *bytes, size_t size,
                               tutti_shared *shared) {
    TT_REQUIRE(shared);
    *shared = (tutti_shared){0};
    TT_TRY(arrive(job));
    TT_TRY(tt_comm_compare_calls(job->comm, "to share memory"));
    return tt_job_share_failure(job, tt_shared_open(job->comm, bytes, size, shared));
}

void tutti_shared_close(tutti_shared *shared) {
    if (shared) tt_shared_close(shared);
}

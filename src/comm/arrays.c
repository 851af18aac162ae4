#include "comm/arrays.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VALUES_AT_ONCE = 64 * 1024 };

static size_t count_workers(const tt_comm *comm) {
    return (size_t)tt_comm_info(comm)->workers;
}

double tt_reduction_start(tutti_reduction reduction) {
    if (reduction == TUTTI_MIN) return INFINITY;
    if (reduction == TUTTI_MAX) return -INFINITY;
    return reduction == TUTTI_PRODUCT ? 1 : 0;
}

double tt_reduce(tutti_reduction reduction, double so_far, double next) {
    if (reduction == TUTTI_MIN) return next < so_far || isnan(next) ? next : so_far;
    if (reduction == TUTTI_MAX) return next > so_far || isnan(next) ? next : so_far;
    return reduction == TUTTI_PRODUCT ? so_far * next : so_far + next;
}

/* An overflow wraps round. */
static int64_t reduce_whole(tutti_reduction reduction, int64_t so_far, int64_t next) {
    if (reduction == TUTTI_MIN) return next < so_far ? next : so_far;
    if (reduction == TUTTI_MAX) return next > so_far ? next : so_far;
    uint64_t a = (uint64_t)so_far, b = (uint64_t)next;
    return (int64_t)(reduction == TUTTI_PRODUCT ? a * b : a + b);
}

typedef struct call_text {
    char text[96];
} call_text;

tutti_status tt_comm_compare_calls(tt_comm *comm, const char *format, ...) {
    call_text mine = {{0}}, *all = calloc(count_workers(comm), sizeof *all);
    if (!all) return TT_NO_MEMORY();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mine.text, sizeof mine.text, format, arguments);
    va_end(arguments);
    tutti_status status = tt_comm_gather(comm, TT_FOR_ARRAYS, &mine, sizeof mine, all);
    for (size_t i = 1; i < count_workers(comm) && status == TUTTI_OK; i++)
        if (strcmp(all[0].text, all[i].text) != 0)
            status = TT_FAIL(TUTTI_ERR_WORKERS,
                             "the workers disagree: worker 0 wants %s, but worker %zu wants %s",
                             all[0].text, i, all[i].text);
    free(all);
    return status;
}

static void fold(void *into, const void *next, size_t count, tutti_type type, tutti_reduction how) {
    for (size_t i = 0; i < count; i++) {
        if (type == TUTTI_FLOAT32)
            ((float *)into)[i] = (float)tt_reduce(how, ((float *)into)[i], ((float *)next)[i]);
        else if (type == TUTTI_FLOAT64)
            ((double *)into)[i] = tt_reduce(how, ((double *)into)[i], ((double *)next)[i]);
        else if (type == TUTTI_INT32)
            ((int32_t *)into)[i] =
                (int32_t)reduce_whole(how, ((int32_t *)into)[i], ((int32_t *)next)[i]);
        else
            ((int64_t *)into)[i] = reduce_whole(how, ((int64_t *)into)[i], ((int64_t *)next)[i]);
    }
}

static tutti_status gather_and_fold(tt_comm *comm, tt_purpose purpose, char *values, size_t count,
                                    tutti_type type, tutti_reduction reduction) {
    size_t workers = count_workers(comm), size = tt_type_bytes(type);
    char *all = calloc(workers * tt_min(count, VALUES_AT_ONCE), size);
    tutti_status status = all ? TUTTI_OK : TT_NO_MEMORY();
    for (size_t first = 0; first < count && status == TUTTI_OK; first += VALUES_AT_ONCE) {
        size_t n = tt_min(VALUES_AT_ONCE, count - first);
        status = tt_comm_gather(comm, purpose, values + first * size, n * size, all);
        for (size_t worker = 1; worker < workers; worker++)
            fold(all, all + worker * n * size, n, type, reduction);
        if (status == TUTTI_OK) memcpy(values + first * size, all, n * size);
    }
    free(all);
    return status;
}

tutti_status tt_comm_all_reduce(tt_comm *comm, tt_purpose purpose, void *values, size_t count,
                                tutti_type type, tutti_reduction reduction) {
    if (count == 0) return TUTTI_OK;
    if (tt_type_is_whole(type) || (reduction != TUTTI_SUM && reduction != TUTTI_MEAN))
        return gather_and_fold(comm, purpose, values, count, type, reduction);
    tt_ticket ticket = 0;
    TT_TRY(tt_comm_start_sum(comm, purpose, values, count,
                             type == TUTTI_FLOAT32 ? TT_COMM_FLOAT : TT_COMM_DOUBLE, &ticket));
    TT_TRY(tt_comm_wait(comm, ticket));
    for (size_t i = 0; i < count && reduction == TUTTI_MEAN; i++) {
        if (type == TUTTI_FLOAT32)
            ((float *)values)[i] /= (float)count_workers(comm);
        else
            ((double *)values)[i] /= (double)count_workers(comm);
    }
    return TUTTI_OK;
}

/* Each worker's bytes are padded to the longest, and then moved together. */
static tutti_status concatenate(tt_comm *comm, tt_purpose purpose, tt_buffer *bytes,
                                size_t *sizes) {
    size_t workers = count_workers(comm), longest = 0;
    TT_TRY(tt_comm_gather(comm, purpose, &bytes->count, sizeof *sizes, sizes));
    for (size_t i = 0; i < workers; i++)
        longest = tt_max(longest, sizes[i]);
    if (longest == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(bytes, (workers + 1) * longest));
    char *all = bytes->items + longest;
    memset(bytes->items + bytes->count, 0, longest - bytes->count);
    TT_TRY(tt_comm_gather(comm, purpose, bytes->items, longest, all));
    bytes->count = 0;
    for (size_t i = 0; i < workers; bytes->count += sizes[i++])
        memmove(bytes->items + bytes->count, all + i * longest, sizes[i]);
    return TUTTI_OK;
}

tutti_status tt_comm_concatenate(tt_comm *comm, tt_purpose purpose, tt_buffer *bytes) {
    if (count_workers(comm) == 1) return TUTTI_OK;
    size_t *sizes = calloc(count_workers(comm), sizeof *sizes);
    tutti_status status = sizes ? concatenate(comm, purpose, bytes, sizes) : TT_NO_MEMORY();
    free(sizes);
    return status;
}

/* Each share is broadcast in turn. Those of other workers land behind this one's, and are dropped.
 */
tutti_status tt_comm_scatter(tt_comm *comm, tt_purpose purpose, const void *rows, size_t n_rows,
                             size_t row_size, tt_buffer *mine, size_t *n_mine) {
    size_t workers = count_workers(comm), rank = (size_t)tt_comm_info(comm)->rank;
    TT_TRY(tt_comm_broadcast(comm, purpose, &n_rows, sizeof n_rows));
    size_t room = tt_divide_up(n_rows, workers) * row_size;
    TT_TRY(TT_RESERVE(mine, 2 * room + 1));
    for (size_t worker = 0; worker < workers; worker++) {
        tt_range share = tt_share(n_rows, worker, workers);
        size_t size = (share.end - share.begin) * row_size;
        char *place = mine->items + (worker == rank ? 0 : room);
        if (worker == rank) *n_mine = share.end - share.begin;
        if (rank == 0 && size) memmove(place, (const char *)rows + share.begin * row_size, size);
        if (worker > 0 && size) TT_TRY(tt_comm_broadcast(comm, purpose, place, size));
    }
    return TUTTI_OK;
}

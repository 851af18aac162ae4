/* Growing arrays, and arithmetic on sizes. */
#ifndef TUTTI_BASE_ARRAY_H
#define TUTTI_BASE_ARRAY_H

#include <stdlib.h>

#include "base/error.h"

#define TT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed array is empty. Release it with free(array.items). */
#define TT_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* A capacity with this bit is that of lent memory. The array leaves it when it outgrows it. */
#define TT_LENT (SIZE_MAX / 2 + 1)
/* Empties an array whose memory may be lent. */
#define TT_RELEASE_ARRAY(array)                                                                    \
    (free((array)->capacity & TT_LENT ? NULL : (array)->items),                                    \
     *(array) = (__typeof__(*(array))){0})

/* Both give a status, and take a pointer to the array. */
#define TT_RESERVE(array, needed)                                                                  \
    tt_array_reserve(&(array)->items, &(array)->capacity, needed,                                  \
                     sizeof(__typeof__(*(array)->items)))
#define TT_PUSH(array, ...)                                                                        \
    (TT_RESERVE(array, (array)->count + 1) != TUTTI_OK                                             \
         ? TUTTI_ERR_MEMORY                                                                        \
         : ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, TUTTI_OK))

typedef TT_ARRAY(char) tt_buffer;

TT_MUST_USE tutti_status tt_array_reserve(void *items_address, size_t *capacity, size_t needed,
                                          size_t item_size);

static inline size_t tt_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t tt_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t tt_divide_up(size_t n, size_t unit) {
    return (n + unit - 1) / unit;
}

static inline size_t tt_round_up(size_t n, size_t unit) {
    return tt_divide_up(n, unit) * unit;
}

typedef struct tt_range {
    size_t begin, end;
} tt_range;

/* Part `index` of `n` items cut into `parts` contiguous parts that differ by at most one. */
static inline tt_range tt_share(size_t n, size_t index, size_t parts) {
    return (tt_range){n * index / parts, n * (index + 1) / parts};
}

#endif

/* Passes over one row, for the kernels that normalise rows. */
#ifndef TUTTI_BACKEND_CPU_ROWS_H
#define TUTTI_BACKEND_CPU_ROWS_H

#include "backend/cpu/kernels/set.h"

INLINE float row_sum(const float *values, size_t count) {
    vec sums = splat(0);
    for (size_t i = 0; i < count; i += LANES)
        sums += load_some(values + i, count - i, splat(0));
    return lane_sum(sums);
}

INLINE float row_max(const float *values, size_t count) {
    vec even = splat(values[0]), odd = even; /* two chains hide the latency of one */
    size_t i = 0;
    for (; i + LANES < count; i += 2 * LANES) {
        even = at_least(even, load(values + i));
        odd = at_least(odd, load_some(values + i + LANES, count - i - LANES, odd));
    }
    if (i < count) even = at_least(even, load_some(values + i, count - i, even));
    return lane_max(at_least(even, odd));
}

/* to = factor from */
INLINE void scale_row(float *to, const float *from, size_t count, float factor) {
    for (size_t i = 0; i < count; i += LANES)
        store_some(to + i, count - i, load_some(from + i, count - i, splat(0)) * factor);
}

#endif

/* Sums over samples in the tree of base/slices.h, for kernels. */
#ifndef TUTTI_BACKEND_CUDA_SLICES_CUH
#define TUTTI_BACKEND_CUDA_SLICES_CUH

#include "backend/cuda/tables.cuh"

namespace tt {

/* A tt_cuts on the device. Without `starts` there is one slice, of `unit` rows. */
struct slices {
    size_t count, unit;
    const uint32_t *starts;
};

inline slices uncut(size_t n_rows) {
    return {1, n_rows, nullptr};
}

inline slices slices_of(gpu &g, const tt_frame &frame, tt_operand operand) {
    tt_cuts cuts = tt_cuts_of(&frame, operand);
    if (!frame.axes[operand.axis].cuts) return uncut(cuts.unit);
    return {cuts.count, cuts.unit, table(g, role::cuts, operand.axis, cuts.starts, cuts.count + 1)};
}

/* As tt_slices_sum, for whatever `sum_in_order(begin, end)` gives. */
template <class Sum, class Adder> __device__ Sum over_slices(slices s, Adder sum_in_order) {
    Sum subtrees[TT_MOST_SLICE_LEVELS + 1], sum = {};
    unsigned top = 0;
    for (size_t slice = 0; slice < s.count; slice++) {
        if (slice > 0) subtrees[top++] = sum;
        sum = sum_in_order(s.starts ? s.starts[slice] * s.unit : 0,
                           s.starts ? s.starts[slice + 1] * s.unit : s.unit);
        for (size_t bits = slice; bits & 1; bits >>= 1)
            sum += subtrees[--top];
    }
    return sum;
}

} // namespace tt

#endif

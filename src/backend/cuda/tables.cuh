/* The frame's tables on the device. Each keeps its address from step to step, so that graphs stay
 * valid, and is uploaded when an instruction needs it and it has changed. */
#ifndef TUTTI_BACKEND_CUDA_TABLES_CUH
#define TUTTI_BACKEND_CUDA_TABLES_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

void open_tables(gpu &g);
void close_tables(gpu &g);
/* Between runs: drops all tables if programs that are gone have left too many. */
void trim_tables(gpu &g);

enum class role { starts, places, keys, cuts, origins, column_map, longest_first, lattices };

/* `owner` tells tables of one role apart. Within one run, the same two must mean the same values,
 * since all uploads come before its work. */
const void *table_bytes(gpu &g, role r, uintptr_t owner, const void *values, size_t bytes);

template <class T> const T *table(gpu &g, role r, uintptr_t owner, const T *values, size_t count) {
    return static_cast<const T *>(table_bytes(g, r, owner, values, count * sizeof(T)));
}

inline const uint32_t *starts_of(gpu &g, const tt_frame &frame, tt_axis axis) {
    return table(g, role::starts, axis, frame.axes[axis].starts, frame.n_sequences + 1);
}

inline size_t longest_along(const tt_frame &frame, tt_axis axis) {
    size_t longest = 0;
    for (size_t i = 0; i < frame.n_sequences; i++)
        longest = tt_max(longest, frame.axes[axis].starts[i + 1] - frame.axes[axis].starts[i]);
    return longest;
}

inline const tt_place *places_of(gpu &g, const tt_frame &frame, tt_axis axis) {
    return table(g, role::places, axis, frame.axes[axis].places, frame.axes[axis].count);
}

inline const uint64_t *keys_of(gpu &g, const tt_frame &frame, tt_axis axis) {
    return table(g, role::keys, axis, frame.axes[axis].keys, frame.axes[axis].count);
}

inline const tt_origin *origins_of(gpu &g, const tt_frame &frame) {
    return table(g, role::origins, 0, frame.origins, frame.n_sequences);
}

} // namespace tt

#endif

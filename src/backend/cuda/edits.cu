/* The edit distance, with a block for each sequence. The cells of one diagonal of the table need
 * only the two diagonals before it, so its threads fill them at once. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/tables.cuh"

namespace tt {
namespace {

struct task {
    matrix out, found, wanted;
    const uint32_t *found_starts, *wanted_starts;
    float blank; /* negative for none */
    float *kept;
    uint32_t *diagonals; /* three for each sequence, which take turns */
};

/* The first warp copies the classes that count to `kept`, and gives their number. */
__device__ size_t keep_classes(const task &t, tt_range rows, float *kept) {
    size_t count = 0;
    for (size_t first = rows.begin; first < rows.end; first += WARP) {
        size_t row = first + threadIdx.x;
        float label = row < rows.end ? t.found(row, 0) : 0;
        bool counts = row < rows.end;
        if (counts && t.blank >= 0)
            counts = label != t.blank && (row == rows.begin || label != t.found(row - 1, 0));
        unsigned votes = __ballot_sync(ALL_LANES, counts);
        if (counts) kept[count + __popc(votes & ((1U << threadIdx.x) - 1))] = label;
        count += __popc(votes);
    }
    return count;
}

__global__ void count_edits(task t) {
    __shared__ size_t n_found;
    tt_range found = rows_of_sequence(t.found_starts, blockIdx.x);
    tt_range wanted = rows_of_sequence(t.wanted_starts, blockIdx.x);
    float *kept = t.kept + found.begin;
    if (threadIdx.x < WARP) {
        size_t count = keep_classes(t, found, kept);
        if (threadIdx.x == 0) n_found = count;
    }
    __syncthreads();

    /* Cell j of diagonal d is the distance from the first d - j found to the first j wanted. */
    size_t n_wanted = wanted.end - wanted.begin, width = n_wanted + 1;
    uint32_t *diagonals = t.diagonals + 3 * (wanted.begin + blockIdx.x);
    for (size_t d = 0; d <= n_found + n_wanted; d++) {
        uint32_t *own = diagonals + d % 3 * width;
        const uint32_t *last = diagonals + (d + 2) % 3 * width;
        const uint32_t *before_last = diagonals + (d + 1) % 3 * width;
        size_t first = d - smaller(d, n_found);
        for (size_t j = first + threadIdx.x; j <= smaller(d, n_wanted); j += blockDim.x) {
            if (j == 0 || j == d) {
                own[j] = static_cast<uint32_t>(d);
                continue;
            }
            bool differs = kept[d - j - 1] != t.wanted(wanted.begin + j - 1, 0);
            own[j] = smaller(smaller(last[j], last[j - 1]) + 1, before_last[j - 1] + differs);
        }
        __syncthreads();
    }
    if (threadIdx.x == 0)
        t.out(blockIdx.x, 0) =
            static_cast<float>(diagonals[(n_found + n_wanted) % 3 * width + n_wanted]);
}

} // namespace

void run_edit_distance(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    if (frame.n_sequences == 0) return;
    task t = {matrix_of(frame, instr.out),       matrix_of(frame, instr.a),
              matrix_of(frame, instr.b),         starts_of(g, frame, instr.a.axis),
              starts_of(g, frame, instr.b.axis), static_cast<float>(instr.blank)};
    t.kept = scratch<float>(g, t.found.rows);
    t.diagonals = scratch<uint32_t>(g, 3 * (t.wanted.rows + frame.n_sequences));
    launch(g, count_edits,
           {frame.n_sequences, whole_warps(longest_along(frame, instr.b.axis) + 1, BLOCK)}, t);
}

} // namespace tt

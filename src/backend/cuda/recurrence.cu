#include "backend/cuda/recurrence.cuh"

#include <stdlib.h>

#include "backend/cuda/blas.cuh"
#include "backend/cuda/tables.cuh"

namespace tt {
namespace {

constexpr size_t VECTOR = 4, LINE = 32; /* floats in a load, and in a line of the cache */
constexpr size_t LEAST_DEPTH_FOR_A_WARP = 256;
/* By estimate: from here on a faster product gains more than a second launch costs. */
constexpr size_t LEAST_SEQUENCES_FOR_BLAS = 96;

int longest_first(const void *a, const void *b) {
    const track *x = static_cast<const track *>(a), *y = static_cast<const track *>(b);
    if (x->length != y->length) return x->length > y->length ? -1 : 1;
    return x->sequence < y->sequence ? -1 : 1;
}

__global__ void copy_to_state(matrix state, matrix first, const track *tracks, const float *scale,
                              bool is_bf16) {
    element e = own_element(state);
    if (e.row >= state.rows) return;
    float value = first(tracks[e.row].sequence, e.col);
    state(e.row, e.col) = as_factor(scale ? *scale * value : value, is_bf16);
}

__global__ void copy_from_state(matrix to, matrix state, const track *tracks) {
    element e = own_element(state);
    if (e.row < state.rows) to(tracks[e.row].sequence, e.col) = state(e.row, e.col);
}

/* Two matrices, one below the other, with zeros around them. */
struct stacked {
    matrix first, second;

    __device__ float operator()(size_t row, size_t col) const {
        if (col >= first.cols || row >= first.rows + second.rows) return 0;
        return row < first.rows ? first(row, col) : second(row - first.rows, col);
    }
};

/* Without `cells`, the rows keep their order. */
__global__ void pack_rows(matrix to, stacked from, size_t cells, bool is_bf16) {
    element e = own_element(to);
    if (e.row >= to.rows) return;
    size_t row = cells ? e.row % UNIT * cells + e.row / UNIT : e.row;
    to(e.row, e.col) = as_factor(from(row, e.col), is_bf16);
}

/* A block turns a square over in shared memory, so that it both reads and writes along rows. */
__global__ void pack_columns(matrix to, stacked from, size_t squares_in_row, bool is_bf16) {
    __shared__ float square[WARP][WARP + 1];
    size_t row = blockIdx.x / squares_in_row * WARP, col = blockIdx.x % squares_in_row * WARP;
    unsigned lane = threadIdx.x % WARP;
    for (unsigned i = threadIdx.x / WARP; i < WARP; i += BLOCK_WARPS)
        square[i][lane] = as_factor(from(col + i, row + lane), is_bf16);
    __syncthreads();
    for (unsigned i = threadIdx.x / WARP; i < WARP; i += BLOCK_WARPS)
        if (row + i < to.rows && col + lane < to.cols) to(row + i, col + lane) = square[lane][i];
}

matrix room_for_weights(gpu &g, size_t n_results, size_t depth) {
    return scratch_matrix(g, tt_round_up(n_results, UNIT), tt_round_up(depth, VECTOR));
}

} // namespace

recurrence::recurrence(gpu &on, const tt_instr &instr, const tt_frame &frame)
    : g(on), n_sequences(frame.n_sequences), tracks(new track[n_sequences]),
      may_use_blas(frame.n_slices == 0), may_use_tf32(frame.bf16_factors || frame.tf32_factors) {
    const uint32_t *starts = frame.axes[instr.a.axis].starts;
    for (uint32_t i = 0; i < n_sequences; i++)
        tracks[i] = {i, starts[i], starts[i + 1] - starts[i]};
    qsort(tracks, n_sequences, sizeof *tracks, longest_first);
    n_steps = n_sequences ? static_cast<int32_t>(tracks[0].length) : 0;
    first_step = {table(g, role::longest_first, instr.a.axis, tracks, n_sequences), 0,
                  instr.cell.backwards, frame.bf16_factors};
}

recurrence::~recurrence() {
    delete[] tracks;
}

time_step recurrence::at(int32_t t) const {
    time_step step = first_step;
    step.t = t;
    return step;
}

size_t recurrence::n_running(int32_t t) const {
    size_t count = n_sequences;
    while (count > 0 && int64_t{tracks[count - 1].length} <= t)
        count--;
    return count;
}

/* They lie side by side, so that one call clears them. */
void recurrence::make_states(std::initializer_list<wanted_state> wanted) const {
    size_t stride = 0, col = 0;
    for (const wanted_state &w : wanted)
        stride += tt_round_up(w.cols, LINE);
    matrix all = scratch_matrix(g, tt_round_up(n_sequences, GROUP), stride);
    clear(g, all.data, all.rows * stride * sizeof(float));
    for (const wanted_state &w : wanted) {
        w.state = {all.data + col, n_sequences, w.cols, stride};
        col += tt_round_up(w.cols, LINE);
    }
}

void recurrence::load_state(matrix state, matrix first, bool is_factor, const float *scale) const {
    if (!first.data) return;
    launch(g, copy_to_state, threads_for(state), state, first, first_step.tracks, scale,
           is_factor && first_step.is_bf16);
}

void recurrence::store_state(matrix to, matrix state) const {
    if (to.data) launch(g, copy_from_state, threads_for(state), to, state, first_step.tracks);
}

matrix recurrence::pack(matrix first, matrix second) const {
    return pack_by_cell(0, first, second);
}

matrix recurrence::pack_by_cell(size_t cells, matrix first, matrix second) const {
    matrix to = room_for_weights(g, cells ? cells * UNIT : first.rows + second.rows, first.cols);
    launch(g, pack_rows, threads_for(to), to, {first, second}, cells, first_step.is_bf16);
    return to;
}

matrix recurrence::pack_transposed(matrix first, matrix second) const {
    matrix to = room_for_weights(g, first.cols, first.rows + second.rows);
    size_t squares_in_row = tt_divide_up(to.cols, WARP);
    launch(g, pack_columns, {tt_divide_up(to.rows, WARP) * squares_in_row}, to, {first, second},
           squares_in_row, first_step.is_bf16);
    return to;
}

/* TF32 holds any bf16 exactly. Whole groups of rows keep the number of plans small. */
bool recurrence::multiply_by_blas(matrix state, matrix weights, size_t running) {
    if (!may_use_blas || running < LEAST_SEQUENCES_FOR_BLAS) return false;
    if (blas_results.cols < weights.rows)
        blas_results = scratch_matrix(g, tt_round_up(n_sequences, GROUP), weights.rows);
    return tt::multiply(g, {tt_round_up(running, GROUP),
                            weights.rows,
                            weights.cols,
                            may_use_tf32 ? precision::tf32 : precision::fp32,
                            {state.data, state.stride},
                            {weights.data, weights.stride, true},
                            {blas_results.data, blas_results.stride}});
}

/* The depth alone decides how it is shared out, so a sequence's bits do not depend on the others.
 */
thin_product thin_product_of(matrix state, matrix weights, size_t n_running) {
    unsigned warps = 1;
    while (warps < BLOCK_WARPS && 2 * warps * LEAST_DEPTH_FOR_A_WARP <= weights.cols)
        warps *= 2;
    size_t n_groups = tt_divide_up(n_running, GROUP);
    return {state, weights, static_cast<unsigned>(n_groups),
            static_cast<unsigned>(n_groups * weights.rows / UNIT), warps};
}

} // namespace tt

/* Products with a sparse left factor. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/slices.cuh"

namespace tt {
namespace {

struct sparse {
    matrix x;

    __device__ size_t n_entries() const {
        return (x.cols + 1) / 2;
    }
    __device__ size_t index(size_t row, size_t entry) const {
        return static_cast<size_t>(x(row, entry));
    }
    __device__ float value(size_t row, size_t entry) const {
        return x.cols == 1 ? 1 : x(row, n_entries() + entry);
    }
};

/* A row for each index, or a column. */
struct index_table {
    matrix m;
    bool is_transposed;

    __device__ float &operator()(size_t index, size_t col) const {
        return is_transposed ? m(col, index) : m(index, col);
    }
    __host__ __device__ size_t n_indices() const {
        return is_transposed ? m.cols : m.rows;
    }
};

__global__ void lookup(matrix out, sparse x, index_table b) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    float sum = 0;
    for (size_t entry = 0; entry < x.n_entries(); entry++) {
        size_t index = x.index(e.row, entry);
        float factor = index == e.col ? 1 : 0;
        if (b.m.data) factor = index < b.n_indices() ? b(index, e.col) : NAN;
        sum += x.value(e.row, entry) * factor;
    }
    out(e.row, e.col) = sum;
}

constexpr unsigned PER_LANE = 8, WARP_COLS = PER_LANE * WARP;

struct lane_sums {
    float at[PER_LANE];

    __device__ void operator+=(const lane_sums &other) {
        for (unsigned i = 0; i < PER_LANE; i++)
            at[i] += other.at[i];
    }
};

/* The warp looks through the entries for uses of its index, 32 at a time, and adds them in order.
 */
__device__ lane_sums sum_uses(sparse x, size_t index, matrix b, size_t begin, size_t end) {
    lane_sums sums = {};
    size_t lane = threadIdx.x % WARP, n = x.n_entries();
    for (size_t first = begin * n; first < end * n; first += WARP) {
        size_t own = first + lane;
        bool is_use =
            own < end * n && (n == 1 ? x.index(own, 0) : x.index(own / n, own % n)) == index;
        for (unsigned uses = __ballot_sync(ALL_LANES, is_use); uses; uses &= uses - 1) {
            size_t use = first + __ffs(uses) - 1, row = use / n;
            float value = x.value(row, use % n);
#pragma unroll
            for (size_t i = 0; i < PER_LANE; i++)
                if (i * WARP + lane < b.cols) sums.at[i] += value * b(row, i * WARP + lane);
        }
    }
    return sums;
}

/* A warp has some columns of one index. */
__global__ void lookup_grad(index_table out, sparse x, matrix b, slices samples) {
    size_t warp = thread_index() / WARP;
    size_t index = warp % out.n_indices(), first_col = warp / out.n_indices() * WARP_COLS;
    if (first_col >= b.cols) return;
    lane_sums total = over_slices<lane_sums>(samples, [&](size_t begin, size_t end) {
        return sum_uses(x, index, b.from(0, first_col), begin, end);
    });
#pragma unroll
    for (size_t i = 0; i < PER_LANE; i++) {
        size_t col = first_col + i * WARP + threadIdx.x % WARP;
        if (col < b.cols) out(index, col) = total.at[i];
    }
}

} // namespace

void run_lookup(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    launch(g, lookup, threads_for(out), out, {matrix_of(frame, instr.a)},
           {matrix_of(frame, instr.b), instr.transpose_b});
}

void run_lookup_grad(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    index_table out = {matrix_of(frame, instr.out), instr.transpose_b};
    matrix b = matrix_of(frame, instr.b);
    launch(g, lookup_grad, threads_for(out.n_indices() * tt_divide_up(b.cols, WARP_COLS) * WARP),
           out, {matrix_of(frame, instr.a)}, b, slices_of(g, frame, instr.a));
}

} // namespace tt

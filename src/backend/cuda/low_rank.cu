/* PowerSGD's products with a few vectors, and their orthonormalisation. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/learning.cuh"
#include "backend/cuda/strips.cuh"

namespace tt {
namespace {

constexpr size_t AT_ONCE = 4; /* vectors in one pass over x, which at the usual rank is all */

/* A warp for each row. */
__global__ void find_u(matrix gradient, matrix x, matrix u, matrix v) {
    size_t row = thread_index() / WARP, lane = threadIdx.x % WARP;
    if (row >= x.rows) return;
    for (size_t first = 0; first < u.cols; first += AT_ONCE) {
        float sums[AT_ONCE] = {};
        for (size_t col = lane; col < x.cols; col += WARP) {
            float value = first == 0 ? x(row, col) += gradient(row, col) : x(row, col);
            for (size_t k = 0; k < AT_ONCE; k++)
                if (first + k < u.cols) sums[k] += value * v(first + k, col);
        }
        for (size_t k = 0; k < AT_ONCE; k++) {
            float sum = over_warp(sums[k], sum_of());
            if (lane == 0 && first + k < u.cols) u(row, first + k) = sum;
        }
    }
}

__global__ void find_v(matrix x, matrix u, matrix v) {
    strip s(x);
    for (size_t first = 0; first < u.cols; first += AT_ONCE) {
        float sums[AT_ONCE] = {};
        for (size_t row = s.first_row; row < s.end; row += STRIP_WARPS)
            for (size_t k = 0; k < AT_ONCE; k++)
                if (first + k < u.cols) sums[k] += u(row, first + k) * x(row, s.col);
        for (size_t k = 0; k < AT_ONCE; k++) {
            float sum = over_column(sums[k]);
            if (s.leads() && first + k < u.cols) v(first + k, s.col) = sum;
        }
    }
}

__global__ void expand(matrix gradient, matrix x, matrix u, matrix v, float share) {
    auto [row, col] = own_element(x);
    if (row >= x.rows) return;
    float sum = 0;
    for (size_t k = 0; k < u.cols; k++)
        sum += u(row, k) * v(k, col);
    gradient(row, col) = sum;
    x(row, col) -= share * sum;
}

/* Gram-Schmidt as in backend/orthonormal.c, in one block. Each thread keeps to its own rows. */

__device__ double dot(matrix m, size_t a, size_t b) {
    double sum = 0;
    for (size_t row = threadIdx.x; row < m.rows; row += blockDim.x)
        sum += static_cast<double>(m(row, a)) * m(row, b);
    return over_block(sum, sum_of());
}

template <class Value> __device__ void set_column(matrix m, size_t col, Value value) {
    for (size_t row = threadIdx.x; row < m.rows; row += blockDim.x)
        m(row, col) = static_cast<float>(value(row));
}

/* Returns the length of what is left. */
__device__ double remove_earlier_columns(matrix m, size_t col) {
    for (size_t i = 0; i < 2 * col; i++) {
        double overlap = dot(m, col, i % col);
        set_column(m, col, [=](size_t row) { return m(row, col) - overlap * m(row, i % col); });
    }
    return sqrt(dot(m, col, col));
}

__global__ void gram_schmidt(matrix m) {
    for (size_t col = 0; col < m.cols; col++) {
        double before = sqrt(dot(m, col, col)), length = remove_earlier_columns(m, col);
        if (isfinite(before) && length <= TT_LEAST_INDEPENDENT_SHARE * before) {
            set_column(m, col, [=](size_t row) { return tt_random_unit(col, row) - 0.5; });
            length = remove_earlier_columns(m, col);
        }
        set_column(m, col, [=](size_t row) { return m(row, col) / length; });
    }
}

} // namespace

void low_rank(gpu &g, const tt_low_rank *task) {
    matrix gradient = matrix_of(task->g), x = matrix_of(task->x);
    matrix u = matrix_of(task->u), v = matrix_of(task->v);
    switch (task->stage) {
    case TT_FIND_U: return launch(g, find_u, threads_for(x.rows * WARP), gradient, x, u, v);
    case TT_FIND_V: return launch(g, find_v, strips_of(x), x, u, v);
    case TT_EXPAND:
        return launch(g, expand, threads_for(x), gradient, x, u, v,
                      static_cast<float>(task->share));
    }
}

void orthonormalize(gpu &g, tt_view columns) {
    launch(g, gram_schmidt, {1}, matrix_of(columns));
}

} // namespace tt

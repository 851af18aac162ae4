/* Reductions over the threads of a warp or a block. All of them must call, and all get the result.
 * The order is fixed, so the bits are the same in every run. */
#ifndef TUTTI_BACKEND_CUDA_BLOCK_CUH
#define TUTTI_BACKEND_CUDA_BLOCK_CUH

#include "backend/cuda/matrix.cuh"

namespace tt {

constexpr unsigned ALL_LANES = 0xFFFFFFFF, MOST_WARPS = 32;

struct sum_of {
    template <class T> __device__ T operator()(T a, T b) const {
        return a + b;
    }
};

/* It passes over a NaN. */
struct largest_of {
    __device__ float operator()(float a, float b) const {
        return fmaxf(a, b);
    }
};

struct least_of {
    template <class T> __device__ T operator()(T a, T b) const {
        return smaller(a, b);
    }
};

/* Over each run of `lanes` threads, a power of two. */
template <class T, class Join> __device__ T over_warp(T value, Join join, unsigned lanes = WARP) {
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* The block is whole warps. */
template <class T, class Join> __device__ T over_block(T value, Join join) {
    __shared__ T of_warps[MOST_WARPS];
    value = over_warp(value, join);
    if (blockDim.x == WARP) return value;
    __syncthreads(); /* the call before may still be reading */
    if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warps[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
        value = join(value, of_warps[warp]);
    return value;
}

/* A block's size for so many threads. */
inline unsigned whole_warps(size_t threads, unsigned most) {
    return static_cast<unsigned>(tt_min(most, tt_round_up(tt_max(threads, 1), WARP)));
}

/* Its size goes by the columns alone, so a row's bits do not depend on the other rows. */
inline grid block_for_each_row(matrix m) {
    constexpr size_t COLS_PER_THREAD = 8;
    return {m.rows, whole_warps(m.cols / COLS_PER_THREAD, 2 * BLOCK)};
}

/* The block's sum of `term(i)` for all i below `count`. */
template <class Term> __device__ auto sum_along(size_t count, Term term) {
    decltype(term(0)) sum = 0;
#pragma unroll 4
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        sum += term(i);
    return over_block(sum, sum_of());
}

__device__ inline float largest_in_row(matrix m, size_t row) {
    float largest = -INFINITY;
#pragma unroll 4
    for (size_t col = threadIdx.x; col < m.cols; col += blockDim.x)
        largest = fmaxf(largest, m(row, col));
    return over_block(largest, largest_of());
}

} // namespace tt

#endif

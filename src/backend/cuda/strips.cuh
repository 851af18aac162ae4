/* Sums down the columns of a matrix, for the codecs. A block takes a strip of a warp's width, so
 * that its loads run along the rows, and its warps take the rows in turn. */
#ifndef TUTTI_BACKEND_CUDA_STRIPS_CUH
#define TUTTI_BACKEND_CUDA_STRIPS_CUH

#include "backend/cuda/matrix.cuh"

namespace tt {

constexpr unsigned STRIP_WARPS = 16;

inline grid strips_of(matrix m) {
    return {tt_divide_up(m.cols, WARP), STRIP_WARPS * WARP};
}

/* A thread's part: the rows first_row, first_row + STRIP_WARPS... before `end`, of one column.
 * Beyond the last column there are none. */
struct strip {
    size_t col, first_row, end;

    __device__ explicit strip(matrix m)
        : col(static_cast<size_t>(blockIdx.x) * WARP + threadIdx.x % WARP),
          first_row(threadIdx.x / WARP), end(col < m.cols ? m.rows : 0) {
    }

    __device__ bool leads() const {
        return first_row == 0 && end > 0;
    }
};

/* All threads of the block must call, and each gets the sum for its own column. */
template <class T> __device__ T over_column(T value) {
    __shared__ T of_warps[STRIP_WARPS][WARP];
    __syncthreads(); /* the call before may still be reading */
    of_warps[threadIdx.x / WARP][threadIdx.x % WARP] = value;
    __syncthreads();
    T sum = 0;
    for (unsigned warp = 0; warp < STRIP_WARPS; warp++)
        sum += of_warps[warp][threadIdx.x % WARP];
    return sum;
}

} // namespace tt

#endif

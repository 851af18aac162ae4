/* A block's product of 64 x 64, for what cuBLASLt cannot do. Each element is one chain of
 * multiply-adds, so it depends on no other row. */
#ifndef TUTTI_BACKEND_CUDA_TILE_CUH
#define TUTTI_BACKEND_CUDA_TILE_CUH

#include "backend/cuda/matrix.cuh"

namespace tt {

constexpr unsigned TILE = 64, PATCH = 4, PATCHES_IN_ROW = TILE / PATCH, TILE_DEPTH = 16;
static_assert(PATCHES_IN_ROW * PATCHES_IN_ROW == BLOCK);

/* A thread's square of the tile. Those of one row lie in neighbouring lanes. */
struct patch {
    float at[PATCH][PATCH];

    __device__ static unsigned row(unsigned i) {
        return threadIdx.x / PATCHES_IN_ROW * PATCH + i;
    }
    __device__ static unsigned col(unsigned j) {
        return threadIdx.x % PATCHES_IN_ROW * PATCH + j;
    }
    template <class Visit> __device__ static void for_each(Visit visit) {
#pragma unroll
        for (unsigned n = 0; n < PATCH * PATCH; n++)
            visit(n / PATCH, n % PATCH);
    }
    __device__ void operator+=(const patch &other) {
        for_each([&](unsigned i, unsigned j) { at[i][j] += other.at[i][j]; });
    }
    /* The tile lies at the top left of `to`. */
    __device__ void store(matrix to) const {
        for_each([&](unsigned i, unsigned j) {
            if (row(i) < to.rows && col(j) < to.cols) to(row(i), col(j)) = at[i][j];
        });
    }
};

/* A factor as lines that run along the depth: the left one's rows, or the right one's columns. */
struct lines {
    const float *data;
    size_t count, apart, depth, step;
};

__device__ inline lines rows_of(matrix m) {
    return {m.data, m.rows, m.stride, m.cols, 1};
}

__device__ inline lines columns_of(matrix m) {
    return {m.data, m.cols, 1, m.rows, m.stride};
}

/* Padded, against conflicts between banks. */
struct panel {
    float4 at[TILE_DEPTH][PATCHES_IN_ROW + 1];
};

/* Neighbouring lanes read neighbouring values, whichever way those lie. */
__device__ inline void fill_panel(panel &to, lines from, size_t first, bool is_bf16) {
#pragma unroll
    for (unsigned round = 0; round < TILE * TILE_DEPTH / BLOCK; round++) {
        unsigned n = round * BLOCK + threadIdx.x;
        unsigned line = from.step == 1 ? n / TILE_DEPTH : n % TILE;
        unsigned k = from.step == 1 ? n % TILE_DEPTH : n / TILE;
        bool exists = line < from.count && first + k < from.depth;
        float value = exists ? from.data[line * from.apart + (first + k) * from.step] : 0;
        reinterpret_cast<float *>(to.at[k])[line] = as_factor(value, is_bf16);
    }
}

/* sums += left right, for the first TILE lines of each. The whole block calls it. The factors may
 * lie in shared memory: it begins with a barrier, and they have been read when it returns. */
static __device__ inline void add_product(patch &sums, lines left, lines right,
                                          bool is_bf16 = false) {
    __shared__ panel of_left, of_right;
    for (size_t first = 0; first < left.depth; first += TILE_DEPTH) {
        __syncthreads();
        fill_panel(of_left, left, first, is_bf16);
        fill_panel(of_right, right, first, is_bf16);
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < TILE_DEPTH; k++) {
            float4 l = of_left.at[k][patch::row(0) / PATCH],
                   r = of_right.at[k][patch::col(0) / PATCH];
            const float x[PATCH] = {l.x, l.y, l.z, l.w}, y[PATCH] = {r.x, r.y, r.z, r.w};
            for (unsigned i = 0; i < PATCH; i++)
                for (unsigned j = 0; j < PATCH; j++)
                    sums.at[i][j] += x[i] * y[j];
        }
    }
}

} // namespace tt

#endif

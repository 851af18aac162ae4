/* Values as kernels take them. */
#ifndef TUTTI_BACKEND_CUDA_MATRIX_CUH
#define TUTTI_BACKEND_CUDA_MATRIX_CUH

#include <math.h>

#include "backend/cuda/queue.cuh"

namespace tt {

/* A tt_view of floats. One that is missing has no data. */
struct matrix {
    float *data;
    size_t rows, cols, stride;

    __device__ float &operator()(size_t row, size_t col) const {
        return data[row * stride + col];
    }
    /* What lies right of and below a place. */
    __device__ matrix from(size_t row, size_t col) const {
        return {data + row * stride + col, rows - row, cols - col, stride};
    }
    /* These two are for optional operands. */
    __device__ float or_zero(size_t row, size_t col) const {
        return data ? (*this)(row, col) : 0;
    }
    __device__ void set_if_wanted(size_t row, size_t col, float value) const {
        if (data) (*this)(row, col) = value;
    }
};

inline matrix matrix_of(tt_view view) {
    return {static_cast<float *>(view.data), view.rows, view.cols, view.stride};
}

inline matrix matrix_of(const tt_frame &frame, tt_operand operand) {
    return matrix_of(tt_resolve(&frame, operand));
}

inline matrix scratch_matrix(gpu &g, size_t rows, size_t cols) {
    return {scratch<float>(g, rows * cols), rows, cols, cols};
}

__device__ inline tt_range rows_of_sequence(const uint32_t *starts, size_t sequence) {
    return {starts[sequence], starts[sequence + 1]};
}

/* In the whole grid. */
__device__ inline size_t thread_index() {
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

struct element {
    size_t row, col;
};

/* A kernel that is launched on threads_for(m) has the element own_element(m), unless that lies
 * below the last row. */
inline grid threads_for(matrix m) {
    return threads_for(m.rows * m.cols);
}

__device__ inline element own_element(matrix m) {
    return {thread_index() / m.cols, thread_index() % m.cols};
}

template <class T> __host__ __device__ constexpr T smaller(T a, T b) {
    return b < a ? b : a;
}

template <class T> __host__ __device__ constexpr T larger(T a, T b) {
    return a < b ? b : a;
}

/* The nearest; ties go to even. */
__device__ inline uint16_t to_bf16(float value) {
    uint32_t word = __float_as_uint(value);
    return value != value ? 0x7FC0
                          : static_cast<uint16_t>((word + 0x7FFF + (word >> 16 & 1)) >> 16);
}

__device__ inline float from_bf16(uint16_t half) {
    return __uint_as_float(static_cast<uint32_t>(half) << 16);
}

/* A value as a product takes it. */
__device__ inline float as_factor(float value, bool is_bf16) {
    return is_bf16 ? from_bf16(to_bf16(value)) : value;
}

__device__ inline float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

} // namespace tt

#endif

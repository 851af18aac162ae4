/* Products through cuBLASLt, in the terms of row-major matrices. */
#ifndef TUTTI_BACKEND_CUDA_BLAS_CUH
#define TUTTI_BACKEND_CUDA_BLAS_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

void open_blas(gpu &g);
void close_blas(gpu &g);
/* Between runs: drops all plans if minibatches of many sizes have left too many. */
void trim_plans(gpu &g);

enum class precision { fp32, tf32, bf16 };

constexpr size_t VECTOR_BYTES = 16; /* the fastest kernels need rows to start at such multiples */

struct blas_matrix {
    const void *data;
    size_t stride; /* in elements; at least a row's */
    bool is_transposed;
};

/* out = a b + addend + bias, of m x n, from factors of depth k; none of the three is 0. With bf16
 * the factors are stored as such. All else is floats. */
struct blas_product {
    size_t m, n, k;
    precision factors;
    blas_matrix a, b, out;
    blas_matrix addend; /* optional */
    const float *bias;  /* optional: one row, at a multiple of VECTOR_BYTES */
};

/* False if cuBLASLt has no algorithm for it. Which it has differs by GPU and release. */
TT_MUST_USE bool multiply(gpu &g, const blas_product &product);

} // namespace tt

#endif

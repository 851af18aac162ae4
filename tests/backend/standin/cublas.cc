/* D = alpha op(A) op(B) + beta C + bias, column-major, as cuBLASLt's documentation defines it. */
#include <array>
#include <vector>

#include "cublasLt.h"
#include "machine.h"

struct cublasLtContext {
    int device;
};

struct cublasLtMatmulDescOpaque_t {
    cublasComputeType_t compute;
    int32_t transposes[2] = {CUBLAS_OP_N, CUBLAS_OP_N};
    uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    const float *bias = nullptr;
};

struct cublasLtMatrixLayoutOpaque_t {
    cudaDataType_t type;
    uint64_t rows, cols, leading;
};

struct cublasLtMatmulPreferenceOpaque_t {
    cublasLtMatmulAlgo_t allowed = {0, 0, {256, 256, 256, 256}};
};

using namespace standin;

namespace {

enum { A, B, C, D };
using layout = cublasLtMatrixLayoutOpaque_t;

struct problem {
    cublasLtMatmulDescOpaque_t operation;
    std::array<layout, 4> layouts;

    uint64_t rows(int of) const {
        return operation.transposes[of] ? layouts[of].cols : layouts[of].rows;
    }
    uint64_t cols(int of) const {
        return operation.transposes[of] ? layouts[of].rows : layouts[of].cols;
    }
};

size_t size_of(cudaDataType_t type) {
    return type == CUDA_R_16BF ? 2 : 4;
}

/* Also checks that it is one. */
uint64_t fingerprint(const problem &p) {
    const auto &[a, b, c, d] = p.layouts;
    STANDIN_REQUIRE(p.cols(A) == p.rows(B) && p.rows(A) == d.rows && p.cols(B) == d.cols &&
                        c.rows == d.rows && c.cols == d.cols,
                    "a product's shapes do not fit");
    STANDIN_REQUIRE(a.type == b.type && c.type == CUDA_R_32F && d.type == CUDA_R_32F &&
                        (a.type == CUDA_R_32F || p.operation.compute == CUBLAS_COMPUTE_32F),
                    "a product's types are not in cuBLASLt's table");
    uint64_t print = p.operation.compute + 256 * p.operation.epilogue;
    for (uint64_t transpose : p.operation.transposes)
        print = print * 3 + transpose;
    for (const layout &l : p.layouts)
        for (uint64_t part : {static_cast<uint64_t>(l.type), l.rows, l.cols, l.leading})
            print = print * 1000003 + part;
    return print;
}

void require_matrix(const void *data, const layout &l, uint32_t alignment) {
    size_t size = size_of(l.type);
    require_device_memory(data, ((l.cols - 1) * l.leading + l.rows) * size, "a product's matrix");
    STANDIN_REQUIRE((reinterpret_cast<uintptr_t>(data) | l.leading * size) % alignment == 0,
                    "a matrix is less aligned than the heuristic was told");
}

/* TF32 keeps ten bits of the fraction, and a tensor core may simply drop the others. */
float factor_at(const problem &p, int of, const void *data, size_t row, size_t col) {
    size_t leading = p.layouts[of].leading;
    size_t at = p.operation.transposes[of] ? row * leading + col : col * leading + row;
    if (p.layouts[of].type == CUDA_R_16BF)
        return __uint_as_float(static_cast<uint32_t>(static_cast<const uint16_t *>(data)[at])
                               << 16);
    float value = static_cast<const float *>(data)[at];
    if (p.operation.compute == CUBLAS_COMPUTE_32F || !std::isfinite(value)) return value;
    return __uint_as_float(__float_as_uint(value) & ~0x1FFFU);
}

/* It adds in floats, in an order that depends on the shape, as the choice of an algorithm does. */
void compute(const problem &p, float alpha, const void *a, const void *b, float beta,
             const float *c, float *d) {
    size_t m = p.rows(A), n = p.cols(B), depth = p.cols(A);
    std::vector<float> left(m * depth);
    for (size_t k = 0; k < depth; k++)
        for (size_t i = 0; i < m; i++)
            left[k * m + i] = factor_at(p, A, a, i, k);
    for (size_t j = 0; j < n; j++) {
        std::vector<float> sums(m);
        for (size_t term = 0; term < depth; term++) {
            size_t k = (term + m + n) % depth;
            float right = factor_at(p, B, b, k, j);
            for (size_t i = 0; i < m; i++)
                sums[i] += left[k * m + i] * right;
        }
        for (size_t i = 0; i < m; i++) {
            float value = alpha * sums[i];
            if (beta != 0) value += beta * c[j * p.layouts[C].leading + i];
            if (p.operation.epilogue == CUBLASLT_EPILOGUE_BIAS) value += p.operation.bias[i];
            d[j * p.layouts[D].leading + i] = value;
        }
    }
}

template <class T> cublasStatus_t take(T &field, const void *value, size_t size) {
    STANDIN_REQUIRE(size == sizeof(T), "an attribute of %zu bytes is given %zu", sizeof(T), size);
    memcpy(&field, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

template <class T> cublasStatus_t create(T **made, T value) {
    *made = new T(value);
    return CUBLAS_STATUS_SUCCESS;
}

template <class T> cublasStatus_t destroy(T *made) {
    delete made;
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

const char *cublasLtGetStatusString(cublasStatus_t) {
    return "the function failed to launch on the GPU";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    forbid_in_capture("cublasLtCreate");
    return create(handle, {current_device()});
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    return destroy(handle);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute, cudaDataType_t scale) {
    STANDIN_REQUIRE(scale == CUDA_R_32F, "the scale type does not suit the compute type");
    return create(operation, {compute});
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t what,
                                              const void *value, size_t size) {
    if (what == CUBLASLT_MATMUL_DESC_EPILOGUE) return take(operation->epilogue, value, size);
    if (what == CUBLASLT_MATMUL_DESC_BIAS_POINTER) return take(operation->bias, value, size);
    return take(operation->transposes[what - CUBLASLT_MATMUL_DESC_TRANSA], value, size);
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
    return destroy(operation);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType_t type,
                                          uint64_t rows, uint64_t cols, int64_t leading) {
    STANDIN_REQUIRE(rows > 0 && cols > 0 && leading >= static_cast<int64_t>(rows),
                    "a matrix is empty, or its leading dimension is too small");
    return create(made, {type, rows, cols, static_cast<uint64_t>(leading)});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t made) {
    return destroy(made);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *wishes) {
    return create(wishes, {});
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t wishes,
                                                    cublasLtMatmulPreferenceAttributes_t what,
                                                    const void *value, size_t size) {
    if (what == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
        return take(wishes->allowed.workspace_bytes, value, size);
    return take(wishes->allowed.alignments[what - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES],
                value, size);
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t wishes) {
    return destroy(wishes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int n_wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *n_found) {
    STANDIN_REQUIRE(n_wanted > 0, "no algorithm is asked for");
    /* The real one has gaps too, wherever they may be. */
    bool has_epilogue = operation->epilogue != CUBLASLT_EPILOGUE_DEFAULT;
    *n_found = 0;
    if (d->cols == 1 && has_epilogue) return CUBLAS_STATUS_SUCCESS;
    if (d->rows == 1) return CUBLAS_STATUS_NOT_SUPPORTED;
    results[0] = {wishes->allowed, CUBLAS_STATUS_SUCCESS};
    results[0].algo.problem = fingerprint({*operation, {*a, *b, *c, *d}});
    *n_found = 1;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
    locked here;
    problem p = {*operation, {*a_layout, *b_layout, *c_layout, *d_layout}};
    STANDIN_REQUIRE(handle->device == current_device(), "cuBLASLt was started on another GPU");
    STANDIN_REQUIRE(algorithm->problem == fingerprint(p), "an algorithm is another product's");
    STANDIN_REQUIRE(workspace_bytes >= algorithm->workspace_bytes &&
                        reinterpret_cast<uintptr_t>(workspace) % 256 == 0,
                    "the workspace is too small or misaligned");
    require_device_memory(workspace, workspace_bytes, "the workspace");
    const void *matrices[] = {a, b, c, d};
    for (int i = A; i <= D; i++)
        require_matrix(matrices[i], p.layouts[i], algorithm->alignments[i]);
    STANDIN_REQUIRE(d != a && d != b && (d != c || c_layout->leading == d_layout->leading),
                    "a product overwrites what it reads");
    if (operation->epilogue == CUBLASLT_EPILOGUE_BIAS)
        require_matrix(operation->bias, {CUDA_R_32F, d_layout->rows, 1, 0},
                       algorithm->alignments[D]);
    float scale = *static_cast<const float *>(alpha), share = *static_cast<const float *>(beta);
    cudaError_t result = submit_launch(stream, [=] {
        tutti_standin_counts.products++;
        compute(p, scale, a, b, share, static_cast<const float *>(c), static_cast<float *>(d));
        return true;
    });
    return result ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

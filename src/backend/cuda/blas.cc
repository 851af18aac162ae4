/* cuBLASLt is column-major, and a row-major matrix is its transpose there. So it is asked for
 * D = out' = b' a': its A is our b, its B our a, and its bias, a column, our row. */
#include "backend/cuda/blas.cuh"

#include <array>
#include <cublasLt.h>
#include <map>

#include "backend/cuda/queue.cuh"

namespace tt {
namespace {

constexpr size_t MOST_PLANS = 8192;
/* NVIDIA's advice. */
constexpr size_t WORKSPACE_BYTES = 4 << 20, WORKSPACE_BYTES_FROM_HOPPER = 32 << 20;
constexpr int HOPPER = 90;

enum { A, B, C, D, N_MATRICES };

/* All that cuBLASLt needs for a product but the addresses. */
struct plan {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[N_MATRICES];
    cublasLtMatmulAlgo_t algorithm;
    bool has_algorithm;
};

using plan_key = std::array<size_t, 8 + 2 * N_MATRICES>;

} // namespace

struct blas_state {
    cublasLtHandle_t handle;
    void *workspace;
    size_t workspace_bytes;
    std::map<plan_key, plan> plans;
};

namespace {

bool check_blas(gpu &g, cublasStatus_t result, const char *purpose) {
    if (result == CUBLAS_STATUS_SUCCESS) return true;
    fail(g, result == CUBLAS_STATUS_ALLOC_FAILED ? TUTTI_ERR_MEMORY : TUTTI_ERR_SYSTEM,
         "cuBLASLt cannot %s: %s", purpose, cublasLtGetStatusString(result));
    return false;
}

/* A matrix as cuBLASLt sees it, before any transposition. */
struct operand {
    const void *data;
    cudaDataType_t type;
    size_t rows, cols, leading;
    uint32_t alignment; /* in bytes, of every column */
};

/* Of one that is `rows` x `cols` for us, once transposed. */
operand operand_of(blas_matrix x, size_t rows, size_t cols, bool is_bf16) {
    size_t bits = reinterpret_cast<uintptr_t>(x.data) | x.stride * (is_bf16 ? 2 : sizeof(float));
    bits |= VECTOR_BYTES;
    return {x.data,
            is_bf16 ? CUDA_R_16BF : CUDA_R_32F,
            x.is_transposed ? rows : cols,
            x.is_transposed ? cols : rows,
            x.stride,
            static_cast<uint32_t>(bits & -bits)};
}

using operands = std::array<operand, N_MATRICES>;

operands operands_of(const blas_product &p) {
    bool is_bf16 = p.factors == precision::bf16;
    return {operand_of(p.b, p.k, p.n, is_bf16), operand_of(p.a, p.m, p.k, is_bf16),
            operand_of(p.addend.data ? p.addend : p.out, p.m, p.n, false),
            operand_of(p.out, p.m, p.n, false)};
}

template <class T>
void set(gpu &g, cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t what, T value) {
    check_blas(g, cublasLtMatmulDescSetAttribute(operation, what, &value, sizeof value),
               "describe a product");
}

template <class T>
void set(gpu &g, cublasLtMatmulPreference_t wishes, cublasLtMatmulPreferenceAttributes_t what,
         T value) {
    check_blas(g, cublasLtMatmulPreferenceSetAttribute(wishes, what, &value, sizeof value),
               "describe a product");
}

void describe(gpu &g, const blas_product &p, const operands &x, plan &made) {
    auto compute = p.factors == precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    if (!check_blas(g, cublasLtMatmulDescCreate(&made.operation, compute, CUDA_R_32F),
                    "describe a product"))
        return;
    set<int32_t>(g, made.operation, CUBLASLT_MATMUL_DESC_TRANSA,
                 p.b.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set<int32_t>(g, made.operation, CUBLASLT_MATMUL_DESC_TRANSB,
                 p.a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (p.bias) {
        set<uint32_t>(g, made.operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
        set(g, made.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, p.bias);
    }
    for (size_t i = 0; i < N_MATRICES; i++)
        check_blas(g,
                   cublasLtMatrixLayoutCreate(&made.layouts[i], x[i].type, x[i].rows, x[i].cols,
                                              static_cast<int64_t>(x[i].leading)),
                   "describe a matrix");
}

void choose_algorithm(gpu &g, const operands &x, plan &made) {
    constexpr cublasLtMatmulPreferenceAttributes_t alignments[N_MATRICES] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    cublasLtMatmulPreference_t wishes = nullptr;
    if (!check_blas(g, cublasLtMatmulPreferenceCreate(&wishes), "describe a product")) return;
    set<uint64_t>(g, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, g.blas->workspace_bytes);
    for (size_t i = 0; i < N_MATRICES; i++)
        set<uint32_t>(g, wishes, alignments[i], x[i].alignment);
    cublasLtMatmulHeuristicResult_t best = {};
    int n_found = 0;
    cublasStatus_t result = cublasLtMatmulAlgoGetHeuristic(
        g.blas->handle, made.operation, made.layouts[A], made.layouts[B], made.layouts[C],
        made.layouts[D], wishes, 1, &best, &n_found);
    check_blas(g, cublasLtMatmulPreferenceDestroy(wishes), "free a description");
    made.has_algorithm = result != CUBLAS_STATUS_NOT_SUPPORTED &&
                         check_blas(g, result, "plan a product") && n_found > 0 &&
                         best.state == CUBLAS_STATUS_SUCCESS;
    made.algorithm = best.algo;
}

const plan *plan_for(gpu &g, const blas_product &p, const operands &x) {
    plan_key key = {p.m,
                    p.n,
                    p.k,
                    static_cast<size_t>(p.factors),
                    p.a.is_transposed,
                    p.b.is_transposed,
                    p.bias != nullptr,
                    p.addend.data != nullptr,
                    x[A].leading,
                    x[B].leading,
                    x[C].leading,
                    x[D].leading,
                    x[A].alignment,
                    x[B].alignment,
                    x[C].alignment,
                    x[D].alignment};
    auto [known, is_new] = g.blas->plans.try_emplace(key);
    if (is_new) describe(g, p, x, known->second);
    if (is_new && !has_failed(g)) choose_algorithm(g, x, known->second);
    return &known->second;
}

void drop_plans(gpu &g) {
    for (auto &known : g.blas->plans) {
        plan &p = known.second;
        if (p.operation) check_blas(g, cublasLtMatmulDescDestroy(p.operation), "free a plan");
        for (cublasLtMatrixLayout_t layout : p.layouts)
            if (layout) check_blas(g, cublasLtMatrixLayoutDestroy(layout), "free a plan");
    }
    g.blas->plans.clear();
}

} // namespace

bool multiply(gpu &g, const blas_product &product) {
    if (has_failed(g)) return false;
    operands x = operands_of(product);
    const plan *p = plan_for(g, product, x);
    if (!p->has_algorithm) return false;
    const void *a = x[A].data, *b = x[B].data, *c = x[C].data;
    void *d = const_cast<void *>(x[D].data);
    const float *bias = product.bias;
    float alpha = 1, beta = product.addend.data ? 1 : 0;
    enqueue(g, [=](gpu &on) {
        if (bias) set(on, p->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
        check_blas(on,
                   cublasLtMatmul(on.blas->handle, p->operation, &alpha, a, p->layouts[A], b,
                                  p->layouts[B], &beta, c, p->layouts[C], d, p->layouts[D],
                                  &p->algorithm, on.blas->workspace, on.blas->workspace_bytes,
                                  on.stream),
                   "multiply");
    });
    return true;
}

void trim_plans(gpu &g) {
    if (g.blas->plans.size() <= MOST_PLANS) return;
    forget_recordings(g);
    drop_plans(g);
}

void open_blas(gpu &g) {
    blas_state &b = *(g.blas = new blas_state());
    check_blas(g, cublasLtCreate(&b.handle), "start");
    b.workspace_bytes = g.capability >= HOPPER ? WORKSPACE_BYTES_FROM_HOPPER : WORKSPACE_BYTES;
    b.workspace = allocate(g, b.workspace_bytes, "cuBLASLt");
}

void close_blas(gpu &g) {
    if (!g.blas) return;
    drop_plans(g);
    check(g, cudaFree(g.blas->workspace), "free memory");
    if (g.blas->handle) check_blas(g, cublasLtDestroy(g.blas->handle), "end");
    delete g.blas;
}

} // namespace tt

/* TT_PRODUCT: its factors as cuBLASLt wants them, then its steps.
 *
 * A lone addition rides in the product. Any other chain is one pass after it: cuBLASLt's GELU is
 * an approximation, and its ReLU need not pass on the NaN by which divergence is noticed. */
#include "backend/cuda/blas.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/map.cuh"

namespace tt {
namespace {

constexpr size_t PADDING = 8; /* of a copy's sizes, so that tensor cores take it whole */

/* A factor's copy, with zeros around it. */
struct padded {
    matrix from;
    void *to;
    size_t rows, cols;
};

/* A thread writes four values. */
__global__ void copy_factors(padded first, padded second, bool to_halves) {
    size_t index = 4 * thread_index(), in_first = first.rows * first.cols;
    padded p = index < in_first ? first : second;
    if (index >= in_first) index -= in_first;
    if (index >= p.rows * p.cols) return;
    size_t row = index / p.cols, col = index % p.cols;
    float v[4];
    for (unsigned i = 0; i < 4; i++)
        v[i] = row < p.from.rows && col + i < p.from.cols ? p.from(row, col + i) : 0;
    if (to_halves)
        static_cast<uint2 *>(p.to)[index / 4] =
            make_uint2(to_bf16(v[0]) | static_cast<uint32_t>(to_bf16(v[1])) << 16,
                       to_bf16(v[2]) | static_cast<uint32_t>(to_bf16(v[3])) << 16);
    else
        static_cast<float4 *>(p.to)[index / 4] = make_float4(v[0], v[1], v[2], v[3]);
}

/* A fixed single row has the stride 0. */
blas_matrix for_blas(matrix m, bool is_transposed = false) {
    return {m.data, m.stride ? m.stride : m.cols, is_transposed};
}

bool is_aligned(matrix m) {
    size_t bits = reinterpret_cast<uintptr_t>(m.data) | (m.stride | m.cols) * sizeof(float);
    return bits % VECTOR_BYTES == 0;
}

padded copy_of(gpu &g, matrix m, blas_matrix &factor, size_t element_size) {
    padded p = {m, nullptr, tt_round_up(m.rows, PADDING), tt_round_up(m.cols, PADDING)};
    factor.data = p.to = scratch_bytes(g, p.rows * p.cols * element_size);
    factor.stride = p.cols;
    return p;
}

/* Gives the product copies of its factors, and grows the sizes along which rows run. */
void pad_factors(gpu &g, matrix a, matrix b, blas_product &p) {
    bool to_halves = p.factors == precision::bf16;
    size_t element_size = to_halves ? sizeof(uint16_t) : sizeof(float);
    padded first = copy_of(g, a, p.a, element_size), second = copy_of(g, b, p.b, element_size);
    launch(g, copy_factors, threads_for((first.rows * first.cols + second.rows * second.cols) / 4),
           first, second, to_halves);
    if (p.a.is_transposed) p.m = tt_round_up(p.m, PADDING);
    p.n = tt_round_up(p.n, PADDING);
    p.k = tt_round_up(p.k, PADDING);
}

/* Tells whether it could be done in one. */
bool multiply_and_add(gpu &g, const tt_instr &instr, const tt_frame &frame, blas_product p) {
    if (instr.n_steps != 1 || instr.steps[0].kind != TT_ADD) return false;
    matrix x = matrix_of(frame, instr.steps[0].x);
    if (x.cols != p.n || !is_aligned(x)) return false;
    if (x.stride == 0)
        p.bias = x.data;
    else
        p.addend = for_blas(x);
    return multiply(g, p);
}

precision precision_of(const tt_frame &frame) {
    if (frame.bf16_factors) return precision::bf16;
    return frame.tf32_factors ? precision::tf32 : precision::fp32;
}

} // namespace

void run_product(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    matrix a = matrix_of(frame, instr.a), b = matrix_of(frame, instr.b);
    size_t depth = instr.transpose_a ? a.rows : a.cols;
    if (out.rows == 0 || out.cols == 0) return;
    if (depth == 0) return apply_steps(g, instr, frame, {});

    blas_product p = {out.rows,
                      out.cols,
                      depth,
                      precision_of(frame),
                      for_blas(a, instr.transpose_a),
                      for_blas(b, instr.transpose_b)};
    bool is_ragged = !is_aligned(a) || !is_aligned(b);
    if (p.factors == precision::bf16 || (p.factors == precision::tf32 && is_ragged))
        pad_factors(g, a, b, p);
    bool fits =
        p.m == out.rows && p.n == out.cols && (p.factors == precision::fp32 || is_aligned(out));
    matrix result = fits ? out : scratch_matrix(g, p.m, p.n);
    p.out = for_blas(result);
    if (fits && is_aligned(out) && multiply_and_add(g, instr, frame, p)) return;
    if (multiply(g, p))
        apply_steps(g, instr, frame, result);
    else
        run_ordered_product(g, instr, frame);
}

} // namespace tt

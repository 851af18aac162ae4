#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"

namespace tt {
namespace {

__global__ void standardize(matrix out, matrix a, matrix factors, float epsilon) {
    size_t row = blockIdx.x;
    auto count = static_cast<float>(a.cols);
    float mean = sum_along(a.cols, [&](size_t col) { return a(row, col); }) / count;
    float squares =
        sum_along(a.cols, [&](size_t col) { return (a(row, col) - mean) * (a(row, col) - mean); });
    float factor = 1 / sqrtf(squares / count + epsilon);
    for (size_t col = threadIdx.x; col < a.cols; col += blockDim.x)
        out(row, col) = (a(row, col) - mean) * factor;
    if (threadIdx.x == 0) factors(row, 0) = factor;
}

__global__ void standardize_grad(matrix out, matrix by_y, matrix y, matrix factors) {
    size_t row = blockIdx.x;
    float sum = sum_along(y.cols, [&](size_t col) { return by_y(row, col); });
    float along_y = sum_along(y.cols, [&](size_t col) { return by_y(row, col) * y(row, col); });
    float share = 1 / static_cast<float>(y.cols), factor = factors(row, 0);
    for (size_t col = threadIdx.x; col < y.cols; col += blockDim.x)
        out(row, col) = (by_y(row, col) - (sum + along_y * y(row, col)) * share) * factor;
}

} // namespace

void run_standardize(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    launch(g, standardize, block_for_each_row(out), out, matrix_of(frame, instr.a),
           matrix_of(frame, instr.also[TT_INVERSE_DEVIATION]), static_cast<float>(instr.epsilon));
}

void run_standardize_grad(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    launch(g, standardize_grad, block_for_each_row(out), out, matrix_of(frame, instr.a),
           matrix_of(frame, instr.b), matrix_of(frame, instr.in[TT_INVERSE_DEVIATION]));
}

} // namespace tt

/* Sums of columns, and the reductions of rows. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/map.cuh"
#include "backend/cuda/slices.cuh"

namespace tt {
namespace {

/* A block sums WARP columns, and each of its warps every so-manyth row. A tall matrix would keep
 * too few blocks busy, so its bands are summed first. */
constexpr unsigned COLUMN_WARPS = 16;
constexpr size_t BAND_ROWS = 512, MOST_ROWS_WITHOUT_BANDS = 2048;

/* Row i of `out` is the sum of band i. */
__global__ void __launch_bounds__(COLUMN_WARPS *WARP)
    sum_columns(matrix out, matrix a, slices of_band) {
    __shared__ float of_warps[COLUMN_WARPS][WARP];
    unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    size_t band = blockIdx.x % out.rows, col = blockIdx.x / out.rows * WARP + lane;
    a = a.from(band * BAND_ROWS, 0);
    float total = over_slices<float>(of_band, [&](size_t begin, size_t end) {
        float sum = 0;
        end = col < a.cols ? smaller(end, a.rows) : 0;
#pragma unroll 8
        for (size_t row = begin + warp; row < end; row += COLUMN_WARPS)
            sum += a(row, col);
        __syncthreads();
        of_warps[warp][lane] = sum;
        __syncthreads();
        for (unsigned other = 1; warp == 0 && other < COLUMN_WARPS; other++)
            sum += of_warps[other][lane];
        return sum;
    });
    if (warp == 0 && col < a.cols) out(band, col) = total;
}

void launch_sum(gpu &g, matrix out, matrix a, slices of_band) {
    launch(g, sum_columns, {out.rows * tt_divide_up(a.cols, WARP), COLUMN_WARPS * WARP}, out, a,
           of_band);
}

__global__ void sum_rows(matrix out, matrix a) {
    float sum = sum_along(a.cols, [&](size_t col) { return a(blockIdx.x, col); });
    if (threadIdx.x == 0) out(blockIdx.x, 0) = sum;
}

__global__ void log_sum_exp(matrix out, matrix a) {
    float largest = largest_in_row(a, blockIdx.x);
    float sum = sum_along(a.cols, [&](size_t col) { return expf(a(blockIdx.x, col) - largest); });
    if (threadIdx.x == 0) out(blockIdx.x, 0) = largest + logf(sum);
}

/* Nothing is larger than a NaN in the first place, and any later one is passed over. */
__global__ void argmax(matrix out, matrix a) {
    float largest = largest_in_row(a, blockIdx.x);
    unsigned first = UINT32_MAX;
    for (size_t col = threadIdx.x; col < a.cols; col += blockDim.x) {
        float value = a(blockIdx.x, col);
        if (value == largest || (col == 0 && value != value))
            first = smaller(first, static_cast<unsigned>(col));
    }
    first = over_block(first, least_of());
    if (threadIdx.x == 0) out(blockIdx.x, 0) = static_cast<float>(first);
}

__global__ void pick(matrix out, matrix a, matrix classes) {
    size_t row = thread_index();
    if (row >= out.rows) return;
    float col = classes(row, 0);
    bool exists = col >= 0 && col < static_cast<float>(a.cols);
    out(row, 0) = exists ? a(row, static_cast<size_t>(col)) : NAN;
}

} // namespace

void run_column_sum(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out), a = matrix_of(frame, instr.a);
    slices s = slices_of(g, frame, instr.a);
    while (!s.starts && a.rows > MOST_ROWS_WITHOUT_BANDS) {
        matrix bands = scratch_matrix(g, tt_divide_up(a.rows, BAND_ROWS), a.cols);
        launch_sum(g, bands, a, uncut(BAND_ROWS));
        a = bands;
        s = uncut(a.rows);
    }
    launch_sum(g, out, a, s);
    apply_steps(g, instr, frame, out);
}

void run_row_reduction(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out), a = matrix_of(frame, instr.a);
    switch (instr.opcode) {
    case TT_ROW_SUM: launch(g, sum_rows, block_for_each_row(a), out, a); break;
    case TT_ROW_LOG_SUM_EXP: launch(g, log_sum_exp, block_for_each_row(a), out, a); break;
    case TT_ROW_ARGMAX: launch(g, argmax, block_for_each_row(a), out, a); break;
    default: launch(g, pick, threads_for(out), out, a, matrix_of(frame, instr.b));
    }
    apply_steps(g, instr, frame, out);
}

} // namespace tt

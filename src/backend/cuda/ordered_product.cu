/* TT_PRODUCT where cuBLASLt has no algorithm, and in reproducible mode: it picks its order of
 * addition by the number of rows, which differs with the number of workers. */
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/map.cuh"
#include "backend/cuda/slices.cuh"
#include "backend/cuda/tile.cuh"

namespace tt {
namespace {

struct product {
    matrix out, a, b;
    bool transpose_a, transpose_b, is_bf16;
    slices along_depth;
    size_t tiles_in_row;
};

__device__ lines part_of(lines all, size_t first_line, size_t begin, size_t end) {
    return {all.data + first_line * all.apart + begin * all.step, all.count - first_line, all.apart,
            end - begin, all.step};
}

__global__ void __launch_bounds__(BLOCK) multiply_in_order(product p) {
    size_t row = blockIdx.x / p.tiles_in_row * TILE, col = blockIdx.x % p.tiles_in_row * TILE;
    lines left = p.transpose_a ? columns_of(p.a) : rows_of(p.a);
    lines right = p.transpose_b ? rows_of(p.b) : columns_of(p.b);
    patch total = over_slices<patch>(p.along_depth, [&](size_t begin, size_t end) {
        patch sums = {};
        add_product(sums, part_of(left, row, begin, end), part_of(right, col, begin, end),
                    p.is_bf16);
        return sums;
    });
    total.store(p.out.from(row, col));
}

} // namespace

void run_ordered_product(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    product p = {out,
                 matrix_of(frame, instr.a),
                 matrix_of(frame, instr.b),
                 instr.transpose_a,
                 instr.transpose_b,
                 frame.bf16_factors,
                 instr.transpose_a ? slices_of(g, frame, instr.a) : uncut(instr.a.cols),
                 tt_divide_up(out.cols, TILE)};
    launch(g, multiply_in_order, {tt_divide_up(out.rows, TILE) * p.tiles_in_row}, p);
    apply_steps(g, instr, frame, out);
}

} // namespace tt

/* What the files of one kernel set share. The build defines TT_ISA, the set's name, and the shape
 * of its registers: TT_LANES floats each, holding a tile of TT_TILE_ROWS x TT_TILE_VECTORS. */
#ifndef TUTTI_BACKEND_CPU_SET_H
#define TUTTI_BACKEND_CPU_SET_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/vector.h"
#include "base/array.h"

/* Gives each set's copy of a function its own name. */
#define JOIN_(name, isa) tt_##name##_##isa
#define JOIN(name, isa) JOIN_(name, isa)
#define ISA(name) JOIN(name, TT_ISA)

/* A product is cut into blocks. While a strip of TILE_ROWS x BLOCK_DEPTH of its left factor stays
 * in the first-level cache, a packed BLOCK_DEPTH x BLOCK_COLS of the right one streams from the
 * second. BLOCK_ROWS only bounds the scratch for a transposed left factor. */
enum {
    TILE_ROWS = TT_TILE_ROWS,
    TILE_VECTORS = TT_TILE_VECTORS,
    TILE_COLS = TILE_VECTORS * LANES,
    BLOCK_DEPTH = 512,
    BLOCK_COLS = (128 + TILE_COLS - 1) / TILE_COLS * TILE_COLS,
    BLOCK_ROWS = (2048 + TILE_ROWS - 1) / TILE_ROWS * TILE_ROWS,
    BLOCKED_SCRATCH_FLOATS = (BLOCK_COLS + BLOCK_ROWS) * BLOCK_DEPTH,
    LINE_FLOATS = 16 /* in a cache line */
};

INLINE float *row_of(tt_view view, size_t row) {
    return (float *)view.data + row * view.stride;
}

INLINE size_t length_of(tt_range range) {
    return range.end - range.begin;
}

/* Part `index` of `count` items, cut only at multiples of `unit`. */
INLINE tt_range share_in_units(size_t count, size_t unit, size_t index, size_t parts) {
    tt_range units = tt_share(tt_divide_up(count, unit), index, parts);
    return (tt_range){tt_min(units.begin * unit, count), tt_min(units.end * unit, count)};
}

INLINE void add_to(float *sums, const float *values, size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(sums + i, load(sums + i) + load(values + i));
    for (; i < count; i++)
        sums[i] += values[i];
}

tt_kernel ISA(map), ISA(product), ISA(column_sum), ISA(row_reduce);
tt_kernel_cost ISA(product_scratch), ISA(product_work);
bool ISA(has_bf16)(void);
tt_kernel ISA(copy), ISA(gather_columns), ISA(scatter_frames), ISA(positions);
tt_kernel_cost ISA(out_elements), ISA(a_elements), ISA(scatter_work), ISA(positions_scratch);
tt_kernel ISA(recurrence);
tt_kernel_cost ISA(recurrence_scratch), ISA(recurrence_work);
tt_team_cost ISA(recurrence_shared);
bool ISA(update)(const tt_update *update, tt_team team);
double ISA(sum_of_multipliers)(const tt_update *update, tt_range part);
void ISA(blend)(const tt_blend *blend, tt_team team);
double ISA(sum_of_squares)(const float *values, size_t count);
tt_kernel ISA(lookup), ISA(lookup_grad), ISA(standardize), ISA(standardize_grad);
tt_kernel_cost ISA(lookup_work), ISA(lookup_grad_scratch), ISA(lookup_grad_work);
tt_kernel ISA(attention), ISA(attention_grad), ISA(ctc), ISA(edit_distance);
tt_kernel_cost ISA(attention_scratch), ISA(attention_grad_scratch), ISA(attention_work);
tt_kernel_cost ISA(ctc_scratch), ISA(ctc_work), ISA(edit_distance_work);
tt_encoder ISA(encode_columns), ISA(encode_bf16), ISA(encode_quanta);
tt_decoder ISA(decode_columns), ISA(decode_bf16), ISA(decode_quanta);
void ISA(low_rank)(const tt_low_rank *task, tt_team team);

/* Runs the instruction's steps over a part of its output, in place. */
void ISA(apply_steps)(const tt_instr *instr, const tt_frame *frame, tt_range rows, tt_range cols);

/* Lays a block of the right factor out as panels of TILE_COLS columns, each depth by depth. */
void ISA(pack_right)(tt_view b, bool transposed, tt_range depth, tt_range cols, float *packed);
/* The same for a transposed left factor, in panels of TILE_ROWS. */
void ISA(pack_left)(tt_view a, tt_range depth, tt_range rows, float *packed);

#endif

/* Copies blocks of a product's factors into the order in which its tiles read them. */
#include "backend/cpu/kernels/set.h"
#include "backend/cpu/kernels/transpose.h"

enum { ROWS_AHEAD = 8 }; /* of the copy, for prefetches: no CPU foresees such long strides */

/* Up to LANES rows of up to LANES values become columns of a panel, padded with zeros. */
INLINE void pack_square(const float *from, size_t stride, size_t rows, size_t depth, float *to) {
    vec square[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        square[i] = i < rows ? load_some(from + i * stride, depth, splat(0)) : splat(0);
    }
    transpose(square);
    UNROLL for (size_t k = 0; k < LANES; k++) {
        if (k < depth) store(to + k * TILE_COLS, square[k]);
    }
}

static void pack_panel_transposed(const float *from, size_t stride, size_t depth, size_t cols,
                                  float *panel) {
    for (size_t j = 0; j < TILE_COLS; j += LANES) {
        size_t rows = j < cols ? cols - j : 0, k = 0;
        for (; rows >= LANES && k + LANES <= depth; k += LANES)
            pack_square(from + j * stride + k, stride, LANES, LANES, panel + k * TILE_COLS + j);
        for (; k < depth; k += LANES)
            pack_square(from + j * stride + k, stride, rows, depth - k, panel + k * TILE_COLS + j);
    }
}

/* Deals each row of a block out to panels of `width` columns, padding the last with zeros. */
INLINE void deal_rows(tt_view from, tt_range depth, tt_range cols, size_t width, float *packed) {
    size_t count = length_of(cols), panel_floats = length_of(depth) * width;
    for (size_t k = 0; k < length_of(depth); k++) {
        const float *row = row_of(from, depth.begin + k) + cols.begin;
        float *to = packed + k * width;
        size_t j = 0;
        for (; j + width <= count; j += width, to += panel_floats) {
            __builtin_prefetch(row + ROWS_AHEAD * from.stride + j);
            memcpy(to, row + j, width * sizeof *to);
        }
        if (j == count) continue;
        memset(to, 0, width * sizeof *to);
        memcpy(to, row + j, (count - j) * sizeof *to);
    }
}

void ISA(pack_right)(tt_view b, bool transposed, tt_range depth, tt_range cols, float *packed) {
    if (!transposed) {
        deal_rows(b, depth, cols, TILE_COLS, packed);
        return;
    }
    for (size_t col = cols.begin; col < cols.end; col += TILE_COLS)
        pack_panel_transposed(row_of(b, col) + depth.begin, b.stride, length_of(depth),
                              tt_min(TILE_COLS, cols.end - col),
                              packed + (col - cols.begin) * length_of(depth));
}

/* A few panels at a time, so that the lines being written all stay in the first-level cache. */
void ISA(pack_left)(tt_view a, tt_range depth, tt_range rows, float *packed) {
    const size_t group = (size_t)8 * TILE_ROWS;
    for (size_t row = rows.begin; row < rows.end; row += group)
        deal_rows(a, depth, (tt_range){row, tt_min(row + group, rows.end)}, TILE_ROWS,
                  packed + (row - rows.begin) * length_of(depth));
}

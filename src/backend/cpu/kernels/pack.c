/* Copies blocks of a product's factors into the order in which its tiles read them. */
#include "backend/cpu/kernels/set.h"

enum { ROWS_AHEAD = 8 }; /* of the copy, for prefetches: no CPU foresees such long strides */

typedef float quad __attribute__((vector_size(16)));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef int32_t quad_indices __attribute__((vector_size(16)));
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad_indices){__VA_ARGS__})
#endif

INLINE void transpose_4x4(const float *from, size_t from_stride, float *to) {
    quad r[4];
    UNROLL for (size_t i = 0; i < 4; i++) {
        memcpy(&r[i], from + i * from_stride, sizeof(quad));
    }
    quad low01 = SHUFFLE(r[0], r[1], 0, 4, 1, 5), high01 = SHUFFLE(r[0], r[1], 2, 6, 3, 7);
    quad low23 = SHUFFLE(r[2], r[3], 0, 4, 1, 5), high23 = SHUFFLE(r[2], r[3], 2, 6, 3, 7);
    quad columns[4] = {SHUFFLE(low01, low23, 0, 1, 4, 5), SHUFFLE(low01, low23, 2, 3, 6, 7),
                       SHUFFLE(high01, high23, 0, 1, 4, 5), SHUFFLE(high01, high23, 2, 3, 6, 7)};
    UNROLL for (size_t i = 0; i < 4; i++) {
        memcpy(to + i * TILE_COLS, &columns[i], sizeof(quad));
    }
}

/* Four rows of `depth` values become four columns of a panel, while the next four are fetched. */
static void transpose_four_rows(const float *from, size_t stride, size_t depth, float *to) {
    size_t k = 0;
    for (; k + 4 <= depth; k += 4) {
        __builtin_prefetch(from + (4 + k / 4 % 4) * stride + k);
        transpose_4x4(from + k, stride, to + k * TILE_COLS);
    }
    for (; k < depth; k++)
        for (size_t i = 0; i < 4; i++)
            to[k * TILE_COLS + i] = from[i * stride + k];
}

static void pack_panel_transposed(const float *from, size_t stride, size_t depth, size_t cols,
                                  float *panel) {
    if (cols < TILE_COLS) memset(panel, 0, depth * TILE_COLS * sizeof *panel);
    size_t j = 0;
    for (; j + 4 <= cols; j += 4)
        transpose_four_rows(from + j * stride, stride, depth, panel + j);
    for (; j < cols; j++)
        for (size_t k = 0; k < depth; k++)
            panel[k * TILE_COLS + j] = from[j * stride + k];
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

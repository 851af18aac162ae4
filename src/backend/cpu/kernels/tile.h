/* The innermost loop of a product: a tile of the result, held in registers. */
#ifndef TUTTI_BACKEND_CPU_TILE_H
#define TUTTI_BACKEND_CPU_TILE_H

#include "backend/cpu/kernels/set.h"

typedef struct tile {
    const float *a;  /* packed by pack_left, or else rows `a_stride` apart */
    size_t a_stride; /* PACKED for the first */
    const float *b;  /* one panel of pack_right */
    float *c;
    size_t c_stride;
    size_t depth;
    bool continues; /* c holds the sums over the depth before this block */
    size_t n_slices;
    const uint32_t *slice_depths; /* if there are several */
} tile;

#define PACKED SIZE_MAX

typedef vec tile_sums[TILE_ROWS][TILE_VECTORS];

#define FOR_TILE(i, rows, j, vectors)                                                              \
    UNROLL for (size_t i = 0; (i) < (rows); (i)++) UNROLL for (size_t j = 0; (j) < (vectors); (j)++)

/* Each element is one chain of multiply-adds in order of depth. It therefore does not depend on
 * the other rows, the block sizes or the threads. The last three arguments are constants. */
INLINE void add_products(tile_sums sums, const tile *t, size_t rows, size_t vectors, bool packed) {
    const float *a = t->a, *b = t->b;
    size_t a_stride = packed ? 1 : t->a_stride;
#pragma GCC unroll 4
    for (size_t k = t->depth; k > 0; k--, a += packed ? TILE_ROWS : 1, b += TILE_COLS) {
        FOR_TILE(i, rows, j, vectors) {
            sums[i][j] = multiply_add(splat(a[i * a_stride]), load(b + j * LANES), sums[i][j]);
        }
    }
}

INLINE void store_tile(tile_sums sums, const tile *t, size_t rows, size_t vectors) {
    float *c = t->c;
    size_t c_stride = t->c_stride;
    FOR_TILE(i, rows, j, vectors) {
        store(c + i * c_stride + j * LANES, sums[i][j]);
    }
}

INLINE void multiply_tile(const tile *t, size_t rows, size_t vectors, bool packed) {
    tile_sums sums;
    FOR_TILE(i, rows, j, vectors) {
        sums[i][j] = t->continues ? load(t->c + i * t->c_stride + j * LANES) : splat(0);
    }
    add_products(sums, t, rows, vectors, packed);
    store_tile(sums, t, rows, vectors);
}

/* A whole tile from packed factors: a chain for each slice, joined as tt_slices_sum does. */
static __attribute__((noinline, unused)) void run_sliced_tile(const tile *whole) {
    tile_sums subtrees[TT_MOST_SLICE_LEVELS + 1], sums;
    tile t = *whole;
    for (size_t slice = 0, top = 0;; top++) {
        t.depth = t.slice_depths[slice];
        FOR_TILE(i, TILE_ROWS, j, TILE_VECTORS) {
            sums[i][j] = splat(0);
        }
        add_products(sums, &t, TILE_ROWS, TILE_VECTORS, true);
        for (size_t bits = slice; bits & 1; bits >>= 1, top--) {
            FOR_TILE(i, TILE_ROWS, j, TILE_VECTORS) {
                sums[i][j] += subtrees[top - 1][i][j];
            }
        }
        if (++slice == t.n_slices) break;
        FOR_TILE(i, TILE_ROWS, j, TILE_VECTORS) {
            subtrees[top][i][j] = sums[i][j];
        }
        t.a += t.depth * TILE_ROWS;
        t.b += t.depth * TILE_COLS;
    }
    store_tile(sums, &t, TILE_ROWS, TILE_VECTORS);
}

INLINE void multiply_tile_of_width(const tile *t, size_t rows, size_t vectors) {
    UNROLL for (size_t width = 1; width <= TILE_VECTORS; width++) {
        if (vectors != width) continue;
        if (t->a_stride == PACKED)
            multiply_tile(t, rows, width, true);
        else
            multiply_tile(t, rows, width, false);
    }
}

/* Selects the loop that was compiled for this size. */
static __attribute__((noinline)) void run_tile(const tile *t, size_t rows, size_t vectors) {
    UNROLL for (size_t height = TILE_ROWS; height > 0; height--) {
        if (rows == height) multiply_tile_of_width(t, height, vectors);
    }
}

#endif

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
} tile;

#define PACKED SIZE_MAX

/* Each element is one chain of multiply-adds in order of depth. It therefore does not depend on
 * the other rows, the block sizes or the threads. The last three arguments are constants. */
INLINE void multiply_tile(const tile *t, size_t rows, size_t vectors, bool packed) {
    vec sums[TILE_ROWS][TILE_VECTORS];
    UNROLL for (size_t i = 0; i < rows; i++) {
        UNROLL for (size_t j = 0; j < vectors; j++) {
            sums[i][j] = t->continues ? load(t->c + i * t->c_stride + j * LANES) : splat(0);
        }
    }
    const float *a = t->a, *b = t->b;
    size_t a_stride = packed ? 1 : t->a_stride;
#pragma GCC unroll 4
    for (size_t k = t->depth; k > 0; k--, a += packed ? TILE_ROWS : 1, b += TILE_COLS) {
        UNROLL for (size_t i = 0; i < rows; i++) {
            vec left = splat(a[i * a_stride]);
            UNROLL for (size_t j = 0; j < vectors; j++) {
                sums[i][j] = multiply_add(left, load(b + j * LANES), sums[i][j]);
            }
        }
    }
    float *c = t->c;
    size_t c_stride = t->c_stride;
    UNROLL for (size_t i = 0; i < rows; i++) {
        UNROLL for (size_t j = 0; j < vectors; j++) {
            store(c + i * c_stride + j * LANES, sums[i][j]);
        }
    }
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

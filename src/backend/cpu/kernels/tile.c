#include "backend/cpu/kernels/tile.h"

typedef vec tile_sums[TILE_ROWS][TILE_VECTORS];

#define FOR_TILE(i, rows, j, vectors)                                                              \
    UNROLL for (size_t i = 0; (i) < (rows); (i)++) UNROLL for (size_t j = 0; (j) < (vectors); (j)++)

INLINE vec add_word(vec sum, const float *a, const float *b) {
#if defined(TT_PAIRS) /* this file is compiled once more for pairs.c */
    int32_t pair;
    memcpy(&pair, a, sizeof pair);
    return _mm512_dpbf16_ps(sum, (__m512bh)_mm512_set1_epi32(pair), (__m512bh)load(b));
#else
    return multiply_add(splat(*a), load(b), sum);
#endif
}

INLINE void add_one_depth(tile_sums sums, const float *a, size_t a_stride, const float *b,
                          size_t rows, size_t vectors) {
    FOR_TILE(i, rows, j, vectors) {
        sums[i][j] = add_word(sums[i][j], a + i * a_stride, b + j * LANES);
    }
}

/* Each element is one chain of multiply-adds in order of depth. It therefore does not depend on
 * the other rows, the block sizes or the threads. The last three arguments are constants.
 *
 * Each span ahead is fetched during an equal part of the depth. In one burst its misses would fill
 * the CPU's queues, and stall the multiply-adds. */
INLINE void add_products(tile_sums sums, const tile *t, size_t rows, size_t vectors, bool packed) {
    const float *a = t->a, *b = t->b;
    size_t a_stride = packed ? 1 : t->a_stride, a_step = packed ? TILE_ROWS : 1, left = t->depth;
    uint32_t turns = t->n_ahead ? (uint32_t)left / (uint32_t)(2 * t->n_ahead) : 0;
    for (size_t n = 0; turns > 0 && n < t->n_ahead; n++, left -= 2 * (size_t)turns) {
        const float *next = t->ahead[n].first;
        size_t pace = tt_min((uint32_t)t->ahead[n].count / turns + 1, LINE_FLOATS);
        for (size_t k = turns; k > 0;
             k--, a += 2 * a_step, b += 2 * (size_t)TILE_COLS, next += pace) {
            __builtin_prefetch(next, 0, 2);
            add_one_depth(sums, a, a_stride, b, rows, vectors);
            add_one_depth(sums, a + a_step, a_stride, b + TILE_COLS, rows, vectors);
        }
    }
#pragma GCC unroll 4
    for (; left > 0; left--, a += a_step, b += TILE_COLS)
        add_one_depth(sums, a, a_stride, b, rows, vectors);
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

void ISA(run_sliced_tile)(const tile *whole) {
    tile_sums subtrees[TT_MOST_SLICE_LEVELS + 1], sums;
    tile t = *whole;
    for (size_t slice = 0, top = 0;; top++) {
        t.depth = t.slice_depths[slice];
        t.n_ahead = slice < whole->n_ahead; /* each slice fetches one span */
        if (t.n_ahead) t.ahead = whole->ahead + slice;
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
void ISA(run_tile)(const tile *t, size_t rows, size_t vectors) {
    UNROLL for (size_t height = TILE_ROWS; height > 0; height--) {
        if (rows == height) multiply_tile_of_width(t, height, vectors);
    }
}

/* Factors as pairs of bf16, for CPUs with AVX512-BF16.
 *
 * vdpbf16ps is two fused multiply-adds, each rounded to nearest even, with denormals flushed. It
 * takes a word's upper half first, so that half holds the earlier term. A word with one term is
 * filled up with -0 on the left and +0 on the right: adding -0 changes no sum, not even a zero. */
#include "backend/cpu/kernels/multiplier.h"
#include "backend/cpu/kernels/transpose.h"

enum { TERMS = 2 * LANES };               /* in a vector of words */
enum { BAND_ROWS = 16 };                  /* that a left factor is read in */
enum { ROWS_AHEAD = 8, COLS_AHEAD = 64 }; /* for prefetches */

#define LEFT_FILLER (-0.0F)
#define RIGHT_FILLER 0.0F

/* Words from neighbours in one row, of which `count` are left. */
INLINE vec pair_along(const float *from, size_t count, float filler) {
    vec rest = _mm512_set1_ps(filler);
    vec second = count > LANES ? load_some(from + LANES, count - LANES, rest) : rest;
    __m512bh halves = _mm512_cvtne2ps_pbh(second, load_some(from, count, rest));
    return (vec)_mm512_rol_epi32((__m512i)halves, 16);
}

/* Words from the same lanes of two rows. */
INLINE vec pair_across(vec earlier, vec later) {
    ivec lane = count_from(0), order = (lane + LANES) << 16 | lane;
    __m512bh halves = _mm512_cvtne2ps_pbh(earlier, later);
    return (vec)_mm512_permutexvar_epi16((__m512i)order, (__m512i)halves);
}

static void convert_rows(tt_view a, float *words) {
    size_t count = tt_divide_up(a.cols, 2);
    for (size_t row = 0; row < a.rows; row++, words += count) {
        const float *from = row_of(a, row);
        size_t k = 0;
        for (; k + TERMS <= a.cols; k += TERMS)
            store(words + k / 2, pair_along(from + k, TERMS, LEFT_FILLER));
        if (k < a.cols)
            store_some(words + k / 2, count - k / 2, pair_along(from + k, a.cols - k, LEFT_FILLER));
    }
}

/* Up to LANES rows of up to TERMS values become columns of a panel, padded with zeros. */
INLINE void pack_square(const float *from, size_t stride, size_t rows, size_t terms, float *to) {
    vec square[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        square[i] = i < rows ? pair_along(from + i * stride, terms, RIGHT_FILLER) : splat(0);
    }
    transpose(square);
    UNROLL for (size_t k = 0; k < LANES; k++) {
        if (2 * k < terms) store(to + k * TILE_COLS, square[k]);
    }
}

/* Where one slice of a block goes. */
typedef struct panels {
    float *first;
    size_t words; /* in the depth of each, with all slices */
} panels;

static void pack_transposed(tt_view b, tt_range depth, tt_range cols, panels to) {
    size_t terms = length_of(depth), count = length_of(cols);
    for (size_t j = 0; j < tt_round_up(count, TILE_COLS); j += LANES) {
        size_t rows = j < count ? count - j : 0, k = 0;
        const float *from = row_of(b, cols.begin + (rows ? j : 0)) + depth.begin;
        float *column = to.first + j / TILE_COLS * to.words * TILE_COLS + j % TILE_COLS;
        for (; rows >= LANES && k + TERMS <= terms; k += TERMS)
            pack_square(from + k, b.stride, LANES, TERMS, column + k / 2 * TILE_COLS);
        for (; k < terms; k += TERMS)
            pack_square(from + k, b.stride, rows, terms - k, column + k / 2 * TILE_COLS);
    }
}

/* One word of depth for a panel, from up to `count` columns. Without a later row it has one term.
 */
INLINE void deal_word(const float *earlier, const float *later, size_t count, size_t width,
                      float filler, float *to) {
    UNROLL for (size_t j = 0; j < width; j += LANES) {
        size_t lanes = tt_min(LANES, width - j), n = j < count ? tt_min(count - j, lanes) : 0;
        vec rest = _mm512_set1_ps(filler);
        vec words = pair_across(load_some(earlier + j, n, rest),
                                later ? load_some(later + j, n, rest) : rest);
        memcpy(to + j, &words, lanes * sizeof *to);
    }
}

/* Deals each two rows of a block out to panels of `width` columns. */
INLINE void deal_rows(tt_view from, tt_range depth, tt_range cols, size_t width, float filler,
                      panels to) {
    size_t count = length_of(cols);
    for (size_t k = depth.begin; k < depth.end; k += 2, to.first += width) {
        const float *row = row_of(from, k) + cols.begin, *later = row + from.stride;
        bool is_pair = k + 1 < depth.end;
        float *word = to.first;
        size_t j = 0;
        for (; is_pair && j + width <= count; j += width, word += to.words * width) {
            UNROLL for (size_t line = 0; line < width; line += LINE_FLOATS) {
                __builtin_prefetch(row + ROWS_AHEAD * from.stride + j + line);
                __builtin_prefetch(later + ROWS_AHEAD * from.stride + j + line);
            }
            deal_word(row + j, later + j, width, width, filler, word);
        }
        for (; j < count; j += width, word += to.words * width)
            deal_word(row + j, is_pair ? later + j : NULL, count - j, width, filler, word);
    }
}

static void pack_right(tt_view b, bool transposed, stretch s, tt_range cols, float *packed) {
    panels to = {packed, words_in(&tt_bf16_pairs, s)};
    for (size_t slice = 0; slice < s.cuts.count; slice++) {
        tt_range depth = slice_of(s, slice);
        if (transposed)
            pack_transposed(b, depth, cols, to);
        else
            deal_rows(b, depth, cols, TILE_COLS, RIGHT_FILLER, to);
        to.first += tt_divide_up(length_of(depth), 2) * TILE_COLS;
    }
}

/* A whole band of rows, and a vector of its columns. */
INLINE void deal_band(const float *from, size_t stride, panels to) {
    UNROLL for (size_t k = 0; k < BAND_ROWS; k += 2) {
        const float *row = from + k * stride;
        __builtin_prefetch(row + COLS_AHEAD, 0, 2);
        __builtin_prefetch(row + stride + COLS_AHEAD, 0, 2);
        vec words = pair_across(load(row), load(row + stride));
        UNROLL for (size_t j = 0; j < LANES; j += TILE_ROWS) {
            memcpy(to.first + j * to.words + k / 2 * TILE_ROWS, (float *)&words + j,
                   TILE_ROWS * sizeof(float));
        }
    }
}

/* Reads a few rows at a time from end to end, which memory delivers fastest. */
static void pack_left_slice(tt_view a, tt_range depth, tt_range cols, panels to) {
    size_t whole = length_of(cols) / LANES * LANES, k = depth.begin;
    deal_rows(a, depth, (tt_range){cols.begin + whole, cols.end}, TILE_ROWS, LEFT_FILLER,
              (panels){to.first + whole * to.words, to.words});
    for (; k + BAND_ROWS <= depth.end; k += BAND_ROWS, to.first += BAND_ROWS / 2 * TILE_ROWS)
        for (size_t j = 0; j < whole; j += LANES)
            deal_band(row_of(a, k) + cols.begin + j, a.stride,
                      (panels){to.first + j * to.words, to.words});
    deal_rows(a, (tt_range){k, depth.end}, (tt_range){cols.begin, cols.begin + whole}, TILE_ROWS,
              LEFT_FILLER, to);
}

static void pack_left(tt_view a, stretch s, tt_range rows, float *packed) {
    panels to = {packed, words_in(&tt_bf16_pairs, s)};
    for (size_t slice = 0; slice < s.cuts.count; slice++) {
        tt_range depth = slice_of(s, slice);
        pack_left_slice(a, depth, rows, to);
        to.first += tt_divide_up(length_of(depth), 2) * TILE_ROWS;
    }
}

const multiplier tt_bf16_pairs = {
    2, pack_right, pack_left, convert_rows, ISA(run_tile), ISA(run_sliced_tile)};

/* The products of attention and its gradient, tile by tile. */
#include "backend/cpu/kernels/heads.h"

#include "backend/cpu/kernels/tile.h"

void ISA(multiply_keys)(float *scores, tt_view by_key, const float *panel, block b) {
    tile t = {.a_stride = by_key.stride, .b = panel, .c_stride = TILE_COLS, .depth = by_key.cols};
    for (size_t key = b.keys.begin; key < b.keys.end; key += TILE_ROWS) {
        t.a = row_of(by_key, key);
        t.c = scores + (key - b.keys.begin) * TILE_COLS;
        ISA(run_tile)(&t, tt_min(TILE_ROWS, b.keys.end - key), b.vectors);
    }
}

void ISA(add_over_keys)(float *panel, tt_view transposed, const float *scores, block b) {
    tile t = {.a_stride = PACKED,
              .b = scores,
              .c_stride = TILE_COLS,
              .depth = length_of(b.keys),
              .continues = b.keys.begin > 0};
    for (size_t row = 0; row < transposed.rows; row += TILE_ROWS) {
        t.a = (float *)transposed.data + row * transposed.cols + b.keys.begin * TILE_ROWS;
        t.c = panel + row * TILE_COLS;
        ISA(run_tile)(&t, tt_min(TILE_ROWS, transposed.rows - row), b.vectors);
    }
}

void ISA(add_over_queries)(const head *h, tt_view by_key, const float *scores, const both_ways *w,
                           block b) {
    tile t = {.a_stride = TILE_COLS, .c_stride = by_key.stride, .continues = true};
    const float *strip = w->strips;
    for (size_t col = 0; col < by_key.cols; col += w->strip_cols, strip += TILE_COLS * TILE_COLS) {
        size_t vectors = tt_divide_up(tt_min(w->strip_cols, by_key.cols - col), LANES);
        for (size_t key = b.keys.begin; key < b.keys.end; key += TILE_ROWS) {
            size_t blind = h->instr->attention.causal ? key - tt_min(key, b.queries.begin) : 0;
            t.a = scores + (key - b.keys.begin) * TILE_COLS + blind;
            t.b = strip + blind * TILE_COLS;
            t.c = row_of(by_key, key) + col;
            t.depth = length_of(b.queries) - blind;
            ISA(run_tile)(&t, tt_min(TILE_ROWS, b.keys.end - key), vectors);
        }
    }
}

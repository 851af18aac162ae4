/* What attention and its gradient share. Threads share out the heads of the sequences.
 *
 * A head takes one *panel* of queries and one *block* of keys at a time. Their scores are held
 * transposed, a row for each key and a lane for each query. The softmax then needs no sums across
 * lanes, and its result is already a packed right factor for the next product. */
#ifndef TUTTI_BACKEND_CPU_HEADS_H
#define TUTTI_BACKEND_CPU_HEADS_H

#include <math.h>

#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/jobs.h"
#include "backend/cpu/kernels/rows.h"
#include "backend/fused.h"

/* A block's scores take about 12 kB of the first-level cache. */
enum { BLOCK_KEYS = 3072 / TILE_COLS / TILE_ROWS * TILE_ROWS };

typedef struct head {
    const tt_instr *instr;
    const tt_frame *frame;
    size_t sequence, index;
    size_t n_queries, n_keys;
    float *scratch; /* what is still free */
} head;

INLINE tt_view part_of(const head *h, tt_operand operand) {
    tt_view view = sequence_of(h->frame, operand, h->sequence);
    view.cols /= h->instr->attention.heads;
    view.data = (float *)view.data + h->index * view.cols;
    return view;
}

INLINE tt_view rows_of(tt_view view, tt_range rows) {
    return (tt_view){row_of(view, rows.begin), length_of(rows), view.cols, view.stride};
}

INLINE float *take(head *h, size_t floats) {
    float *taken = h->scratch;
    h->scratch += tt_round_up(floats, LINE_FLOATS);
    return taken;
}

/* Rows that start at whole vectors. */
INLINE tt_view take_rows(head *h, size_t rows, size_t cols) {
    size_t stride = tt_round_up(cols, LANES);
    return (tt_view){take(h, rows * stride), rows, cols, stride};
}

/* Enough for a head's row in any of the packed forms. */
INLINE size_t padded_width(const tt_instr *instr) {
    size_t cols = tt_max(instr->a.cols, instr->in[TT_ATTENTION_VALUES].cols);
    return tt_round_up(cols / instr->attention.heads + TILE_ROWS, LINE_FLOATS);
}

INLINE void scale_rows(tt_view to, tt_view from, float factor) {
    for (size_t row = 0; row < to.rows; row++)
        scale_row(row_of(to, row), row_of(from, row), to.cols, factor);
}

/* A head's rows lie far apart and would crowd a few sets of the cache, so they are copied. */
INLINE tt_view take_copy(head *h, tt_view from, float factor) {
    tt_view copy = take_rows(h, from.rows, from.cols);
    scale_rows(copy, from, factor);
    return copy;
}

/* The keys, scaled so that the weights are proportional to 2^score. */
INLINE tt_view take_keys(head *h) {
    tt_view keys = part_of(h, h->instr->b);
    return take_copy(h, keys, LOG2_E / sqrtf((float)keys.cols));
}

/* The transposed rows of keys or values, as a packed left factor. */
INLINE tt_view take_transposed(head *h, tt_view from) {
    float *packed = take(h, tt_round_up(from.cols, TILE_ROWS) * from.rows);
    ISA(pack_left)(from, (tt_range){0, from.rows}, (tt_range){0, from.cols}, packed);
    return (tt_view){packed, from.cols, from.rows};
}

/* A panel has a row of TILE_COLS for each column of its queries. */
INLINE void fill_panel(float *panel, tt_view from, tt_range queries) {
    ISA(pack_right)(from, true, (tt_range){0, from.cols}, queries, panel);
}

/* The reverse, through `spare`, which has room for TILE_COLS x TILE_COLS. */
INLINE void empty_panel(tt_view to, float *panel, float *spare) {
    tt_view from = {panel, to.cols, to.rows, TILE_COLS};
    for (size_t col = 0; col < to.cols; col += TILE_COLS) {
        size_t cols = tt_min(TILE_COLS, to.cols - col);
        ISA(pack_right)(from, true, (tt_range){0, to.rows}, (tt_range){col, col + cols}, spare);
        scale_rows((tt_view){(float *)to.data + col, to.rows, cols, to.stride},
                   (tt_view){spare, to.rows, cols, TILE_COLS}, 1);
    }
}

typedef struct block {
    tt_range queries, keys;
    size_t vectors; /* that the queries fill */
} block;

/* Moves on to the panel's next block that any of its queries sees. */
INLINE bool next_block(const head *h, block *b) {
    size_t end = h->instr->attention.causal ? b->queries.end : h->n_keys;
    b->keys = (tt_range){b->keys.end, tt_min(b->keys.end + BLOCK_KEYS, end)};
    return b->keys.begin < end;
}

/* The width of as few tiles as cover `count`, evened out, since a narrow last tile is slow. */
INLINE size_t even_width(size_t count) {
    return tt_round_up(tt_divide_up(count, tt_max(1, tt_divide_up(count, TILE_COLS))), LANES);
}

/* Starts from a zeroed block. */
INLINE bool next_panel(const head *h, block *b) {
    size_t first = b->queries.end, width = even_width(h->n_queries - first);
    *b = (block){{first, tt_min(first + width, h->n_queries)}, .vectors = width / LANES};
    return width > 0;
}

/* One operand's rows for the present queries, in both forms that the products need. */
typedef struct both_ways {
    tt_view whole;
    float *panel;
    float *strips; /* right factors, with the queries as their depth */
    size_t strip_cols;
} both_ways;

/* scores = the block's rows of `by_key`, times the panel */
void ISA(multiply_keys)(float *scores, tt_view by_key, const float *panel, block b);
/* panel += the block's columns of what take_transposed gave, times the scores */
void ISA(add_over_keys)(float *panel, tt_view transposed, const float *scores, block b);
/* The block's rows of `by_key` += scores times the rows of the queries that see those keys */
void ISA(add_over_queries)(const head *h, tt_view by_key, const float *scores, const both_ways *w,
                           block b);

INLINE void hide_later_keys(const head *h, float *scores, block b) {
    if (!h->instr->attention.causal) return;
    for (size_t key = tt_max(b.keys.begin, b.queries.begin + 1); key < b.keys.end; key++) {
        float *row = scores + (key - b.keys.begin) * TILE_COLS;
        for (size_t i = 0; b.queries.begin + i < key; i += LANES)
            store(row + i, choose(count_from(b.queries.begin + i) < (int32_t)key, splat(-INFINITY),
                                  load(row + i)));
    }
}

INLINE void clear_rows(tt_view view) {
    for (size_t row = 0; row < view.rows; row++)
        memset(row_of(view, row), 0, view.cols * sizeof(float));
}

/* In elements of a map. */
static inline size_t head_cost(const tt_instr *instr, size_t n_queries, size_t n_keys) {
    size_t scores = (n_queries + LANES) * (n_keys + LANES) / (instr->attention.causal ? 2 : 1);
    return 1 + scores * 2 * padded_width(instr) / TT_MULTIPLY_ADDS_PER_ELEMENT;
}

INLINE void for_my_heads(const tt_instr *instr, const tt_frame *frame, tt_team team,
                         void (*run)(head *)) {
    jobs heads = share_jobs(ISA(attention_work)(instr, frame), team);
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++) {
        size_t n_queries = length_of(tt_sequence_rows(frame, instr->a.axis, sequence));
        size_t n_keys = length_of(tt_sequence_rows(frame, instr->b.axis, sequence));
        for (size_t index = 0; index < instr->attention.heads; index++)
            if (takes_job(&heads, head_cost(instr, n_queries, n_keys)))
                run(&(head){instr, frame, sequence, index, n_queries, n_keys, team.scratch});
    }
}

#endif

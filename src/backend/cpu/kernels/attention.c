/* Attention with a running softmax, as in Dao et al. (2022): the sums so far are scaled down
 * whenever a block raises a query's largest score. */
#include "backend/cpu/kernels/heads.h"

typedef struct softmax {
    vec peaks[TILE_VECTORS], sums[TILE_VECTORS]; /* of scores, and of 2^(score - peak) */
    float *weighted;                             /* a panel of the values' sums */
    size_t n_values;
} softmax;

INLINE void scale_weighted(const softmax *s, size_t j, vec factor) {
    float *at = s->weighted + j * LANES;
    for (size_t i = 0; i < s->n_values; i++, at += TILE_COLS)
        store(at, load(at) * factor);
}

/* Turns the scores into weights. `vectors` is a constant. */
INLINE void weigh_vectors(softmax *s, float *scores, block b, size_t vectors) {
    float *end = scores + length_of(b.keys) * TILE_COLS;
    vec peaks[TILE_VECTORS], sums[TILE_VECTORS];
    UNROLL for (size_t j = 0; j < vectors; j++) {
        peaks[j] = s->peaks[j];
        sums[j] = splat(0);
    }
    for (const float *row = scores; row < end; row += TILE_COLS) {
        UNROLL for (size_t j = 0; j < vectors; j++) {
            peaks[j] = at_least(load(row + j * LANES), peaks[j]);
        }
    }
    for (float *row = scores; row < end; row += TILE_COLS) {
        UNROLL for (size_t j = 0; j < vectors; j++) {
            vec weight = vec_exp2(load(row + j * LANES) - peaks[j]);
            store(row + j * LANES, weight);
            sums[j] += weight;
        }
    }
    UNROLL for (size_t j = 0; j < vectors; j++) {
        vec factor = vec_exp2(s->peaks[j] - peaks[j]);
        if (b.keys.begin > 0) scale_weighted(s, j, factor);
        s->sums[j] = multiply_add(s->sums[j], factor, sums[j]);
        s->peaks[j] = peaks[j];
    }
}

static void weigh(softmax *s, float *scores, block b) {
    UNROLL for (size_t vectors = 1; vectors <= TILE_VECTORS; vectors++) {
        if (b.vectors == vectors) weigh_vectors(s, scores, b, vectors);
    }
}

static void finish(const softmax *s, tt_view norms) {
    for (size_t j = 0; j * LANES < norms.rows; j++) {
        scale_weighted(s, j, 1 / s->sums[j]);
        vec norm = multiply_add(s->peaks[j], splat((float)M_LN2), vec_log(s->sums[j]));
        for (size_t row = j * LANES; row < tt_min(norms.rows, (j + 1) * LANES); row++)
            *row_of(norms, row) = norm[row % LANES];
    }
}

static void attend(head *h) {
    const tt_instr *instr = h->instr;
    tt_view queries = part_of(h, instr->a), out = part_of(h, instr->out);
    tt_view norms = part_of(h, instr->also[TT_ATTENTION_NORMS]);
    if (h->n_keys == 0) {
        clear_rows(out);
        for (size_t row = 0; row < norms.rows; row++)
            *row_of(norms, row) = -INFINITY;
        return;
    }
    tt_view keys = take_keys(h);
    tt_view values = take_transposed(h, part_of(h, instr->in[TT_ATTENTION_VALUES]));
    float *panel = take(h, queries.cols * TILE_COLS), *scores = take(h, BLOCK_KEYS * TILE_COLS);
    softmax s = {.weighted = take(h, out.cols * TILE_COLS), .n_values = out.cols};
    for (block b = {0}; next_panel(h, &b);) {
        fill_panel(panel, queries, b.queries);
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            s.peaks[j] = splat(-INFINITY);
            s.sums[j] = splat(0);
        }
        while (next_block(h, &b)) {
            ISA(multiply_keys)(scores, keys, panel, b);
            hide_later_keys(h, scores, b);
            weigh(&s, scores, b);
            ISA(add_over_keys)(s.weighted, values, scores, b);
        }
        finish(&s, rows_of(norms, b.queries));
        empty_panel(rows_of(out, b.queries), s.weighted, scores);
    }
}

static size_t scratch_of(const tt_instr *instr, size_t n_queries, size_t n_keys) {
    (void)n_queries;
    return 2 * (n_keys + TILE_COLS) * padded_width(instr) + BLOCK_KEYS * TILE_COLS;
}

size_t ISA(attention_scratch)(const tt_instr *instr, const tt_frame *frame) {
    return largest_of(instr, frame, scratch_of);
}

size_t ISA(attention_work)(const tt_instr *instr, const tt_frame *frame) {
    return instr->attention.heads * total_of(instr, frame, head_cost);
}

void ISA(attention)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    for_my_heads(instr, frame, team, attend);
}

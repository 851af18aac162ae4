/* Attention's gradients. Each block's weights w are computed again from the saved norms. Then
 *
 *     by_scores = w (values by_out' - mean) / sqrt(d)      mean = a query's out . by_out
 *     by_queries' += keys' by_scores     by_keys += by_scores queries     by_values += w by_out */
#include "backend/cpu/kernels/heads.h"

static both_ways take_both_ways(head *h, tt_operand operand) {
    both_ways w = {part_of(h, operand)};
    w.panel = take(h, w.whole.cols * TILE_COLS);
    w.strips = take(h, tt_round_up(w.whole.cols, TILE_COLS) * TILE_COLS);
    w.strip_cols = even_width(w.whole.cols);
    return w;
}

static void fill_both_ways(const both_ways *w, tt_range queries) {
    fill_panel(w->panel, w->whole, queries);
    float *strip = w->strips;
    for (size_t col = 0; col < w->whole.cols; col += w->strip_cols) {
        size_t cols = tt_min(w->strip_cols, w->whole.cols - col);
        for (size_t i = 0; i < length_of(queries); i++)
            for (size_t j = 0; j < cols; j += LANES)
                store(strip + i * TILE_COLS + j,
                      load_some(row_of(w->whole, queries.begin + i) + col + j, cols - j, splat(0)));
        strip += TILE_COLS * TILE_COLS;
    }
}

/* What each query of a panel takes off its scores, and off their gradients. */
typedef struct offsets {
    float norms[TILE_COLS], means[TILE_COLS];
} offsets;

static offsets offsets_of(const head *h, tt_range queries) {
    tt_view norms = rows_of(part_of(h, h->instr->in[TT_ATTENTION_SAVED_NORMS]), queries);
    tt_view out = rows_of(part_of(h, h->instr->in[TT_ATTENTION_SAVED_OUT]), queries);
    tt_view by_out = rows_of(part_of(h, h->instr->in[TT_ATTENTION_BY_OUT]), queries);
    offsets o = {{0}};
    for (size_t row = 0; row < out.rows; row++) {
        vec sums = splat(0);
        for (size_t i = 0; i < out.cols; i += LANES)
            sums = multiply_add(load_some(row_of(out, row) + i, out.cols - i, splat(0)),
                                load_some(row_of(by_out, row) + i, out.cols - i, splat(0)), sums);
        o.means[row] = lane_sum(sums);
        o.norms[row] = *row_of(norms, row) * LOG2_E;
    }
    return o;
}

/* Turns the scores into weights, and the gradients by those into the ones by the scores. */
static void weigh(float *scores, float *by_weights, const offsets *o, block b, float scale) {
    for (size_t j = 0; j < b.vectors * LANES; j += LANES) {
        vec norm = load(o->norms + j), offset = load(o->means + j) * -scale;
        for (size_t i = j; i < length_of(b.keys) * TILE_COLS; i += TILE_COLS) {
            vec weight = vec_exp2(at_most(load(scores + i) - norm, splat(0)));
            store(scores + i, weight);
            store(by_weights + i,
                  weight * multiply_add(load(by_weights + i), splat(scale), offset));
        }
    }
}

static tt_view take_zeros(head *h, size_t rows, size_t cols) {
    tt_view zeros = take_rows(h, rows, cols);
    memset(zeros.data, 0, rows * zeros.stride * sizeof(float));
    return zeros;
}

static void differentiate(head *h) {
    const tt_instr *instr = h->instr;
    tt_view by_queries = part_of(h, instr->out);
    if (h->n_keys == 0) {
        clear_rows(by_queries);
        return;
    }
    tt_view keys = take_keys(h), transposed_keys = take_transposed(h, part_of(h, instr->b));
    tt_view values = take_copy(h, part_of(h, instr->in[TT_ATTENTION_VALUES]), 1);
    tt_view by_keys = take_zeros(h, h->n_keys, keys.cols);
    tt_view by_values = take_zeros(h, h->n_keys, values.cols);
    both_ways queries = take_both_ways(h, instr->a);
    both_ways by_out = take_both_ways(h, instr->in[TT_ATTENTION_BY_OUT]);
    float *weights = take(h, BLOCK_KEYS * TILE_COLS), *by_scores = take(h, BLOCK_KEYS * TILE_COLS);
    float *by_panel = take(h, keys.cols * TILE_COLS);
    for (block b = {0}; next_panel(h, &b);) {
        fill_both_ways(&queries, b.queries);
        fill_both_ways(&by_out, b.queries);
        offsets o = offsets_of(h, b.queries);
        while (next_block(h, &b)) {
            ISA(multiply_keys)(weights, keys, queries.panel, b);
            hide_later_keys(h, weights, b);
            ISA(multiply_keys)(by_scores, values, by_out.panel, b);
            weigh(weights, by_scores, &o, b, 1 / sqrtf((float)keys.cols));
            ISA(add_over_queries)(h, by_values, weights, &by_out, b);
            ISA(add_over_queries)(h, by_keys, by_scores, &queries, b);
            ISA(add_over_keys)(by_panel, transposed_keys, by_scores, b);
        }
        empty_panel(rows_of(by_queries, b.queries), by_panel, weights);
    }
    scale_rows(part_of(h, instr->also[TT_ATTENTION_BY_KEYS]), by_keys, 1);
    scale_rows(part_of(h, instr->also[TT_ATTENTION_BY_VALUES]), by_values, 1);
}

static size_t scratch_of(const tt_instr *instr, size_t n_queries, size_t n_keys) {
    (void)n_queries;
    size_t width = padded_width(instr);
    return 5 * n_keys * width + (5 * width + 2 * TILE_COLS + 2 * BLOCK_KEYS) * TILE_COLS;
}

size_t ISA(attention_grad_scratch)(const tt_instr *instr, const tt_frame *frame) {
    return largest_of(instr, frame, scratch_of);
}

void ISA(attention_grad)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    for_my_heads(instr, frame, team, differentiate);
}

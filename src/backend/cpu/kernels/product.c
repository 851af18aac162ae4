/* out = steps(a b). Each thread takes one rectangle of the result and packs what it needs itself,
 * so threads never wait for each other inside a product. */
#include "backend/cpu/kernels/multiplier.h"

typedef struct product {
    const tt_instr *instr;
    const tt_frame *frame;
    const multiplier *multiplier;
    tt_view a, b, out;
    tt_view read_by_steps; /* the first of their operands that is as large as the result */
    size_t depth;
    size_t block_rows, block_cols, block_depth;
    float *packed_right, *packed_left;
    tt_cuts cuts;
    uint32_t slice_depths[1 << TT_MOST_SLICE_LEVELS];
} product;

typedef struct block {
    tt_range rows, cols, depth;
    size_t words; /* that the depth takes when packed */
} block;

static void run_whole_vectors(const multiplier *m, const tile *t, size_t rows, size_t cols) {
    if (t->n_slices > 1)
        m->run_sliced_tile(t);
    else
        m->run_tile(t, rows, tt_divide_up(cols, LANES));
}

/* A tile that would reach past the edge of the result is computed beside it. */
static void run_ragged_tile(const multiplier *m, tile t, size_t rows, size_t cols) {
    float spare[TILE_ROWS][TILE_COLS] = {{0}};
    float *c = t.c;
    size_t c_stride = t.c_stride;
    for (size_t i = 0; t.continues && i < rows; i++)
        memcpy(spare[i], c + i * c_stride, cols * sizeof *c);
    t.c = spare[0];
    t.c_stride = TILE_COLS;
    run_whole_vectors(m, &t, rows, cols);
    for (size_t i = 0; i < rows; i++)
        memcpy(c + i * c_stride, spare[i], cols * sizeof *c);
}

INLINE tt_view part_of(tt_view view, tt_range rows, tt_range cols) {
    return (tt_view){row_of(view, rows.begin) + cols.begin, length_of(rows), length_of(cols),
                     view.stride};
}

/* Rows that the tiles to come fetch between them, so many each. */
typedef struct errand {
    tt_view left;
    size_t each;
} errand;

static errand errand_for(size_t n_tiles, tt_view rows) {
    return (errand){rows, tt_min(TILE_ROWS, tt_divide_up(rows.rows, n_tiles))};
}

/* The last tiles do it, so that what they fetch is still in the cache when it is needed. */
static size_t take_share(errand *e, size_t n_tiles_after, span *spans) {
    size_t count = 0;
    for (; count < e->each && e->left.rows > n_tiles_after * e->each; count++, e->left.rows--) {
        spans[count] = (span){e->left.data, e->left.cols};
        e->left.data = row_of(e->left, 1);
    }
    return count;
}

/* The left factor of the strip from `row` on. A packed one is also given as rows of its depth. */
static tt_view left_of_strip(const product *p, block part, size_t row) {
    tt_range rows = {row, tt_min(row + TILE_ROWS, part.rows.end)};
    if (!p->instr->transpose_a && !p->multiplier->convert_rows)
        return part_of(p->a, rows, part.depth);
    float *first = p->packed_left + (row - part.rows.begin) * part.words;
    return (tt_view){first, TILE_ROWS, part.words, part.words};
}

enum { NEXT_OUT, NEXT_LEFT, FOR_STEPS, STRIP_ERRANDS };

static void plan_errands(const product *p, block part, tt_range rows, size_t n_tiles,
                         errand errands[STRIP_ERRANDS]) {
    tt_range next = {rows.end, tt_min(rows.end + TILE_ROWS, part.rows.end)};
    size_t next_left = length_of(next) ? next.begin : part.rows.begin;
    bool has_steps = part.depth.end == p->depth && p->read_by_steps.data;
    errands[NEXT_OUT] = errand_for(n_tiles, part_of(p->out, next, part.cols));
    errands[NEXT_LEFT] = errand_for(n_tiles, left_of_strip(p, part, next_left));
    errands[FOR_STEPS] =
        has_steps ? errand_for(n_tiles, part_of(p->read_by_steps, rows, part.cols)) : (errand){0};
}

static void multiply_strip(const product *p, block part, size_t row, errand *next_right) {
    tt_range rows = {row, tt_min(row + TILE_ROWS, part.rows.end)};
    size_t n_tiles = tt_divide_up(length_of(part.cols), TILE_COLS);
    size_t n_strips_after = tt_divide_up(part.rows.end - rows.end, TILE_ROWS);
    errand errands[STRIP_ERRANDS];
    plan_errands(p, part, rows, n_tiles, errands);
    span ahead[(STRIP_ERRANDS + 1) * TILE_ROWS];
    tt_view left = left_of_strip(p, part, row);
    tile t = {.a = left.data,
              .a_stride = p->instr->transpose_a ? PACKED : left.stride,
              .b = p->packed_right,
              .c = row_of(p->out, row) + part.cols.begin,
              .c_stride = p->out.stride,
              .depth = part.words,
              .continues = part.depth.begin > 0,
              .n_slices = p->cuts.count,
              .slice_depths = p->slice_depths,
              .ahead = ahead};
    for (size_t col = part.cols.begin, after = n_tiles; after-- > 0; col += TILE_COLS) {
        size_t height = length_of(rows), cols = tt_min(TILE_COLS, part.cols.end - col);
        t.n_ahead = 0;
        for (size_t i = 0; i < STRIP_ERRANDS; i++)
            t.n_ahead += take_share(&errands[i], after, ahead + t.n_ahead);
        t.n_ahead += take_share(next_right, n_strips_after * n_tiles + after, ahead + t.n_ahead);
        if (t.n_slices > 1 ? height == TILE_ROWS && cols == TILE_COLS : cols % LANES == 0)
            run_whole_vectors(p->multiplier, &t, height, cols);
        else
            run_ragged_tile(p->multiplier, t, height, cols);
        t.b += t.depth * TILE_COLS;
        t.c += TILE_COLS;
    }
    if (part.depth.end == p->depth) ISA(apply_steps)(p->instr, p->frame, rows, part.cols);
}

static void multiply_block(const product *p, block part, block next) {
    bool transposed = p->instr->transpose_b;
    p->multiplier->pack_right(p->b, transposed, (stretch){part.depth, p->cuts}, part.cols,
                              p->packed_right);
    size_t n_tiles = tt_divide_up(length_of(part.rows), TILE_ROWS) *
                     tt_divide_up(length_of(part.cols), TILE_COLS);
    errand next_right = errand_for(n_tiles, transposed ? part_of(p->b, next.cols, next.depth)
                                                       : part_of(p->b, next.depth, next.cols));
    for (size_t row = part.rows.begin; row < part.rows.end; row += TILE_ROWS)
        multiply_strip(p, part, row, &next_right);
}

/* The next of as few pieces as possible, at most `limit` long and about equal, in whole units. */
static tt_range next_piece(size_t begin, size_t end, size_t limit, size_t unit) {
    size_t pieces = tt_max(1, tt_divide_up(end - begin, limit));
    size_t length = tt_round_up(tt_divide_up(end - begin, pieces), unit);
    return (tt_range){begin, tt_min(begin + length, end)};
}

/* Blocks follow one another by columns, then by depth, then by rows. Past the last come no rows. */
static block block_after(const product *p, block whole, block part) {
    if (part.cols.end == whole.cols.end) {
        if (part.depth.end == whole.depth.end) {
            part.rows = next_piece(part.rows.end, whole.rows.end, p->block_rows, TILE_ROWS);
            if (length_of(part.rows) == 0) return (block){{0}};
            part.depth.end = 0;
        }
        part.depth = next_piece(part.depth.end, whole.depth.end, p->block_depth, LINE_FLOATS);
        part.words = words_in(p->multiplier, (stretch){part.depth, p->cuts});
        part.cols.end = whole.cols.begin;
    }
    part.cols = next_piece(part.cols.end, whole.cols.end, p->block_cols, TILE_COLS);
    return part;
}

static void prepare_left(const product *p, block part) {
    const multiplier *m = p->multiplier;
    if (p->instr->transpose_a)
        m->pack_left(p->a, (stretch){part.depth, p->cuts}, part.rows, p->packed_left);
    else if (m->convert_rows)
        m->convert_rows(part_of(p->a, part.rows, part.depth), p->packed_left);
}

/* Even without any depth there are blocks, which write the zeros. */
static void multiply_rectangle(const product *p, tt_range rows, tt_range cols) {
    block whole = {rows, cols, {0, p->depth}};
    block part = block_after(p, whole, (block){{rows.begin, rows.begin}, cols, whole.depth});
    while (length_of(part.rows) > 0) {
        if (part.cols.begin == cols.begin) prepare_left(p, part);
        block next = block_after(p, whole, part);
        multiply_block(p, part, next);
        part = next;
    }
}

/* Into how many bands of rows to cut the result; each band is then cut into columns. The best cut
 * gives the busiest thread the least to multiply and to pack. */
static size_t best_row_cuts(const product *p, size_t threads) {
    const size_t packing_cost = 8; /* of one element, in multiply-adds */
    size_t best = 1, least = SIZE_MAX;
    for (size_t cuts = 1; cuts <= threads; cuts++) {
        if (threads % cuts) continue;
        size_t rows = tt_round_up(tt_divide_up(p->out.rows, cuts), TILE_ROWS);
        size_t cols = tt_round_up(tt_divide_up(p->out.cols, threads / cuts), TILE_COLS);
        size_t cost = rows * cols + packing_cost * (cols + (p->instr->transpose_a ? 2 * rows : 0));
        if (cost >= least) continue;
        least = cost;
        best = cuts;
    }
    return best;
}

/* The tree of slices is added up in a tile's registers, so a sliced product takes its whole depth
 * at once, in blocks that are narrower to match. */
static void choose_blocks(product *p, tt_team team) {
    const multiplier *m = p->multiplier;
    p->cuts = p->instr->transpose_a ? tt_cuts_of(p->frame, p->instr->a) : tt_uncut(p->depth);
    for (size_t i = 0; i < p->cuts.count; i++)
        p->slice_depths[i] = (uint32_t)words_for(m, length_of(tt_cut_rows(p->cuts, i)));
    size_t words = BLOCK_DEPTH;
    if (p->cuts.count > 1) words = tt_max(words, words_in(m, (stretch){{0, p->depth}, p->cuts}));
    p->block_depth = words * m->terms_per_word;
    size_t cols = (size_t)BLOCK_DEPTH * BLOCK_COLS / words;
    p->block_cols = tt_max(1, cols / TILE_COLS) * TILE_COLS;
    size_t rows = tt_min(BLOCK_ROWS, team.scratch_floats / words - p->block_cols);
    p->block_rows = rows / TILE_ROWS * TILE_ROWS;
    p->packed_right = team.scratch;
    p->packed_left = team.scratch + words * p->block_cols;
}

/* A sliced product packs at least one tile's factors at their whole depth. */
size_t ISA(product_scratch)(const tt_instr *instr, const tt_frame *frame) {
    bool is_sliced = tt_sums_samples(instr) && frame->n_slices > 1;
    return is_sliced ? tt_resolve(frame, instr->a).rows * (TILE_COLS + TILE_ROWS) : 0;
}

size_t ISA(product_work)(const tt_instr *instr, const tt_frame *frame) {
    return ISA(a_elements)(instr, frame) * instr->out.cols / TT_MULTIPLY_ADDS_PER_ELEMENT;
}

static tt_view first_large_operand(const tt_instr *instr, const tt_frame *frame) {
    for (const tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++)
        if (step->x.cols > 1 && !tt_is_fixed_row(step->x)) return tt_resolve(frame, step->x);
    return (tt_view){0};
}

void ISA(product)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    product p; /* without an initialiser, which would clear all of slice_depths */
    p.instr = instr;
    p.frame = frame;
    p.multiplier = ISA(multiplier_for)(frame);
    p.a = tt_resolve(frame, instr->a);
    p.b = tt_resolve(frame, instr->b);
    p.out = tt_resolve(frame, instr->out);
    p.depth = instr->transpose_a ? p.a.rows : p.a.cols;
    p.read_by_steps = first_large_operand(instr, frame);
    choose_blocks(&p, team);
    size_t row_cuts = best_row_cuts(&p, team.size), col_cuts = tt_max(1, team.size / row_cuts);
    tt_range rows = share_in_units(p.out.rows, TILE_ROWS, team.index / col_cuts, row_cuts);
    tt_range cols = share_in_units(p.out.cols, TILE_COLS, team.index % col_cuts, col_cuts);
    if (length_of(cols) > 0) multiply_rectangle(&p, rows, cols);
}

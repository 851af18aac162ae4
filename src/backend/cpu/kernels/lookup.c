/* Products with a sparse left factor. Apart from clearing the gradient, they cost in proportion to
 * its entries, whatever the number of classes. */
#include "backend/cpu/kernels/set.h"

typedef struct entry {
    size_t index;
    float value;
} entry;

INLINE size_t entries_per_row(size_t cols) {
    return tt_divide_up(cols, 2);
}

INLINE entry entry_at(tt_view x, size_t row, size_t i) {
    const float *cells = row_of(x, row);
    return (entry){(size_t)cells[i], x.cols == 1 ? 1 : cells[x.cols / 2 + i]};
}

INLINE void add_scaled(float *sums, const float *values, size_t count, float factor) {
    for (size_t i = 0; i < count; i += LANES)
        store_some(sums + i, count - i,
                   multiply_add(load_some(values + i, count - i, splat(0)), splat(factor),
                                load_some(sums + i, count - i, splat(0))));
}

size_t ISA(lookup_work)(const tt_instr *instr, const tt_frame *frame) {
    return ISA(out_elements)(instr, frame) * entries_per_row(instr->a.cols);
}

void ISA(lookup)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view x = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++) {
        float *sums = memset(row_of(out, row), 0, out.cols * sizeof *sums);
        for (size_t i = 0; i < entries_per_row(x.cols); i++) {
            entry e = entry_at(x, row, i);
            if (!b.data)
                sums[e.index] += e.value;
            else if (!instr->transpose_b)
                add_scaled(sums, row_of(b, e.index), out.cols, e.value);
            else
                for (size_t col = 0; col < out.cols; col++)
                    sums[col] += e.value * row_of(b, col)[e.index];
        }
    }
}

/* For the gradient, threads share out the classes. Each class has a list of its uses, by row. */
typedef struct use {
    uint32_t next; /* 0 at the end */
    uint32_t row, slice;
    float value;
} use;

typedef struct use_lists {
    uint32_t *firsts; /* by class; 0 for none */
    use *uses;
} use_lists;

static void list_uses(use_lists lists, tt_view x, tt_cuts cuts, tt_range classes) {
    memset(lists.firsts + classes.begin, 0, length_of(classes) * sizeof *lists.firsts);
    uint32_t count = 0;
    for (size_t slice = cuts.count; slice-- > 0;) {
        tt_range rows = tt_cut_rows(cuts, slice);
        for (size_t row = rows.end; row-- > rows.begin;) {
            for (size_t i = entries_per_row(x.cols); i-- > 0;) {
                entry e = entry_at(x, row, i);
                if (e.index < classes.begin || e.index >= classes.end) continue;
                lists.uses[++count] =
                    (use){lists.firsts[e.index], (uint32_t)row, (uint32_t)slice, e.value};
                lists.firsts[e.index] = count;
            }
        }
    }
}

enum { MOST_SUBTREES = TT_MOST_SLICE_LEVELS + 1 };

/* The sum of tt_slices_sum, less the slices without a use: adding their zeros would change nothing.
 * Two slices meet in the tree at the highest bit in which their numbers differ, so of two
 * neighbouring gaps the one with the smaller difference closes first. The result is the first row
 * of `subtrees`. */
static void sum_uses(const use *uses, uint32_t at, tt_view b, float *subtrees) {
    uint32_t gaps[MOST_SUBTREES]; /* after each subtree */
    for (size_t top = 0; at; top++) {
        uint32_t slice = uses[at].slice;
        memset(subtrees + top * b.cols, 0, b.cols * sizeof *subtrees);
        for (; at && uses[at].slice == slice; at = uses[at].next)
            add_scaled(subtrees + top * b.cols, row_of(b, uses[at].row), b.cols, uses[at].value);
        uint32_t gap = at ? slice ^ uses[at].slice : UINT32_MAX;
        for (; top > 0 && gaps[top - 1] < gap; top--)
            add_to(subtrees + (top - 1) * b.cols, subtrees + top * b.cols, b.cols);
        gaps[top] = gap;
    }
}

INLINE size_t n_classes_of(const tt_instr *instr) {
    return instr->transpose_b ? instr->out.cols : instr->out.rows;
}

size_t ISA(lookup_grad_scratch)(const tt_instr *instr, const tt_frame *frame) {
    size_t n_uses = tt_resolve(frame, instr->a).rows * entries_per_row(instr->a.cols) + 1;
    return MOST_SUBTREES * instr->b.cols + n_classes_of(instr) +
           n_uses * sizeof(use) / sizeof(float);
}

size_t ISA(lookup_grad_work)(const tt_instr *instr, const tt_frame *frame) {
    return ISA(out_elements)(instr, frame) + ISA(a_elements)(instr, frame) * instr->b.cols;
}

static void clear_block(tt_view view, tt_range rows, tt_range cols) {
    for (size_t row = rows.begin; row < rows.end; row++)
        memset(row_of(view, row) + cols.begin, 0, length_of(cols) * sizeof(float));
}

void ISA(lookup_grad)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out), b = tt_resolve(frame, instr->b);
    tt_range classes = tt_share(n_classes_of(instr), team.index, team.size), all = {0, b.cols};
    bool transposed = instr->transpose_b;
    float *sum = team.scratch;
    uint32_t *firsts = (void *)(sum + MOST_SUBTREES * b.cols);
    use_lists lists = {firsts, (void *)(firsts + n_classes_of(instr))};
    list_uses(lists, tt_resolve(frame, instr->a), tt_cuts_of(frame, instr->a), classes);
    clear_block(out, transposed ? all : classes, transposed ? classes : all);
    for (size_t index = classes.begin; index < classes.end; index++) {
        if (!firsts[index]) continue;
        sum_uses(lists.uses, firsts[index], b, sum);
        if (!transposed)
            memcpy(row_of(out, index), sum, b.cols * sizeof *sum);
        else
            for (size_t col = 0; col < b.cols; col++)
                row_of(out, col)[index] = sum[col];
    }
}

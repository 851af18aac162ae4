/* Products with a sparse left factor, element by element. */
#include "backend/fused.h"
#include "backend/reference/instructions.h"

static size_t n_entries(tt_view x) {
    return tt_divide_up(x.cols, 2);
}

static size_t index_at(tt_view x, size_t row, size_t entry) {
    return (size_t)*at(x, row, entry);
}

static double value_at(tt_view x, size_t row, size_t entry) {
    return x.cols == 1 ? 1 : *at(x, row, n_entries(x) + entry);
}

static double right_factor(const tt_instr *instr, tt_view b, size_t index, size_t col) {
    if (!b.data) return index == col;
    return instr->transpose_b ? *at(b, col, index) : *at(b, index, col);
}

void tt_reference_lookup(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out);
    tt_view x = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            double sum = 0;
            for (size_t i = 0; i < n_entries(x); i++)
                sum += value_at(x, row, i) * right_factor(instr, b, index_at(x, row, i), col);
            *at(out, row, col) = sum;
        }
    }
}

typedef struct gradient_element {
    tt_view x, b;
    size_t index, col;
} gradient_element;

static double sum_of_uses(const void *user, tt_range rows) {
    const gradient_element *e = user;
    double sum = 0;
    for (size_t row = rows.begin; row < rows.end; row++)
        for (size_t i = 0; i < n_entries(e->x); i++)
            if (index_at(e->x, row, i) == e->index)
                sum += value_at(e->x, row, i) * *at(e->b, row, e->col);
    return sum;
}

void tt_reference_lookup_grad(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out);
    gradient_element e = {tt_resolve(frame, instr->a), tt_resolve(frame, instr->b)};
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            e.index = instr->transpose_b ? col : row;
            e.col = instr->transpose_b ? row : col;
            *at(out, row, col) = tt_slices_sum(tt_cuts_of(frame, instr->a), sum_of_uses, &e);
        }
    }
}

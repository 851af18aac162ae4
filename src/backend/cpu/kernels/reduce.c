/* Sums and maxima along rows and columns. */
#include <assert.h>
#include <math.h>

#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/rows.h"

enum { SUMMED_COLS = 512 }; /* at a time, so that the sums of all subtrees stay in the cache */
enum { SUMMED_ROWS = 8 };   /* at a time, so that as many streams come from memory */

static void add_rows(float *sums, const float *first, size_t stride, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        vec sum = load_some(sums + i, count - i, splat(0));
        UNROLL for (size_t row = 0; row < SUMMED_ROWS; row++) {
            sum += load_some(first + row * stride + i, count - i, splat(0));
        }
        store_some(sums + i, count - i, sum);
    }
}

/* As tt_slices_sum, for many columns at once. */
static void sum_columns(tt_view a, tt_cuts cuts, size_t first, size_t count, float *out) {
    float subtrees[TT_MOST_SLICE_LEVELS + 1][SUMMED_COLS];
    size_t top = 0;
    for (size_t slice = 0; slice < cuts.count; slice++, top++) {
        tt_range rows = tt_cut_rows(cuts, slice);
        memset(subtrees[top], 0, count * sizeof *out);
        size_t row = rows.begin;
        for (; row + SUMMED_ROWS <= rows.end; row += SUMMED_ROWS)
            add_rows(subtrees[top], row_of(a, row) + first, a.stride, count);
        for (; row < rows.end; row++)
            add_to(subtrees[top], row_of(a, row) + first, count);
        for (size_t bits = slice; bits & 1; bits >>= 1, top--)
            add_to(subtrees[top - 1], subtrees[top], count);
    }
    memcpy(out + first, subtrees[0], count * sizeof *out);
}

void ISA(column_sum)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view a = tt_resolve(frame, instr->a);
    float *out = tt_resolve(frame, instr->out).data;
    assert(out);
    tt_range cols = share_in_units(a.cols, LINE_FLOATS, team.index, team.size);
    for (size_t col = cols.begin; col < cols.end; col += SUMMED_COLS)
        sum_columns(a, tt_cuts_of(frame, instr->a), col, tt_min(SUMMED_COLS, cols.end - col), out);
}

static float row_log_sum_exp(const float *values, size_t count) {
    float largest = row_max(values, count);
    vec sums = splat(0);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        sums += vec_exp(load(values + i) - largest);
    if (i < count) sums += vec_exp(load_some(values + i, count - i, splat(-INFINITY)) - largest);
    return largest + logf(lane_sum(sums));
}

static size_t row_argmax(const float *values, size_t count) {
    float largest = row_max(values, count);
    vec earliest = splat(-INFINITY); /* negated */
    for (size_t i = 0; i < count; i += LANES) {
        ivec is_less = load_some(values + i, count - i, splat(-INFINITY)) < largest;
        earliest = at_least(earliest, choose(is_less, splat(-INFINITY), -to_float(count_from(i))));
    }
    return (size_t)-lane_max(earliest);
}

static float reduce_row(tt_opcode opcode, tt_view a, tt_view b, size_t row) {
    const float *values = row_of(a, row);
    switch (opcode) {
    case TT_ROW_SUM: return row_sum(values, a.cols);
    case TT_ROW_LOG_SUM_EXP: return row_log_sum_exp(values, a.cols);
    case TT_ROW_ARGMAX: return (float)row_argmax(values, a.cols);
    default: return values[(size_t)*row_of(b, row)];
    }
}

void ISA(row_reduce)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view a = tt_resolve(frame, instr->a), b = tt_resolve(frame, instr->b);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++)
        *row_of(out, row) = reduce_row(instr->opcode, a, b, row);
}

/* Short runs are summed in float, and their totals in double, so the error does not grow. */
double ISA(sum_of_squares)(const float *values, size_t count) {
    const size_t run = (size_t)32 * LANES;
    double total = 0;
    for (size_t first = 0; first < count; first += run) {
        vec sums = splat(0);
        for (size_t i = first; i < tt_min(first + run, count); i += LANES) {
            vec v = load_some(values + i, count - i, splat(0));
            sums = multiply_add(v, v, sums);
        }
        total += lane_sum(sums);
    }
    return total;
}

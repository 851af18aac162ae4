/* Rows brought to mean 0 and variance 1. A row is read again from the cache, so the variance comes
 * from the deviations and does not cancel. */
#include <math.h>

#include "backend/cpu/kernels/rows.h"
#include "backend/fused.h"

/* Returns the inverse deviation. */
static float standardize_row(float *out, const float *a, size_t count, float epsilon) {
    float mean = row_sum(a, count) / (float)count;
    vec squares = splat(0);
    for (size_t i = 0; i < count; i += LANES) {
        vec deviation = load_some(a + i, count - i, splat(mean)) - mean;
        squares = multiply_add(deviation, deviation, squares);
    }
    float factor = 1 / sqrtf(lane_sum(squares) / (float)count + epsilon);
    for (size_t i = 0; i < count; i += LANES)
        store_some(out + i, count - i, (load_some(a + i, count - i, splat(0)) - mean) * factor);
    return factor;
}

void ISA(standardize)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_view factors = tt_resolve(frame, instr->also[TT_INVERSE_DEVIATION]);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++)
        *row_of(factors, row) =
            standardize_row(row_of(out, row), row_of(a, row), a.cols, (float)instr->epsilon);
}

/* factor (by_y - mean(by_y) - y mean(by_y y)) */
static void gradient_row(float *out, const float *by_y, const float *y, size_t count,
                         float factor) {
    vec sums = splat(0), products = splat(0);
    for (size_t i = 0; i < count; i += LANES) {
        vec gradient = load_some(by_y + i, count - i, splat(0));
        sums += gradient;
        products = multiply_add(gradient, load_some(y + i, count - i, splat(0)), products);
    }
    vec mean = splat(lane_sum(sums) / (float)count);
    vec along_y = splat(lane_sum(products) / (float)count);
    for (size_t i = 0; i < count; i += LANES) {
        vec shared = multiply_add(load_some(y + i, count - i, splat(0)), along_y, mean);
        store_some(out + i, count - i, (load_some(by_y + i, count - i, mean) - shared) * factor);
    }
}

void ISA(standardize_grad)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out);
    tt_view by_y = tt_resolve(frame, instr->a), y = tt_resolve(frame, instr->b);
    tt_view factors = tt_resolve(frame, instr->in[TT_INVERSE_DEVIATION]);
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++)
        gradient_row(row_of(out, row), row_of(by_y, row), row_of(y, row), y.cols,
                     *row_of(factors, row));
}

#include <math.h>

#include "backend/fused.h"
#include "backend/reference/instructions.h"

void tt_reference_standardize(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    tt_view factors = tt_resolve(frame, instr->also[TT_INVERSE_DEVIATION]);
    for (size_t row = 0; row < out.rows; row++) {
        double sum = 0, squares = 0;
        for (size_t col = 0; col < a.cols; col++)
            sum += *at(a, row, col);
        double mean = sum / (double)a.cols;
        for (size_t col = 0; col < a.cols; col++)
            squares += pow(*at(a, row, col) - mean, 2);
        double factor = 1 / sqrt(squares / (double)a.cols + instr->epsilon);
        for (size_t col = 0; col < a.cols; col++)
            *at(out, row, col) = (*at(a, row, col) - mean) * factor;
        *at(factors, row, 0) = factor;
    }
}

void tt_reference_standardize_grad(const tt_instr *instr, const tt_frame *frame, double *scratch) {
    (void)scratch;
    tt_view out = tt_resolve(frame, instr->out);
    tt_view by_y = tt_resolve(frame, instr->a), y = tt_resolve(frame, instr->b);
    tt_view factors = tt_resolve(frame, instr->in[TT_INVERSE_DEVIATION]);
    for (size_t row = 0; row < out.rows; row++) {
        double sum = 0, along_y = 0;
        for (size_t col = 0; col < y.cols; col++) {
            sum += *at(by_y, row, col);
            along_y += *at(by_y, row, col) * *at(y, row, col);
        }
        for (size_t col = 0; col < y.cols; col++) {
            double shared = (sum + along_y * *at(y, row, col)) / (double)y.cols;
            *at(out, row, col) = (*at(by_y, row, col) - shared) * *at(factors, row, 0);
        }
    }
}

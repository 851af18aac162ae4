/* What the reference's recurrent cells share. */
#ifndef TUTTI_BACKEND_REFERENCE_CELLS_H
#define TUTTI_BACKEND_REFERENCE_CELLS_H

#include "backend/reference/instructions.h"

/* The frame that a cell takes at step t of a sequence. */
static inline size_t row_of_step(const tt_instr *instr, tt_range rows, size_t t) {
    return instr->cell.backwards ? rows.end - 1 - t : rows.begin + t;
}

static inline double or_zero(tt_view optional, size_t row, size_t col) {
    return optional.data ? *at(optional, row, col) : 0;
}

static inline void write_row(tt_view optional, size_t row, const double *values) {
    for (size_t col = 0; col < optional.cols; col++)
        *at(optional, row, col) = values[col];
}

static inline double times_row(const tt_frame *frame, const double *x, tt_view matrix, size_t row) {
    double sum = 0;
    for (size_t col = 0; col < matrix.cols; col++)
        sum += as_factor(frame, x[col]) * as_factor(frame, *at(matrix, row, col));
    return sum;
}

static inline double times_column(const tt_frame *frame, const double *x, tt_view matrix,
                                  size_t col) {
    double sum = 0;
    for (size_t row = 0; row < matrix.rows; row++)
        sum += as_factor(frame, x[row]) * as_factor(frame, *at(matrix, row, col));
    return sum;
}

#endif

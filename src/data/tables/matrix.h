/* Where a matrix's values lie and how they are coded. It has no pointers, so it can be cached, and
 * a part of a matrix is described like a whole one. */
#ifndef TUTTI_DATA_TABLES_MATRIX_H
#define TUTTI_DATA_TABLES_MATRIX_H

#include "base/error.h"

typedef enum tt_coding {
    TT_CODING_REAL,
    TT_CODING_SIGNED,
    TT_CODING_UNSIGNED,
    TT_CODING_LINEAR,      /* Kaldi's CM2 and CM3: steps from `least` to `least + range` */
    TT_CODING_PERCENTILES, /* Kaldi's CM: four such steps for each column, and bytes between them */
    TT_CODING_TEXT         /* `first` and the steps refer to its numbers, once they are parsed */
} tt_coding;

typedef struct tt_matrix {
    uint64_t first; /* the offset of the first value */
    uint64_t start; /* of the text, or of the first column's percentiles */
    union {
        uint64_t text_end;
        struct {
            float least, range;
        };
    };
    uint32_t rows, columns;
    uint32_t row_step, column_step; /* in values */
    uint8_t coding, value_bytes;
    bool is_big_endian;
} tt_matrix;

enum { TT_PERCENTILE_BYTES = 8 }; /* for each column */

typedef struct tt_span {
    uint64_t begin, end;
} tt_span;

/* The bytes of the file that decoding needs. */
tt_span tt_matrix_span(const tt_matrix *matrix);

/* Both ends count, from 0. The caller has checked them. */
void tt_matrix_keep_rows(tt_matrix *matrix, uint32_t first, uint32_t last);
void tt_matrix_keep_columns(tt_matrix *matrix, uint32_t first, uint32_t last);
/* Not for compressed ones. */
void tt_matrix_transpose(tt_matrix *matrix);

/* These write row after row. `bytes` are those of the span, or the parsed numbers of text. */
void tt_matrix_to_floats(const tt_matrix *matrix, const uint8_t *bytes, float *values);
/* Not for compressed ones, which are floats by definition. */
void tt_matrix_to_doubles(const tt_matrix *matrix, const uint8_t *bytes, double *values);

TT_MUST_USE tutti_status tt_check_finite_frames(const float *values, size_t n_frames, size_t dim);
/* For the value with this index, row after row. */
TT_MUST_USE tutti_status tt_fail_not_finite(size_t index, size_t dim);

static inline size_t tt_matrix_size(const tt_matrix *matrix) {
    return (size_t)matrix->rows * matrix->columns;
}

/* Whether floats hold its values exactly. */
static inline bool tt_matrix_has_floats(const tt_matrix *matrix) {
    return matrix->coding == TT_CODING_LINEAR || matrix->coding == TT_CODING_PERCENTILES ||
           (matrix->coding == TT_CODING_REAL && matrix->value_bytes <= sizeof(float));
}

#endif

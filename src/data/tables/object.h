/* What a table holds for one key: any of Kaldi's objects, binary or text, or a NumPy array. */
#ifndef TUTTI_DATA_TABLES_OBJECT_H
#define TUTTI_DATA_TABLES_OBJECT_H

#include "base/text.h"
#include "data/tables/matrix.h"
#include "data/tables/scanner.h"

typedef enum tt_object_kind {
    TT_OBJECT_MATRIX,
    TT_OBJECT_VECTOR,   /* a matrix of one row */
    TT_OBJECT_STACK,    /* `n_layers` matrices, of which the first is described */
    TT_OBJECT_INTEGERS, /* they are the numbers */
    TT_OBJECT_POSTERIOR /* the numbers are a class, its weight, the next class and so on */
} tt_object_kind;

/* Its memory is reused from one object to the next. A zeroed one is empty. */
typedef struct tt_object {
    tt_object_kind kind;
    tt_span span; /* all of it, in the file */
    tt_matrix matrix;
    uint32_t n_layers;
    uint64_t layer_bytes;
    TT_ARRAY(double) numbers;
    TT_ARRAY(size_t) frame_ends; /* of a posterior, among the numbers */
    tt_text word;
} tt_object;

/* Reads the object that starts here. The values of a binary matrix are left in the file. */
TT_MUST_USE tutti_status tt_object_read(tt_object *object, tt_scanner *scanner);
void tt_object_free(tt_object *object);

/* What tt_matrix_to_floats needs for the object's matrix, valid until the scanner moves. */
TT_MUST_USE tutti_status tt_object_fetch(const tt_object *object, tt_scanner *scanner,
                                         const uint8_t **bytes);
/* Makes it integers or a posterior, or fails because it holds no labels. */
TT_MUST_USE tutti_status tt_object_to_labels(tt_object *object, tt_scanner *scanner);
/* Makes a binary matrix a stack of its rows, and a single row or column one of its values. */
void tt_object_split(tt_object *object);
/* Whether it is a posterior with a frame that is not a single class of weight 1. */
bool tt_object_is_soft(const tt_object *object);

/* The three syntaxes, for tt_object_read. The first two start after their mark. */
#define TT_KALDI_BINARY_MARK "\0B"
#define TT_NPY_MARK "\x93NUMPY"
TT_MUST_USE tutti_status tt_read_kaldi_binary(tt_object *object, tt_scanner *scanner);
TT_MUST_USE tutti_status tt_read_npy(tt_object *object, tt_scanner *scanner);
TT_MUST_USE tutti_status tt_read_kaldi_text(tt_object *object, tt_scanner *scanner);

static inline bool tt_is_int32(double number) {
    return number >= INT32_MIN && number <= INT32_MAX && number == (double)(int32_t)number;
}

#endif

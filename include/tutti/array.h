/* Data in the caller's own memory, on its way into a network or out of one. */
#ifndef TUTTI_ARRAY_H
#define TUTTI_ARRAY_H

#include "tutti/status.h"

typedef enum tutti_type { TUTTI_FLOAT32, TUTTI_FLOAT64, TUTTI_INT32, TUTTI_INT64 } tutti_type;

/* The samples of one node: rows that follow one another without padding. Sequences of the lengths
 * 3, 1, 2 are the rows  a0 a1 a2 | b0 | c0 c1.
 *
 * An input takes real numbers, which enter as floats, or integers with a `dim` of 1: each is then
 * the number of a class, and stands for its one-hot row. */
typedef struct tutti_array {
    const char *name; /* of the node */
    const void *data;
    size_t n_rows, dim;
    tutti_type type;
    const size_t *lengths; /* NULL unless the rows are sequences */
    size_t n_sequences;
} tutti_array;

/* A minibatch is a list of *items*. If any array has lengths, the items are sequences, and an array
 * without lengths has one row for each. Otherwise the items are rows. An array for an input that is
 * not needed is passed over. Calls only borrow a batch. */
typedef struct tutti_batch {
    const tutti_array *arrays;
    size_t n_arrays; /* 0 for an empty minibatch */
    /* Unless NULL, only these items count: in this order, and as often as they are named. */
    const size_t *indices;
    size_t n_indices;
    /* By default all workers pass the same batch, and each takes its share. A local batch is this
     * worker's own part of the minibatch. */
    bool is_local;
} tutti_batch;

#endif

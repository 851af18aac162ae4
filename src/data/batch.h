/* One worker's share of a minibatch: the same rows in each of several columns. */
#ifndef TUTTI_DATA_BATCH_H
#define TUTTI_DATA_BATCH_H

#include "base/error.h"
#include "base/slices.h"

typedef struct tt_column_info {
    const char *name;
    size_t dim;             /* values in a row, or classes */
    bool holds_classes;     /* a row is one int32_t class, not `dim` floats */
    const char *dim_origin; /* where the user gave the dimension; may be NULL */
} tt_column_info;

/* A run of rows that is one whole utterance. */
typedef struct tt_batch_utterance {
    const char *key;
    uint64_t number; /* its place in the script or file, from 0, skipped ones counted */
    size_t first_row, n_rows;
} tt_batch_utterance;

typedef struct tt_batch {
    size_t n_rows;              /* here; may be 0 */
    size_t n_global_rows;       /* on all workers; 0 only after the last minibatch */
    const void *const *columns; /* one for each stream: rows one after another, without padding */
    const uint64_t *row_keys;   /* a function of pass and sample id alone; they key dropout */
    tt_slices slices;           /* if the plan asks for any */

    const tt_batch_utterance *utterances; /* only under TT_WHOLE_UTTERANCES */
    size_t n_utterances;
} tt_batch;

#endif

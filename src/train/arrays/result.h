/* A node's values on their way to the caller, in the model's own type. */
#ifndef TUTTI_TRAIN_ARRAYS_RESULT_H
#define TUTTI_TRAIN_ARRAYS_RESULT_H

#include "train/program/runner.h"
#include "tutti/array.h"

/* A zeroed one is empty. */
typedef struct tt_result {
    tt_buffer rows;
    tt_buffer lengths; /* of size_t, for a node with frames in a batch of sequences */
} tt_result;

void tt_result_free(tt_result *result);
void tt_result_clear(tt_result *result);
/* Appends an output of the batch that the runner has run. */
TT_MUST_USE tutti_status tt_result_append(tt_result *result, const tt_runner *runner,
                                          size_t output);
/* The array points into the result. */
tutti_array tt_result_array(const tt_result *result, const tutti_model *model, tutti_node node);

#endif

/* A part of a batch, as a batch of its own, for running a large one in pieces. */
#ifndef TUTTI_TRAIN_PROGRAM_PART_H
#define TUTTI_TRAIN_PROGRAM_PART_H

#include "train/program/feeds.h"

/* It borrows the rows of the whole. A zeroed one is ready to use. */
typedef struct tt_part {
    tt_batch batch;
    TT_ARRAY(const void *) columns;
    TT_ARRAY(const uint32_t *) starts;
    TT_ARRAY(uint32_t) start_values;
} tt_part;

/* Part `index` of `count`, with about equal rows. Sequences stay whole, so it may be empty. */
TT_MUST_USE tutti_status tt_part_take(tt_part *part, const tt_batch *whole, tt_columns columns,
                                      size_t index, size_t count);
void tt_part_free(tt_part *part);

#endif

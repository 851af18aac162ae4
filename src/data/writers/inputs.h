/* The files that a task reads, known by device and inode, so that no output replaces one. */
#ifndef TUTTI_DATA_WRITERS_INPUTS_H
#define TUTTI_DATA_WRITERS_INPUTS_H

#include "data/index/corpus.h"

/* A zeroed set is empty. It borrows its paths. */
typedef struct tt_inputs {
    TT_ARRAY(struct tt_known_file) files;
    bool is_sorted;
} tt_inputs;

/* Passes over NULL, and over a file that does not exist. */
TT_MUST_USE tutti_status tt_inputs_add(tt_inputs *inputs, const char *path);
TT_MUST_USE tutti_status tt_inputs_add_corpus(tt_inputs *inputs, const tt_corpus *corpus);
/* Fails if `output` is one of them, under any name. */
TT_MUST_USE tutti_status tt_inputs_protect(tt_inputs *inputs, const char *output);
void tt_inputs_free(tt_inputs *inputs);

#endif

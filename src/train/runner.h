/* A compiled program, bound to a model and to the columns of the batches that will feed it. */
#ifndef TUTTI_TRAIN_RUNNER_H
#define TUTTI_TRAIN_RUNNER_H

#include "data/reader.h"
#include "graph/compile.h"
#include "store/model.h"

typedef struct tt_columns {
    const tt_column_info *items;
    size_t count;
} tt_columns;

static inline tt_columns tt_columns_of(const tutti_reader *reader) {
    tt_columns columns = {0};
    columns.items = tt_reader_columns(reader, &columns.count);
    return columns;
}

typedef struct tt_feed {
    size_t column;
    tt_type type;
    tt_operand place;
} tt_feed;

typedef struct tt_runner {
    tutti_model *model;
    tt_program program;
    TT_ARRAY(tt_feed) feeds;
    tt_frame frame;
    size_t next_instr;
    TT_ARRAY(double) scores; /* one for each row of capacity */
} tt_runner;

/* The column that feeds an input. Fails if there is none, or if its size is another. */
TT_MUST_USE tutti_status tt_find_column(tt_columns columns, const tt_node *input, size_t *column);

/* Close the runner even after a failure. A zeroed one may be closed too. */
TT_MUST_USE tutti_status tt_runner_open(tt_runner *runner, tutti_model *model, tt_goal goal,
                                        tt_columns columns);
void tt_runner_close(tt_runner *runner);

/* Takes in a batch, which must live until the program has run. Allocates only when it is larger
 * than all before it. */
TT_MUST_USE tutti_status tt_runner_feed(tt_runner *runner, const tt_batch *batch);
/* Goes on until so many instructions have run on this batch. */
void tt_runner_advance(tt_runner *runner, size_t n_instrs);
/* Feeds the batch and runs the whole program. */
TT_MUST_USE tutti_status tt_runner_run(tt_runner *runner, const tt_batch *batch);

void tt_runner_download(const tt_runner *runner, size_t output, void *to, tt_type type);
/* For outputs with one value for each sample: the number of rows, then each output's sum. */
void tt_runner_totals(tt_runner *runner, double *totals);

#endif

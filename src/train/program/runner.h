/* A compiled program, bound to a model and to the columns of the batches that will feed it. */
#ifndef TUTTI_TRAIN_PROGRAM_RUNNER_H
#define TUTTI_TRAIN_PROGRAM_RUNNER_H

#include "comm/comm.h"
#include "graph/compile.h"
#include "store/model.h"
#include "train/program/axes.h"
#include "train/program/feeds.h"
#include "train/totals.h"

typedef struct tt_runner {
    tutti_model *model;
    tt_comm *comm; /* the workers that run the program in unison; NULL if it runs by itself */
    tt_program program;
    tt_feeds feeds;
    tt_axes axes;
    tt_frame frame;
    size_t next_instr;
    TT_ARRAY(double) staged; /* values on their way through the host */
} tt_runner;

/* Close the runner even after a failure. A zeroed one may be closed too. */
TT_MUST_USE tutti_status tt_runner_open(tt_runner *runner, tutti_model *model, tt_goal goal,
                                        tt_columns columns);
void tt_runner_close(tt_runner *runner);
/* Warns of features that may not be of the kind that the model is trained with. */
void tt_runner_doubt_features(const tt_runner *runner, tt_columns columns, tt_notifier notifier);

/* Takes in a batch, which must live until the program has run. Allocates only when it is larger
 * than all before it. */
TT_MUST_USE tutti_status tt_runner_feed(tt_runner *runner, const tt_batch *batch);
/* Makes room for the carried state of so many slots, before any batch needs it. */
TT_MUST_USE tutti_status tt_runner_reserve_slots(tt_runner *runner, size_t n_slots);
/* Goes on until at least so many instructions have run on this batch. */
TT_MUST_USE tutti_status tt_runner_advance(tt_runner *runner, size_t n_instrs);
/* Feeds the batch, runs the whole program, and waits for the device. */
TT_MUST_USE tutti_status tt_runner_run(tt_runner *runner, const tt_batch *batch);

static inline tt_operand tt_runner_output(const tt_runner *runner, size_t output) {
    return runner->program.outputs.items[2 * output];
}

/* The rows that an output has in the present batch. */
static inline const tt_rows *tt_runner_rows(const tt_runner *runner, size_t output) {
    return &runner->frame.axes[tt_runner_output(runner, output).axis];
}

void tt_runner_download(const tt_runner *runner, size_t output, void *to, tt_type type);
/* For outputs with one value for each sample: adds their sums and weights to `totals`. */
void tt_runner_add_scores(tt_runner *runner, tt_totals *totals);

#endif

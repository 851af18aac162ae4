/* A built-in model, ready to train. */
#ifndef TUTTI_BENCH_BUILTIN_H
#define TUTTI_BENCH_BUILTIN_H

#include "bench/batches.h"
#include "train/trainer.h"

typedef struct tt_builtin {
    const tt_bench_model *model;
    tutti_job *job;
    tt_bench_share share;
    tutti_graph *graph;
    tt_column_info columns[TT_BENCH_COLUMNS];
    tt_batch round[TT_BENCH_MOST_MINIBATCHES];
    size_t n_batches;
    tt_arena arena;
} tt_builtin;

/* Close it even after a failure. */
TT_MUST_USE tutti_status tt_builtin_open(tt_builtin *builtin, const char *name, tutti_job *job,
                                         tt_bench_share share);
void tt_builtin_close(tt_builtin *builtin);

/* Momentum SGD on a new model, for minibatches like `batch`. Stop it even after a failure. */
TT_MUST_USE tutti_status tt_builtin_start(const tt_builtin *builtin, tutti_model_options options,
                                          double rate, const tt_batch *batch,
                                          tutti_trainer **trainer);
void tt_builtin_stop(tutti_trainer *trainer);

#define TT_BUILTIN_RATE 0.01 /* PyTorch's 0.001, at unit gain */

#endif

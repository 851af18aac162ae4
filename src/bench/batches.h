/* Minibatches of random data, already in memory. */
#ifndef TUTTI_BENCH_BATCHES_H
#define TUTTI_BENCH_BATCHES_H

#include "base/arena.h"
#include "bench/models.h"
#include "data/batch.h"

enum { TT_BENCH_FEATURES, TT_BENCH_LABELS, TT_BENCH_COLUMNS };

typedef struct tt_bench_share {
    size_t worker, workers;
    bool is_sliced; /* as reproducible mode needs it */
} tt_bench_share;

/* One worker's share. With `first_frame` above 0, its sequences go on from the last minibatch. */
TT_MUST_USE tutti_status tt_bench_batch(const tt_bench_model *model, tt_bench_minibatch shape,
                                        uint32_t first_frame, tt_bench_share share, tt_arena *arena,
                                        tt_batch *batch);

#endif

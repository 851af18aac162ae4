/* Minibatches of random data, already in memory. */
#ifndef TUTTI_BENCH_BATCHES_H
#define TUTTI_BENCH_BATCHES_H

#include "base/arena.h"
#include "data/batch.h"
#include "models.h"

enum { BENCH_FEATURES, BENCH_LABELS, BENCH_COLUMNS };

typedef struct bench_share {
    size_t worker, workers;
    bool is_sliced; /* as reproducible mode needs it */
} bench_share;

/* One worker's share. With `first_frame` above 0, its sequences go on from the last minibatch. */
TT_MUST_USE tutti_status bench_batch(const bench_model *model, bench_minibatch shape,
                                     uint32_t first_frame, bench_share share, tt_arena *arena,
                                     tt_batch *batch);

#endif

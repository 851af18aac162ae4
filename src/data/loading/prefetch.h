/* A thread that assembles minibatches ahead of their use, into a ring of reused buffers. */
#ifndef TUTTI_DATA_LOADING_PREFETCH_H
#define TUTTI_DATA_LOADING_PREFETCH_H

#include "data/loading/assembler.h"
#include "data/loading/thread.h"

enum { TT_RING_SIZE = 4 };

typedef struct tt_prefetcher {
    tt_assembler assembler;
    tt_batch_buffer ring[TT_RING_SIZE];

    tt_thread thread;         /* its lock guards what follows */
    uint64_t n_made, n_taken; /* the one taken last is still in use */
    bool has_ended;           /* with an empty batch, or with the failure */
    tt_failure failure;
} tt_prefetcher;

void tt_prefetcher_init(tt_prefetcher *prefetcher, tt_orders *orders, tt_window *window);
void tt_prefetcher_free(tt_prefetcher *prefetcher);

/* Abandons any earlier plan. */
TT_MUST_USE tutti_status tt_prefetcher_start(tt_prefetcher *prefetcher, const tt_chooser *chooser,
                                             const tt_read_plan *plan, uint64_t *n_samples);
/* A failure comes in its turn, after the batches before it. */
TT_MUST_USE tutti_status tt_prefetcher_next(tt_prefetcher *prefetcher, const tt_batch **batch);

#endif

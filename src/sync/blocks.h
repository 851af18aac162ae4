/* Tells a method that exchanges models when a *block*, the training between two exchanges, is over.
 */
#ifndef TUTTI_SYNC_BLOCKS_H
#define TUTTI_SYNC_BLOCKS_H

#include "sync/sync.h"

/* A method's default block is the shorter of these two. */
typedef struct tt_block_policy {
    const char *method; /* as messages name it */
    double samples_per_worker;
    double blocks_per_epoch;
    bool averages; /* the workers' changes, instead of adding them up */
} tt_block_policy;

extern const tt_block_policy tt_block_momentum_policy;

/* Under an asynchronous method, `global` is what it would be if all workers kept this one's pace.
 */
typedef struct tt_block_fill {
    double local, global, steps;
} tt_block_fill;

/* The start of such a method's own struct. */
typedef struct tt_block_sync {
    tt_sync base;
    const tt_block_policy *policy;
    tt_arena arena;
    tutti_schedule sizes;
    tutti_block_unit unit;
    double workers;

    uint64_t epoch, minibatch_size;
    tt_block_fill fill;
    const char *fill_name; /* in a shard */
    bool has_noted, has_warned;
} tt_block_sync;

TT_MUST_USE tutti_status tt_blocks_open(tt_block_sync *blocks, const tt_block_policy *policy,
                                        const tutti_sync_options *options, tt_states *states);
void tt_blocks_close(tt_block_sync *blocks);
/* The method's `configure` hook. */
void tt_blocks_configure(tt_sync *sync, uint64_t epoch, uint64_t minibatch_size);

/* Counts a step, and tells whether the block is full. Under a synchronous method, all workers get
 * the same answer. */
bool tt_blocks_add(tt_block_sync *blocks, tt_step_counts counts);
/* Collective. Takes over the mean of the old workers' counts. `*goes_on` tells whether they were in
 * the middle of an epoch, under this same method. */
TT_MUST_USE tutti_status tt_blocks_inherit(tt_block_sync *blocks, const tt_heritage *heritage,
                                           bool *goes_on);
/* Starts a new block, and returns what the last one held. */
tt_block_fill tt_blocks_restart(tt_block_sync *blocks);

#endif

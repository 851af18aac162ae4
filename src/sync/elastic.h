/* What the two forms of elastic averaging share. */
#ifndef TUTTI_SYNC_ELASTIC_H
#define TUTTI_SYNC_ELASTIC_H

#include "sync/blocks.h"

enum { TT_ELASTIC_SAMPLES_PER_WORKER = 4096, TT_ELASTIC_BLOCKS_PER_EPOCH = 64 };

/* The options' rate or the default. Fails if it is not stable. */
TT_MUST_USE tutti_status tt_elastic_rate(const tt_block_sync *blocks,
                                         const tutti_sync_options *options, double *rate);

static inline double tt_elastic_rate_for(tutti_elastic_options options, double workers) {
    return options.rate == 0 ? 0.9 / workers : options.rate;
}

#endif

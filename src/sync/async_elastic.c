/* Asynchronous elastic averaging. After each block of its own, a worker and the centre c move
 * towards each other:  d = rate (w - c);  w -= d;  c += d. */
#include <math.h>

#include "sync/elastic.h"
#include "sync/replica.h"
#include "sync/served.h"

static const tt_block_policy policy = {"asynchronous elastic averaging",
                                       TT_ELASTIC_SAMPLES_PER_WORKER, TT_ELASTIC_BLOCKS_PER_EPOCH,
                                       .averages = true};

typedef struct async_elastic {
    tt_served_sync served;
    tutti_elastic_options options;
    double rate;
} async_elastic;

static tutti_status open_async_elastic(tt_sync *sync, const tutti_sync_options *options,
                                       tt_states *states) {
    async_elastic *self = (async_elastic *)sync;
    self->options = options->elastic;
    TT_TRY(tt_served_open(&self->served, &policy, options, states, NULL));
    return tt_elastic_rate(&self->served.blocks, options, &self->rate);
}

static tutti_status exchange(tt_sync *sync) {
    async_elastic *self = (async_elastic *)sync;
    if (tt_blocks_restart(&self->served.blocks).local == 0) return TUTTI_OK;
    tt_replica_copy(sync, self->served.parcel, sync->scope.model->values);
    return tt_served_trade(&self->served, TT_TRADE_ATTRACT, self->rate);
}

static tutti_status after_update(tt_sync *sync, tt_step_counts counts, bool *reset_learner) {
    *reset_learner = false;
    return tt_blocks_add((tt_block_sync *)sync, counts) ? exchange(sync) : TUTTI_OK;
}

static tutti_status end_epoch(tt_sync *sync, bool *reset_learner) {
    *reset_learner = false;
    TT_TRY(exchange(sync));
    return tt_served_agree((tt_served_sync *)sync);
}

/* Each old worker trades once more: this is the mean over all the orders in which they might. */
static tutti_status inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    async_elastic *self = (async_elastic *)sync;
    void *values = sync->scope.model->values;
    bool goes_on = *reset_learner = false;
    TT_TRY(tt_served_inherit(&self->served, heritage, &goes_on));
    double workers = (double)heritage->n_workers;
    double kept = self->served.blocks.fill.local > 0
                      ? pow(1 - tt_elastic_rate_for(self->options, workers), workers)
                      : 1;
    if (goes_on) tt_replica_blend(sync, values, 1 - kept, values, kept, self->served.parcel);
    return TUTTI_OK;
}

const tt_sync_method tt_sync_async_elastic = {
    .size = sizeof(async_elastic),
    .keeps_own_models = true,
    .is_asynchronous = true,
    .open = open_async_elastic,
    .configure = tt_blocks_configure,
    .begin_epoch = tt_served_begin_epoch,
    .after_update = after_update,
    .pause = tt_served_pause,
    .end_epoch = end_epoch,
    .inherit = inherit,
    .close = tt_served_close,
};

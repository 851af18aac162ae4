/* Elastic averaging (Zhang, Choromanska and LeCun 2015). The workers' models stay apart, each tied
 * to a centre c of which all have a copy. After each block:
 *
 *     d_r = rate (w_r - c);   w_r -= d_r;   c += sum d_r
 */
#include "sync/elastic.h"

#include "sync/replica.h"

static const tt_block_policy policy = {"elastic averaging", TT_ELASTIC_SAMPLES_PER_WORKER,
                                       TT_ELASTIC_BLOCKS_PER_EPOCH, .averages = true};

typedef struct elastic {
    tt_block_sync blocks;
    tutti_elastic_options options;
    double rate;
    void *centre, *move;
} elastic;

/* An exchange multiplies the gap between the centre and the mean of the n models that take part by
 * 1 - (n + 1) rate. */
tutti_status tt_elastic_rate(const tt_block_sync *blocks, const tutti_sync_options *options,
                             double *rate) {
    double at_once = blocks->base.method->is_asynchronous ? 1 : blocks->workers;
    *rate = tt_elastic_rate_for(options->elastic, blocks->workers);
    if (*rate > 0 && *rate < 2 / (at_once + 1)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "the elastic rate is %g, but %s on %.0f worker(s) is stable only above 0 and "
                   "below %g: from there on, each exchange overshoots the centre by more",
                   *rate, blocks->policy->method, blocks->workers, 2 / (at_once + 1));
}

static tutti_status open_elastic(tt_sync *sync, const tutti_sync_options *options,
                                 tt_states *states) {
    elastic *self = (elastic *)sync;
    self->options = options->elastic;
    TT_TRY(tt_blocks_open(&self->blocks, &policy, options, states));
    TT_TRY(tt_elastic_rate(&self->blocks, options, &self->rate));
    TT_TRY(tt_replica_open(sync, "elastic_centre", &states->shared, &self->centre));
    sync->agreed = self->centre;
    return tt_replica_open(sync, NULL, NULL, &self->move);
}

static tutti_status begin_epoch(tt_sync *sync) {
    elastic *self = (elastic *)sync;
    tt_blocks_restart(&self->blocks);
    tt_replica_copy(sync, self->centre, sync->scope.model->values);
    return TUTTI_OK;
}

static tutti_status exchange(elastic *self) {
    const tt_sync *sync = &self->blocks.base;
    void *values = sync->scope.model->values;
    if (tt_blocks_restart(&self->blocks).global == 0) return TUTTI_OK;
    tt_replica_blend(sync, self->move, 1, values, -1, self->centre);
    tt_replica_blend(sync, values, 1, values, -self->rate, self->move);
    TT_TRY(tt_replica_sum(sync, self->move));
    tt_replica_blend(sync, self->centre, 1, self->centre, self->rate, self->move);
    return TUTTI_OK;
}

static tutti_status after_update(tt_sync *sync, tt_step_counts counts, bool *reset_learner) {
    elastic *self = (elastic *)sync;
    *reset_learner = false;
    return tt_blocks_add(&self->blocks, counts) ? exchange(self) : TUTTI_OK;
}

static tutti_status end_epoch(tt_sync *sync, bool *reset_learner) {
    elastic *self = (elastic *)sync;
    *reset_learner = false;
    TT_TRY(exchange(self));
    tt_replica_copy(sync, sync->scope.model->values, self->centre);
    return TUTTI_OK;
}

static tutti_status inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    elastic *self = (elastic *)sync;
    void *values = sync->scope.model->values;
    bool goes_on = *reset_learner = false;
    TT_TRY(tt_blocks_inherit(&self->blocks, heritage, &goes_on));
    double workers = (double)heritage->n_workers;
    double pull =
        self->blocks.fill.global > 0 ? workers * tt_elastic_rate_for(self->options, workers) : 0;
    if (goes_on) tt_replica_blend(sync, values, pull, values, 1 - pull, self->centre);
    return TUTTI_OK;
}

static void close_elastic(tt_sync *sync) {
    elastic *self = (elastic *)sync;
    tt_replica_close(sync, self->centre);
    tt_replica_close(sync, self->move);
    tt_blocks_close(&self->blocks);
}

const tt_sync_method tt_sync_elastic = {
    .size = sizeof(elastic),
    .keeps_own_models = true,
    .open = open_elastic,
    .configure = tt_blocks_configure,
    .begin_epoch = begin_epoch,
    .after_update = after_update,
    .end_epoch = end_epoch,
    .inherit = inherit,
    .close = close_elastic,
};

/* Model averaging. After each block, with n_r samples on worker r:  w = sum n_r w_r / sum n_r. */
#include "sync/blocks.h"
#include "sync/replica.h"

static const tt_block_policy policy = {"model averaging", 40000, 32, .averages = true};

typedef struct averaging {
    tt_block_sync blocks;
    bool equal_weights;
    void *sum; /* apart from the model, which a failed exchange must leave whole */
} averaging;

static tutti_status open_averaging(tt_sync *sync, const tutti_sync_options *options,
                                   tt_states *states) {
    averaging *self = (averaging *)sync;
    self->equal_weights = options->averaging.equal_weights;
    TT_TRY(tt_blocks_open(&self->blocks, &policy, options, states));
    TT_TRY(tt_replica_open(sync, "average", &states->shared, &self->sum));
    sync->agreed = self->sum;
    return TUTTI_OK;
}

static tutti_status begin_epoch(tt_sync *sync) {
    averaging *self = (averaging *)sync;
    tt_blocks_restart(&self->blocks);
    tt_replica_copy(sync, self->sum, sync->scope.model->values);
    return TUTTI_OK;
}

static tutti_status exchange(tt_sync *sync, bool *reset_learner) {
    averaging *self = (averaging *)sync;
    void *values = sync->scope.model->values;
    tt_block_fill fill = tt_blocks_restart(&self->blocks);
    *reset_learner = false;
    if (fill.global == 0) return TUTTI_OK;
    double weight = self->equal_weights ? 1 / self->blocks.workers : fill.local / fill.global;
    tt_replica_blend(sync, self->sum, weight, values, 0, NULL);
    TT_TRY(tt_replica_sum(sync, self->sum));
    tt_replica_copy(sync, values, self->sum);
    return TUTTI_OK;
}

static tutti_status after_update(tt_sync *sync, tt_step_counts counts, bool *reset_learner) {
    bool is_full = tt_blocks_add(&((averaging *)sync)->blocks, counts);
    return is_full ? exchange(sync, reset_learner) : TUTTI_OK;
}

static tutti_status inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    averaging *self = (averaging *)sync;
    bool goes_on = *reset_learner = false;
    TT_TRY(tt_blocks_inherit(&self->blocks, heritage, &goes_on));
    if (!goes_on || self->equal_weights) return TUTTI_OK;
    return tt_replica_inherit(sync, heritage, "values", sync->scope.model->values,
                              self->blocks.fill_name);
}

static void close_averaging(tt_sync *sync) {
    averaging *self = (averaging *)sync;
    tt_replica_close(sync, self->sum);
    tt_blocks_close(&self->blocks);
}

const tt_sync_method tt_sync_averaging = {
    .size = sizeof(averaging),
    .keeps_own_models = true,
    .open = open_averaging,
    .configure = tt_blocks_configure,
    .begin_epoch = begin_epoch,
    .after_update = after_update,
    .end_epoch = exchange,
    .inherit = inherit,
    .close = close_averaging,
};

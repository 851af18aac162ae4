/* Block momentum, or BMUF (Chen and Huo 2016). All workers start a block from W. With a momentum k
 * and a rate z, it ends with
 *
 *     g = (1 - k) z sum (W - w_r);   step = k step + g;   W -= what the form says;   w_r = W
 */
#include <math.h>

#include "base/schedule.h"
#include "sync/blocks.h"
#include "sync/replica.h"

/* A learner that is cleared needs a long block to gather its momentum again. */
const tt_block_policy tt_block_momentum_policy = {"block momentum", 120000, 4};

typedef struct block_momentum {
    tt_block_sync blocks;
    tutti_block_momentum_options options;
    void *start, *step, *change;
    bool has_warned;
} block_momentum;

static tutti_status adopt_options(block_momentum *self) {
    tutti_block_momentum_options *o = &self->options;
    if ((unsigned)o->form > TUTTI_BLOCK_TWO_MODELS)
        return TT_FAIL(TUTTI_ERR_USAGE, "%d is no form of block momentum", (int)o->form);
    if (o->rate == 0) o->rate = 1;
    TT_TRY(tt_check_range(o->rate, "the block learning rate", 0, INFINITY));
    return tt_schedule_adopt(&o->momentum, &self->blocks.arena, "the block momentum", 0,
                             o->as_time_constant ? INFINITY : 1);
}

static tutti_status open_block_momentum(tt_sync *sync, const tutti_sync_options *options,
                                        tt_states *states) {
    block_momentum *self = (block_momentum *)sync;
    self->options = options->block_momentum;
    TT_TRY(tt_blocks_open(&self->blocks, &tt_block_momentum_policy, options, states));
    TT_TRY(adopt_options(self));
    TT_TRY(tt_replica_open(sync, "block_start", &states->shared, &self->start));
    sync->agreed = self->start;
    TT_TRY(tt_replica_open(sync, "block_step", &states->shared, &self->step));
    return tt_replica_open(sync, NULL, NULL, &self->change);
}

static tutti_status begin_epoch(tt_sync *sync) {
    block_momentum *self = (block_momentum *)sync;
    tt_blocks_restart(&self->blocks);
    tt_replica_copy(sync, self->start, sync->scope.model->values);
    return TUTTI_OK;
}

/* From the samples of all workers: a worker's own count would give each another model. */
static double momentum_for(const block_momentum *self, double n_samples, double workers) {
    const tutti_block_momentum_options *o = &self->options;
    if (o->momentum.count == 0) return 1 - 1 / workers;
    double value = tt_schedule_at(o->momentum, self->blocks.epoch, 0);
    return o->as_time_constant && value > 0 ? exp(-n_samples / value) : value;
}

static void warn_of_overshoot(block_momentum *self, double gain) {
    if (self->has_warned || gain * self->blocks.workers < 2) return;
    self->has_warned = true;
    tt_warn(self->blocks.base.scope.notifier,
            "(1 - block momentum) * block learning rate * workers is %g, and from 2 up a block "
            "overshoots; raise the momentum, or lower the rate",
            gain * self->blocks.workers);
}

static void take_step(block_momentum *self, double momentum, double gain) {
    const tt_sync *sync = &self->blocks.base;
    tutti_block_form form = self->options.form;
    double reach = form == TUTTI_BLOCK_CLASSICAL    ? 1
                   : form == TUTTI_BLOCK_TWO_MODELS ? momentum
                                                    : 1 + momentum;
    tt_replica_blend(sync, self->step, momentum, self->step, gain, self->change);
    tt_replica_blend(sync, self->start, 1, self->start, -reach, self->step);
    if (form == TUTTI_BLOCK_TWO_MODELS)
        tt_replica_blend(sync, self->start, 1, self->start, -gain, self->change);
}

static tutti_status exchange(tt_sync *sync, bool *reset_learner) {
    block_momentum *self = (block_momentum *)sync;
    void *values = sync->scope.model->values;
    double n_samples = tt_blocks_restart(&self->blocks).global;
    if (n_samples == 0) return TUTTI_OK;
    double momentum = momentum_for(self, n_samples, self->blocks.workers);
    double gain = (1 - momentum) * self->options.rate;
    warn_of_overshoot(self, gain);
    tt_replica_blend(sync, self->change, 1, self->start, -1, values);
    TT_TRY(tt_replica_sum(sync, self->change));
    take_step(self, momentum, gain);
    tt_replica_copy(sync, values, self->start);
    *reset_learner = !self->options.keep_learner_state;
    return TUTTI_OK;
}

static tutti_status after_update(tt_sync *sync, tt_step_counts counts, bool *reset_learner) {
    bool is_full = tt_blocks_add(&((block_momentum *)sync)->blocks, counts);
    return is_full ? exchange(sync, reset_learner) : TUTTI_OK;
}

/* The sum of the old workers' changes is so many times that of their mean. */
static tutti_status inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    block_momentum *self = (block_momentum *)sync;
    void *values = sync->scope.model->values;
    bool goes_on = false;
    TT_TRY(tt_blocks_inherit(&self->blocks, heritage, &goes_on));
    double n_samples = self->blocks.fill.global, workers = (double)heritage->n_workers;
    if (n_samples == 0) return TUTTI_OK;
    double momentum = momentum_for(self, n_samples, workers);
    tt_replica_blend(sync, self->change, 1, self->start, -1, values);
    take_step(self, momentum, (1 - momentum) * self->options.rate * workers);
    tt_replica_copy(sync, values, self->start);
    *reset_learner = !self->options.keep_learner_state;
    return TUTTI_OK;
}

static void close_block_momentum(tt_sync *sync) {
    block_momentum *self = (block_momentum *)sync;
    tt_replica_close(sync, self->start);
    tt_replica_close(sync, self->step);
    tt_replica_close(sync, self->change);
    tt_blocks_close(&self->blocks);
}

const tt_sync_method tt_sync_block_momentum = {
    .size = sizeof(block_momentum),
    .keeps_own_models = true,
    .open = open_block_momentum,
    .configure = tt_blocks_configure,
    .begin_epoch = begin_epoch,
    .after_update = after_update,
    .end_epoch = exchange,
    .inherit = inherit,
    .close = close_block_momentum,
};

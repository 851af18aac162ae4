/* Asynchronous SGD, as CNTK's DataParallelASGD. After each block of its own, a worker adds what it
 * has learnt to the central model, and goes on from a fresh copy. In a pipeline that copy is the
 * answer to its previous push, so that the worker computes while the present one travels. */
#include <math.h>

#include "sync/replica.h"
#include "sync/served.h"

static const tt_block_policy waiting = {"asynchronous SGD", 256, 64};
/* Its models are staler, which shorter blocks make up for. */
static const tt_block_policy pipelined = {"asynchronous SGD", 64, 256};

typedef struct asgd {
    tt_served_sync served;
    tutti_asgd_options options;
    void *fetched; /* the model that this block began with */
    /* Earlier epochs count by their mean over the workers, so a ramp goes on with other workers. */
    double earlier_pushes, pushes;
} asgd;

static tutti_status adopt_options(tutti_asgd_options *o) {
    if ((unsigned)o->ramp > TUTTI_RAMP_STAIRCASE)
        return TT_FAIL(TUTTI_ERR_USAGE, "%d is no kind of ramp", (int)o->ramp);
    if (o->ramp_start == 0) o->ramp_start = 0.1;
    if (o->ramp_pushes == 0) o->ramp_pushes = 256;
    if (o->ramp_start > 0 && o->ramp_start <= 1) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "a ramp's start is %g, but must be above 0 and at most 1",
                   o->ramp_start);
}

static tutti_status open_asgd(tt_sync *sync, const tutti_sync_options *options, tt_states *states) {
    asgd *self = (asgd *)sync;
    const char *name = sync->scope.name;
    bool pipeline = options->asgd.pipeline;
    self->options = options->asgd;
    TT_TRY(adopt_options(&self->options));
    TT_TRY(tt_served_open(&self->served, pipeline ? &pipelined : &waiting, options, states,
                          pipeline ? &states->own : NULL));
    TT_TRY(tt_replica_open(sync, "fetched", &states->own, &self->fetched));
    sync->agreed = self->fetched;
    TT_TRY(tt_state_add(&states->own, name, TT_HOST_ARRAY("pushes", &self->pushes, TT_DOUBLE)));
    return tt_state_add(&states->shared, name,
                        TT_HOST_ARRAY("earlier_pushes", &self->earlier_pushes, TT_DOUBLE));
}

static tutti_status begin_epoch(tt_sync *sync) {
    asgd *self = (asgd *)sync;
    self->pushes = 0;
    tt_replica_copy(sync, self->fetched, sync->scope.model->values);
    return tt_served_begin_epoch(sync);
}

/* The share of its change that a worker's push number `push`, from 1, carries. */
static double ramp_at(const tutti_asgd_options *o, double push) {
    double progress = push / (double)o->ramp_pushes;
    if (o->ramp == TUTTI_RAMP_NONE) return 1;
    return fmin(1, o->ramp == TUTTI_RAMP_LINEAR ? o->ramp_start + (1 - o->ramp_start) * progress
                                                : o->ramp_start * (floor(progress) + 1));
}

/* `fetched` holds the change, and the parcel the answer to the previous push. */
static tutti_status push_in_pipeline(asgd *self, double share) {
    const tt_sync *sync = &self->served.blocks.base;
    TT_TRY(tt_served_await_trade(&self->served));
    tt_replica_copy(sync, sync->scope.model->values, self->served.parcel);
    tt_replica_blend(sync, self->served.parcel, share, self->fetched, 0, NULL);
    return tt_served_start_trade(&self->served, TT_TRADE_ADD, 0);
}

static tutti_status push_and_wait(asgd *self, double share) {
    tt_replica_blend(&self->served.blocks.base, self->served.parcel, share, self->fetched, 0, NULL);
    return tt_served_trade(&self->served, TT_TRADE_ADD, 0);
}

static tutti_status exchange(tt_sync *sync) {
    asgd *self = (asgd *)sync;
    void *values = sync->scope.model->values;
    if (tt_blocks_restart(&self->served.blocks).local == 0) return TUTTI_OK;
    double share = ramp_at(&self->options, self->earlier_pushes + ++self->pushes);
    tt_replica_blend(sync, self->fetched, 1, values, -1, self->fetched);
    TT_TRY(self->options.pipeline ? push_in_pipeline(self, share) : push_and_wait(self, share));
    tt_replica_copy(sync, self->fetched, values);
    return TUTTI_OK;
}

static tutti_status after_update(tt_sync *sync, tt_step_counts counts, bool *reset_learner) {
    *reset_learner = false;
    return tt_blocks_add((tt_block_sync *)sync, counts) ? exchange(sync) : TUTTI_OK;
}

static tutti_status end_epoch(tt_sync *sync, bool *reset_learner) {
    asgd *self = (asgd *)sync;
    *reset_learner = false;
    TT_TRY(exchange(sync));
    TT_TRY(tt_comm_sum(sync->scope.comm, TT_FOR_MODELS, &self->pushes, 1));
    self->earlier_pushes += self->pushes / self->served.blocks.workers;
    return tt_served_agree(&self->served);
}

/* Each old worker pushes what it has learnt since its last push. */
static tutti_status inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    asgd *self = (asgd *)sync;
    void *values = sync->scope.model->values;
    bool goes_on = *reset_learner = false;
    TT_TRY(tt_served_inherit(&self->served, heritage, &goes_on));
    if (!goes_on) return TUTTI_OK;
    TT_TRY(tt_replica_inherit(sync, heritage, "fetched", self->fetched, NULL));
    TT_TRY(tt_heritage_mean(heritage, sync->scope.name,
                            &TT_HOST_ARRAY("pushes", &self->pushes, TT_DOUBLE), NULL));
    self->earlier_pushes += self->pushes;
    double share = ramp_at(&self->options, self->earlier_pushes + 1);
    tt_replica_blend(sync, self->fetched, 1, values, -1, self->fetched);
    tt_replica_blend(sync, values, 1, self->served.parcel, share * (double)heritage->n_workers,
                     self->fetched);
    return TUTTI_OK;
}

static void close_asgd(tt_sync *sync) {
    tt_served_close(sync);
    tt_replica_close(sync, ((asgd *)sync)->fetched);
}

const tt_sync_method tt_sync_asgd = {
    .size = sizeof(asgd),
    .keeps_own_models = true,
    .is_asynchronous = true,
    .open = open_asgd,
    .configure = tt_blocks_configure,
    .begin_epoch = begin_epoch,
    .after_update = after_update,
    .pause = tt_served_pause,
    .end_epoch = end_epoch,
    .inherit = inherit,
    .close = close_asgd,
};

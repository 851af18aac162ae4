/* How workers agree on a learner's tensors. Each method is one file that fills in this table. */
#ifndef TUTTI_SYNC_SYNC_H
#define TUTTI_SYNC_SYNC_H

#include "base/notice.h"
#include "comm/comm.h"
#include "store/model.h"
#include "sync/bridge.h"
#include "sync/heritage.h"
#include "tutti/sync.h"

/* What a method and its learner work on. */
typedef struct tt_sync_scope {
    tt_comm *comm;
    tutti_model *model;
    void *gradients;          /* laid out as the model's values */
    const tt_tensor *tensors; /* in the order in which backward finishes them, maybe with gaps */
    size_t n_tensors;
    const char *name; /* to put before the names of state that belongs to no one tensor */
    tt_notifier notifier;
    const uint64_t
        *epoch_size; /* in samples, from an epoch's first step on; 0 or NULL if unknown */
    bool reproducible;
    tt_bridge *bridge; /* for collectives on the device's memory */
} tt_sync_scope;

typedef struct tt_sync {
    const struct tt_sync_method *method;
    tt_sync_scope scope;
    /* If the method sets it: a replica that holds, during an epoch, the model of the last exchange.
     */
    const void *agreed;
} tt_sync;

/* What some gradients are sums over. */
typedef struct tt_amount {
    double samples; /* as minibatch sizes, blocks and time constants count them */
    double weight;  /* of the loss, which may have other samples, or weigh them */
} tt_amount;

/* Of a step. `global` is 0 under an asynchronous method, which cannot know it yet. */
typedef struct tt_step_counts {
    tt_amount local, global;
} tt_step_counts;

/* The hooks are in the order of their calls, and any may be NULL. Every worker makes the same
 * calls, also one without samples, whose gradients are zero. Only under an asynchronous method does
 * a worker without samples skip its step. */
typedef struct tt_sync_method {
    size_t size;           /* of the method's own struct, which starts with a tt_sync */
    bool keeps_own_models; /* between exchanges, so the learner's state is a worker's own too */
    bool is_asynchronous;  /* it never waits for another worker's step */
    /* Whether these options leave the sum of the gradients exact. NULL means never. */
    bool (*is_exact)(const tutti_sync_options *options);

    /* Checks and copies the options, and adds to `states` all that it carries from step to step. */
    tutti_status (*open)(tt_sync *sync, const tutti_sync_options *options, tt_states *states);
    /* Takes an epoch's settings, from 0, and changes no state: a restore mid-epoch calls it too. */
    void (*configure)(tt_sync *sync, uint64_t epoch, uint64_t minibatch_size);
    /* An epoch begins, and every worker has the same values. They may be other values than the last
     * epoch left, after a warm start or a restore without the workers' own state. */
    tutti_status (*begin_epoch)(tt_sync *sync);

    /* During backward, for each tensor in turn: the first `n_values` of this worker's gradient are
     * complete, after each band of a large one but the last; and then all are. */
    tutti_status (*band_ready)(tt_sync *sync, size_t n_values);
    tutti_status (*gradient_ready)(tt_sync *sync, size_t tensor);
    /* After backward. Says what the learner's gradients will cover: at first `counts.local`, and 0
     * for no update. */
    tutti_status (*finish_gradients)(tt_sync *sync, tt_step_counts counts, tt_amount *covered);
    /* Then for each tensor in turn: leaves its gradient for the learner, while later ones travel.
     */
    tutti_status (*await_gradient)(tt_sync *sync, size_t tensor);
    /* After the learner's update. May ask for the learner's state to be cleared. */
    tutti_status (*after_update)(tt_sync *sync, tt_step_counts counts, bool *reset_learner);

    /* Before state is saved or replaced: waits until nothing of it is in flight on any worker. The
     * run must go on afterwards as if it had not been called. */
    tutti_status (*pause)(tt_sync *sync);
    /* After an epoch's last step: leaves the gradients that it has still held back, and says what
     * they cover. */
    tutti_status (*drain_gradients)(tt_sync *sync, tt_amount *covered);
    /* Then leaves the agreed model, the same bits on every worker, and nothing in flight. */
    tutti_status (*end_epoch)(tt_sync *sync, bool *reset_learner);

    /* After a restore on other workers, when the model is the mean of theirs. Takes over their own
     * state, and leaves the model that their epoch would have ended with. In mid-epoch,
     * `begin_epoch` follows. */
    tutti_status (*inherit)(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner);

    /* Also after a failed `open`, or a failed job. */
    void (*close)(tt_sync *sync);
} tt_sync_method;

/* Calls a hook that returns a status, if the method has it. */
#define TT_SYNC_CALL(hook, ...) TT_SYNC_CALL_(hook, TT_SYNC_FIRST_(__VA_ARGS__, 0), __VA_ARGS__)
#define TT_SYNC_FIRST_(sync, ...) sync
#define TT_SYNC_CALL_(hook, sync, ...)                                                             \
    ((sync)->method->hook ? (sync)->method->hook(__VA_ARGS__) : TUTTI_OK)

/* How to add up what is large. */
static inline tt_route tt_sync_route(const tt_sync_scope *scope) {
    return scope->reproducible ? TT_BY_RANKS : TT_BY_HOSTS;
}

/* Close it even after a failure. */
TT_MUST_USE tutti_status tt_sync_open(const tutti_sync_options *options, tt_sync_scope scope,
                                      tt_states *states, tt_sync **sync);
void tt_sync_close(tt_sync *sync);

#endif

/* A learner turns the gradients of some tensors into a change of their values. */
#ifndef TUTTI_TRAIN_LEARNER_H
#define TUTTI_TRAIN_LEARNER_H

#include "sync/sync.h"
#include "tutti/learner.h"

typedef struct tt_learner {
    tutti_learner_options options;
    tt_arena arena;
    tt_sync_scope scope;
    void *velocity; /* laid out as the parameters; NULL if there is never any momentum */

    double rate, log_momentum; /* this epoch's, both per sample; a caller may change `rate` */
} tt_learner;

/* Adds its own state to `state`. Close the learner even after a failure. */
TT_MUST_USE tutti_status tt_learner_open(tt_learner *learner, const tutti_learner_options *options,
                                         tt_sync_scope scope, tt_state *state);
void tt_learner_close(tt_learner *learner);

/* `epoch` counts from 0. */
void tt_learner_start_epoch(tt_learner *learner, uint64_t epoch, uint64_t minibatch_size);
/* For a minibatch of so many samples. */
double tt_learner_momentum(const tt_learner *learner, double n_samples);

/* Where in the training an update falls. */
typedef struct tt_moment {
    uint64_t step; /* updates before this one */
    double epochs; /* done before it, with a fraction if the epoch's size is known */
    uint64_t key;  /* names its random draws */
} tt_moment;

/* Applies gradients that are sums over `n_samples`. */
void tt_learner_update(tt_learner *learner, double n_samples, tt_moment moment);
/* Forgets all earlier updates. */
void tt_learner_reset(tt_learner *learner);

#endif

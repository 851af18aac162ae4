/* A learner turns the gradients of some tensors into a change of their values. */
#ifndef TUTTI_TRAIN_LEARNERS_LEARNER_H
#define TUTTI_TRAIN_LEARNERS_LEARNER_H

#include "sync/sync.h"
#include "train/learners/learner_rules.h"

/* An update of n samples keeps per_step e^(n log_per_sample) of a running average. */
typedef struct tt_retention {
    double per_step, log_per_sample;
} tt_retention;

typedef struct tt_learner {
    tutti_learner_options options; /* with the defaults filled in */
    const tt_rule *rule;
    tt_arena arena;
    tt_sync_scope scope;

    tt_update_arrays *tensors; /* in the order of the scope's */
    void *arrays;              /* the state of all tensors, on the device */
    size_t array_elements;
    double *squares; /* after those: the sum that a norm is clipped by */
    tt_rule_memory memory;

    /* This epoch's. The rate is per sample at this minibatch size; a caller may change it. */
    double rate, minibatch_size;
    tt_retention momentum, variance;
} tt_learner;

/* Adds its own state to `state`, so it must not move afterwards. Close the learner even after a
 * failure. */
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

/* The rate per sample after warm-up and cosine decay. */
double tt_learner_rate_at(const tt_learner *learner, tt_moment moment);
/* Applies gradients that are sums over this amount, which must have some weight. It stops at a
 * tensor whose update is not finite, and returns that; or else NULL. A GPU tells only later. */
const tt_tensor *tt_learner_update(tt_learner *learner, tt_amount amount, tt_moment moment);

/* The same, a tensor at a time. A tensor needs only its own gradient, but under clipping by the
 * global norm all must be there from the beginning. */
typedef struct tt_lesson {
    tt_update update;
    double weight;
    uint64_t key;
} tt_lesson;

bool tt_learner_needs_all_gradients(const tt_learner *learner);
tt_lesson tt_learner_begin(tt_learner *learner, tt_amount amount, tt_moment moment);
bool tt_learner_apply(tt_learner *learner, const tt_lesson *lesson, size_t tensor);

/* Forgets all earlier updates. */
void tt_learner_reset(tt_learner *learner);

#endif

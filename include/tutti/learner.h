/* A learner turns the gradients of some parameters into a change of their values. */
#ifndef TUTTI_LEARNER_H
#define TUTTI_LEARNER_H

#include "tutti/graph.h"
#include "tutti/sync.h"

typedef enum tutti_rate_unit {
    TUTTI_RATE_PER_SAMPLE,
    TUTTI_RATE_PER_MINIBATCH /* of the epoch's configured size */
} tutti_rate_unit;

typedef enum tutti_momentum_unit {
    TUTTI_MOMENTUM_PER_MINIBATCH, /* of the epoch's configured size */
    TUTTI_MOMENTUM_PER_SAMPLE,
    TUTTI_MOMENTUM_TIME_CONSTANT /* in samples; 0 for no momentum */
} tutti_momentum_unit;

/* One update, for a gradient g over n samples, a rate r per sample and a momentum m for n samples:
 *   clip g;  g += l2 n w;  v = m v + (1 - m) r g;  w -= v  (Nesterov: w -= m v + (1 - m) r g);
 *   add noise to w;  move w towards 0 by r l1 n. */
typedef struct tutti_learner_options {
    const tutti_node *parameters; /* those that it trains; with none, all */
    size_t n_parameters;
    tutti_sync_options sync;

    tutti_schedule rate;
    tutti_rate_unit rate_unit;
    tutti_schedule momentum;
    tutti_momentum_unit momentum_unit;
    bool nesterov;
    double clip_per_sample; /* limits each value of g to this times n; 0 for no limit */
    bool clip_by_norm;      /* limits each tensor's norm instead */
    double l1, l2;
    double noise; /* a standard deviation */
} tutti_learner_options;

#endif

/* A learner turns the gradients of some parameters into a change of their values. The formulas are
 * in docs/learners.md. Below, G is a gradient summed over n samples, and M is the epoch's
 * configured minibatch size. */
#ifndef TUTTI_LEARNER_H
#define TUTTI_LEARNER_H

#include "tutti/graph.h"
#include "tutti/sync.h"

typedef enum tutti_rule {
    TUTTI_RULE_SGD, /* with or without momentum */
    TUTTI_RULE_ADAGRAD,
    TUTTI_RULE_RMSPROP,
    TUTTI_RULE_FSADAGRAD,
    TUTTI_RULE_ADAM,
    TUTTI_RULE_ADAMW,
    TUTTI_RULE_ADADELTA
} tutti_rule;

/* What the rule is given, for a rate r. */
typedef enum tutti_rate_unit {
    TUTTI_RATE_PER_SAMPLE,           /* G, and the step size r */
    TUTTI_RATE_PER_MINIBATCH,        /* G, and r / M */
    TUTTI_RATE_PER_ACTUAL_MINIBATCH, /* G, and r / n */
    TUTTI_RATE_MEAN_GRADIENT         /* G / n, and r: the rates of PyTorch and of most papers */
} tutti_rate_unit;

/* How much of a running average one update keeps, for a value m. */
typedef enum tutti_momentum_unit {
    TUTTI_MOMENTUM_PER_MINIBATCH, /* m^(n / M) */
    TUTTI_MOMENTUM_PER_SAMPLE,    /* m^n */
    TUTTI_MOMENTUM_TIME_CONSTANT, /* e^(-n / m), or nothing for 0 */
    TUTTI_MOMENTUM_PER_STEP       /* m */
} tutti_momentum_unit;

typedef enum tutti_clipping {
    TUTTI_CLIP_VALUES,
    TUTTI_CLIP_TENSOR_NORMS,
    TUTTI_CLIP_GLOBAL_NORM /* of all the learner's tensors together */
} tutti_clipping;

/* RMSProp's factor for each value, which grows while its gradient keeps its sign. */
typedef struct tutti_rmsprop_options {
    double increase, decrease; /* 1.2 and 0.75 by default */
    double least, most;        /* 0.1 and 10 by default */
} tutti_rmsprop_options;

/* One update: clip G; add the L2 term; apply the rule; add noise; shrink by the L1 term.
 * An option that the rule cannot use is refused. */
typedef struct tutti_learner_options {
    const tutti_node *parameters; /* those that it trains; with none, all */
    size_t n_parameters;
    tutti_sync_options sync;
    tutti_rule rule;

    tutti_schedule rate;
    tutti_rate_unit rate_unit;
    uint64_t warmup_steps; /* over which the rate rises in a line */
    double cosine_epochs;  /* over which it falls along half a cosine; 0 for no fall */
    double cosine_floor;   /* the share of the rate that is left after them */

    tutti_schedule momentum; /* SGD, FSAdaGrad: none by default. Adam, AdamW: 0.9 per step */
    tutti_momentum_unit momentum_unit;
    bool no_unit_gain; /* a gradient enters the momentum m whole, instead of times 1 - m */
    bool nesterov;     /* SGD */

    /* The momentum of the squared gradient. By default, per step: RMSProp 0.99, Adam and AdamW
     * 0.999, AdaDelta 0.9. FSAdaGrad has a time constant of 720000. */
    tutti_schedule variance;
    tutti_momentum_unit variance_unit;
    double epsilon;             /* AdaGrad 1e-16, Adam and AdamW 1e-8, RMSProp and AdaDelta 1e-6 */
    double weight_decay;        /* AdamW: 0.01 by default. For none, choose Adam */
    double target_denominator;  /* FSAdaGrad: 1 by default */
    bool no_average_multiplier; /* AdaGrad, RMSProp: steps are not divided by the mean multiplier */
    tutti_rmsprop_options rmsprop;

    double clip_per_sample; /* limits G to this times n; 0 for no limit */
    tutti_clipping clipping;
    double l1, l2; /* per sample */
    double noise;  /* a standard deviation */
} tutti_learner_options;

#endif

/* Training. The gradient of a minibatch is the sum over its samples, on all workers. */
#ifndef TUTTI_TRAINER_H
#define TUTTI_TRAINER_H

#include "tutti/model.h"

typedef struct tutti_trainer tutti_trainer;

/* A value for each epoch. The last holds from then on; with none, the default holds. */
typedef struct tutti_schedule {
    const double *values;
    size_t count;
} tutti_schedule;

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

typedef struct tutti_trainer_options {
    const char *loss;   /* a node's name; by default the graph's first loss */
    const char *metric; /* by default the graph's first metric, if it has one */
    tutti_learner_options learner;
    tutti_schedule minibatch_size; /* samples, over all workers; 256 by default */
    tutti_schedule dropout;        /* the share of values that dropout nodes drop */
    uint64_t seed;                 /* of dropout and noise */
} tutti_trainer_options;

typedef struct tutti_fit_options {
    tutti_reader *data;
    tutti_reader *validation; /* evaluated after each epoch; may be NULL */
    uint32_t epochs;
    uint64_t epoch_size;         /* samples; 0 for one pass over the data */
    uint64_t statistics_samples; /* for means, variances and priors; 0 for one pass */
    double min_rate;             /* training ends before an epoch with a lower rate per sample */

    /* The trained model goes to `model_path`, and the model after epoch n to "PATH.n". With NULL,
     * nothing is saved. */
    tutti_path model_path;
    bool resume;           /* goes on from the newest saved epoch, instead of starting afresh */
    bool keep_checkpoints; /* keeps every epoch's learner state ("PATH.n.ckp"), not the newest */

    uint64_t progress_every; /* minibatches between PROGRESS events; 0 for none */
    uint64_t progress_first; /* and one for each of an epoch's first so many */
} tutti_fit_options;

/* The job and the model must outlive the trainer, which changes the model's values. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_create(tutti_job *job, tutti_model *model,
                                                           const tutti_trainer_options *options,
                                                           tutti_trainer **trainer);
TUTTI_API void tutti_trainer_destroy(tutti_trainer *trainer);

/* Collective. Measures the model's statistics if it has none yet, then trains epoch by epoch. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_fit(tutti_trainer *trainer,
                                                        const tutti_fit_options *options);

#endif

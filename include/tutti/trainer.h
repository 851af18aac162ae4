/* Training. The gradient of a minibatch is the sum over its samples, on all workers. */
#ifndef TUTTI_TRAINER_H
#define TUTTI_TRAINER_H

#include "tutti/adjust.h"
#include "tutti/learner.h"
#include "tutti/model.h"

typedef struct tutti_trainer tutti_trainer;

/* Keeps a model close to the one that it is adapted from: the loss's targets become
 * (1 - weight) labels + weight (the value of `node` in the original). */
typedef struct tutti_adaptation {
    tutti_model *original; /* is not changed, and must outlive the trainer; NULL for none */
    const char *node;
    double weight;
} tutti_adaptation;

typedef struct tutti_trainer_options {
    const char *loss;            /* a node's name; by default the graph's first loss */
    const char *metric;          /* by default the graph's first metric, if it has one */
    const char *const *reported; /* further losses and metrics, which are only reported */
    size_t n_reported;
    const tutti_learner_options *learners; /* a parameter has one at most, or else is frozen */
    size_t n_learners;
    tutti_schedule minibatch_size; /* samples, over all workers; 256 by default */
    /* Unless 0, a minibatch is so many whole sequences, and its size only scales the rates. */
    tutti_schedule minibatch_sequences;
    /* Unless 0, gradients go back through at most so many frames, while the state carries on. A
     * minibatch is then so many frames of each of minibatch_size / truncation sequences. */
    tutti_schedule truncation;
    tutti_schedule dropout; /* the share of values that dropout nodes drop */
    uint64_t seed;          /* of dropout and noise */
    uint32_t warm_epochs; /* at the start, in which each worker trains on all the data by itself */

    /* The same bits on any number of workers and threads, given one build and one kernel set. It
     * needs uncompressed gradient exchange, and whole minibatches. */
    bool reproducible;

    /* These save memory: a worker runs its share in at least so many parts, of at most this size
     * where the lengths of its sequences allow. */
    uint32_t sub_minibatches;
    uint64_t max_samples_at_once;

    tutti_adaptation adaptation;

    /* Patterns (tutti/transfer.h) of what no learner changes. No gradient is computed for it, and a
     * batch norm whose moments are frozen uses them as it does outside training. */
    const char *const *freeze;
    size_t n_freeze;
} tutti_trainer_options;

typedef struct tutti_fit_options {
    tutti_reader *data;
    tutti_reader *validation; /* evaluated after each epoch; may be NULL */
    uint32_t epochs;
    uint64_t epoch_size;         /* samples; 0 for one pass over the data */
    uint64_t statistics_samples; /* for means, variances and priors; 0 for one pass */
    double min_rate;             /* training ends before an epoch with a lower rate per sample */
    const tutti_adjust_options *adjust; /* needs a single learner; may be NULL */

    /* The trained model goes to `model_path`, and the model after epoch n to "PATH.n". With NULL,
     * nothing is saved. */
    tutti_path model_path;
    bool resume;           /* goes on from the newest checkpoint, instead of starting afresh */
    bool keep_checkpoints; /* keeps every epoch's learner state ("PATH.n.ckp"), not the last two */
    bool keep_best;        /* keeps the best model on the validation data as "PATH_NODE" */

    /* Besides at the ends of epochs, checkpoints are saved after every so many steps (0 for never)
     * and seconds (600 by default, INFINITY for never). See docs/checkpoints.md. */
    uint64_t checkpoint_steps;
    double checkpoint_seconds;
    bool rollback; /* after a divergence, goes back to the last checkpoint with half the rate */

    uint64_t progress_every; /* minibatches between PROGRESS events; 0 for none */
    uint64_t progress_first; /* and one for each of an epoch's first so many */
} tutti_fit_options;

/* Every worker makes its trainers in the same order among its collective calls. The trainer
 * changes the model's values, and counts its epochs from 0. tutti/steps.h drives it from a loop of
 * the caller's own, which ends with tutti_trainer_close instead. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_create(tutti_job *job, tutti_model *model,
                                                           const tutti_trainer_options *options,
                                                           tutti_trainer **trainer);
/* Not collective, unless an epoch of such steps is open: then it closes the trainer. */
TUTTI_API void tutti_trainer_destroy(tutti_trainer *trainer);

/* Collective. Measures the model's statistics if it has none yet, then trains epoch by epoch. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_fit(tutti_trainer *trainer,
                                                        const tutti_fit_options *options);

#endif

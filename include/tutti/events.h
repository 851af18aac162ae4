/* What a job tells its listeners. Events reach worker 0 only, on the thread that made the call. */
#ifndef TUTTI_EVENTS_H
#define TUTTI_EVENTS_H

#include "tutti/status.h"

typedef enum tutti_event_kind {
    TUTTI_EVENT_START,       /* a model is ready to train, evaluate or run */
    TUTTI_EVENT_NOTE,        /* `message` */
    TUTTI_EVENT_WARNING,     /* `message` */
    TUTTI_EVENT_TICK,        /* after each minibatch of any pass: `message` names the activity */
    TUTTI_EVENT_EPOCH_START, /* the settings of an epoch */
    TUTTI_EVENT_PROGRESS,    /* the figures since the previous such event of this epoch or pass */
    TUTTI_EVENT_EPOCH,       /* the figures of a whole epoch */
    TUTTI_EVENT_VALIDATION,  /* the figures on the validation data, after an epoch */
    TUTTI_EVENT_EVAL,        /* the figures of tutti_model_evaluate */
    TUTTI_EVENT_CHECKPOINT,  /* `path` holds the state after `step`, which is in `epoch` */
    TUTTI_EVENT_RESUME,      /* training goes on from `path`, with the same two fields */
    TUTTI_EVENT_DONE         /* `path` is the trained model */
} tutti_event_kind;

/* A loss or metric, averaged over the samples of all workers. */
typedef struct tutti_score {
    const char *name; /* of its node */
    double mean;
    bool is_loss;
    bool is_cross_entropy; /* so exp(mean) is a perplexity */
    double weight;         /* what the mean is over: so many frames, sequences or tokens */
} tutti_score;

/* Where a worker's time went. Its wait in the exchange includes that for slower workers. */
typedef struct tutti_worker_time {
    double compute_s, data_wait_s, sync_wait_s;
} tutti_worker_time;

/* Fields that mean nothing for a kind are zero. Pointers are valid during the listener's call. */
typedef struct tutti_event {
    tutti_event_kind kind;
    const char *message;
    const char *path;

    /* Of START, and of an epoch's events. */
    const char *kernels; /* the kernel set, such as "avx2" or "avx512+bf16" */
    int threads;         /* of each worker */
    uint64_t parameters; /* trainable values */

    uint32_t epoch, n_epochs; /* from 1; 0 outside training */
    uint64_t step;            /* updates since training began */
    uint64_t samples_seen;    /* since training began */

    uint64_t samples_done, samples_due;       /* how far this epoch or pass is */
    uint64_t first_minibatch, last_minibatch; /* covered by the figures; from 1 in each epoch */

    uint64_t samples; /* covered by the figures */
    const tutti_score *scores;
    size_t n_scores;
    double seconds, data_wait_s, sync_wait_s;
    uint64_t bytes_sent; /* by worker 0, in exchanging gradients or models */

    double learning_rate; /* per sample: at the epoch's start, but in a TICK at its step */
    double momentum;      /* per minibatch of `minibatch_size` */
    uint64_t minibatch_size;
    uint64_t params_hash;

    /* Of the data behind the figures: the utterances of its list that are left out, for any reason,
     * and the malformed samples or utterances that `max_errors` let pass. */
    uint64_t skipped_utterances, tolerated_errors;

    /* Of training: for each worker, since the epoch began or resumed. The workers report in turn,
     * one at each step, so before the EPOCH event some are a few steps behind. */
    const tutti_worker_time *worker_times;
    size_t n_worker_times;
} tutti_event;

typedef void (*tutti_listener)(const tutti_event *event, void *user);

#endif

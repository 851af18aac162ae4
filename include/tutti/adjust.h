/* Automatic choice of the learning rate and the minibatch size, as CNTK's AutoAdjust makes it. Each
 * acts only in the epochs beyond its explicit schedule. Rates here are per sample. */
#ifndef TUTTI_ADJUST_H
#define TUTTI_ADJUST_H

#include "tutti/schedule.h"

typedef enum tutti_rate_control {
    TUTTI_RATE_SCHEDULED,
    TUTTI_RATE_AFTER_EPOCH, /* by how much the last epochs improved */
    TUTTI_RATE_SEARCH       /* by trials before each epoch */
} tutti_rate_control;

/* Zero is a valid value for several of these, so start from tutti_adjust_defaults(). */
typedef struct tutti_adjust_options {
    tutti_rate_control rate_control;
    bool judge_by_validation; /* where there is validation data; else by the training figures */
    bool judge_by_metric;     /* instead of the loss */
    uint32_t interval;        /* epochs that are averaged for each decision */

    double decrease_below, decrease_factor; /* the thresholds are relative improvements */
    double increase_above, increase_factor;
    bool roll_back;       /* undoes epochs that made it worse, and runs them again */
    bool keep_decreasing; /* from the first shortfall on; the second ends training */

    uint32_t remembered_rates; /* a search starts above the largest of so many earlier results */
    uint32_t refined_epochs;   /* in the first so many, it goes on to the best rate */

    bool search_minibatch; /* for the largest size that does no harm */
    uint32_t minibatch_every;
    uint64_t largest_minibatch;
    double minibatch_margin; /* the relative rise of the loss that counts as harm */

    tutti_schedule trial_samples;     /* 500 minibatches by default; at most an epoch */
    tutti_schedule trial_minibatches; /* the same in minibatches, which wins */
} tutti_adjust_options;

/* CNTK's defaults, with every adjustment switched off. */
TUTTI_API tutti_adjust_options tutti_adjust_defaults(void);

#endif

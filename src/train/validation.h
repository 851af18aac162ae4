/* Scoring a run's model on its validation data, after each epoch. */
#ifndef TUTTI_TRAIN_VALIDATION_H
#define TUTTI_TRAIN_VALIDATION_H

#include "train/checkpoints/run_files.h"

/* The means of the first two scores: the loss and the metric. */
typedef struct tt_figures {
    double means[2];
} tt_figures;

typedef struct tt_validator {
    tt_run_files *files; /* and through them the trainer and the options */
    tt_runner runner;
    tt_figures best;
} tt_validator;

/* Adds its state to the trainer's. Close it even after a failure; a zeroed one may be closed. */
TT_MUST_USE tutti_status tt_validator_open(tt_validator *validator, tt_run_files *files);
void tt_validator_close(tt_validator *validator);

/* Collective. Emits the event, and keeps the model if it is the best so far and should be kept. */
TT_MUST_USE tutti_status tt_validate(tt_validator *validator, uint64_t minibatch_size,
                                     tt_figures *result);

#endif

/* Training on a stretch of a reader's samples: a whole epoch, or a trial on the start of one. */
#ifndef TUTTI_TRAIN_EPOCH_H
#define TUTTI_TRAIN_EPOCH_H

#include "train/trainer.h"

/* What may differ from the schedules. */
typedef struct tt_epoch_settings {
    double rate; /* of the first learner, per sample */
    uint64_t minibatch_size;
} tt_epoch_settings;

/* The schedules' own, for the present epoch. */
tt_epoch_settings tt_epoch_scheduled(tutti_trainer *trainer);
uint64_t tt_epoch_size(const tutti_fit_options *options);
/* Whether single frames will not do, for the network or for the options. */
bool tt_epoch_needs_sequences(const tutti_trainer *trainer);
/* Starts the reader on this worker's part of the plan, packed as the trainer needs it. A plan
 * of sequences that would give no minibatch is made longer. */
TT_MUST_USE tutti_status tt_epoch_start_reading(const tutti_trainer *trainer, tutti_reader *reader,
                                                tt_read_plan *plan, uint64_t *n_samples);

/* A meter of the trainer's scores, for the present epoch. */
tt_meter tt_epoch_meter(const tutti_trainer *trainer, const tutti_fit_options *options,
                        const char *activity);

/* Collective. Trains on the epoch's first `n_samples`, and counts that as the epoch. */
TT_MUST_USE tutti_status tt_epoch_run(tutti_trainer *trainer, const tutti_fit_options *options,
                                      tt_epoch_settings settings, uint64_t n_samples,
                                      tt_meter *meter);

/* Whether the failure is a divergence that all workers met at one step, and so can go back from. */
static inline bool tt_epoch_can_be_undone(const tutti_trainer *trainer, tutti_status status) {
    return status == TUTTI_ERR_DIVERGED && trainer->lag == 0;
}

#endif

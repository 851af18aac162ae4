/* Training on a stretch of a reader's samples: a whole epoch, or a trial on the start of one. */
#ifndef TUTTI_TRAIN_EPOCH_H
#define TUTTI_TRAIN_EPOCH_H

#include "train/trainer.h"

/* What may differ from the schedules. */
typedef struct tt_epoch_settings {
    double rate; /* of the first learner, per sample */
    uint64_t minibatch_size;
} tt_epoch_settings;

/* An epoch's minibatches, and how many are done. It is the reader's whole state, and part of each
 * checkpoint, so an epoch ends on the course that it began with. */
typedef struct tt_course {
    uint64_t first_sample, n_samples;
    uint64_t minibatch_size, n_sequences, truncation;
    uint64_t n_done;
} tt_course;

/* The schedules' own, for the present epoch. */
tt_epoch_settings tt_epoch_scheduled(tutti_trainer *trainer);
uint64_t tt_epoch_size(const tutti_fit_options *options);
/* Through the first `n_samples` of the coming epoch. */
tt_course tt_epoch_course(const tutti_trainer *trainer, const tutti_fit_options *options,
                          uint64_t minibatch_size, uint64_t n_samples);
/* Whether single frames will not do, for the network or for the options. */
bool tt_epoch_needs_sequences(const tutti_trainer *trainer);
/* Starts the reader on this worker's part of what is left. A course of sequences that would give no
 * minibatch is made longer. */
TT_MUST_USE tutti_status tt_epoch_start_reading(const tutti_trainer *trainer, tutti_reader *reader,
                                                tt_course *course, uint64_t *n_samples);

/* A meter of the trainer's scores, for the present epoch. */
tt_meter tt_epoch_meter(const tutti_trainer *trainer, const tutti_fit_options *options,
                        const char *activity);

typedef struct tt_epoch {
    const tutti_fit_options *options;
    tt_course *course;
    tt_meter *meter;
    const tt_readings *so_far; /* the figures of the minibatches that are done */
    double rate;               /* of the first learner, per sample */
    double rate_factor;        /* on the rates of all */
    /* Is called after each step, and may end the epoch's run by its status. */
    tutti_status (*between_steps)(void *user);
    void *user;
} tt_epoch;

/* Collective. Trains on the rest of the course, and counts that as the epoch. */
TT_MUST_USE tutti_status tt_epoch_run(tutti_trainer *trainer, const tt_epoch *epoch);

/* Whether the failure is a divergence that all workers met at one step, and so can go back from. */
static inline bool tt_epoch_can_be_undone(const tutti_trainer *trainer, tutti_status status) {
    return status == TUTTI_ERR_DIVERGED && trainer->lag == 0;
}

#endif

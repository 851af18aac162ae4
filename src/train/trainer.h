/* The trainer and its step: batch -> program (forward, backward) -> sync -> learner. */
#ifndef TUTTI_TRAIN_TRAINER_H
#define TUTTI_TRAIN_TRAINER_H

#include "train/learner.h"
#include "train/meter.h"
#include "train/runner.h"

struct tutti_trainer {
    tutti_job *job;
    tutti_model *model;
    tt_arena arena;
    tutti_schedule minibatch_size, dropout;
    uint64_t seed;
    tutti_node scores[2]; /* the loss, and the metric if there is one */
    size_t n_scores;

    void *gradients;
    tt_learner learner;
    tt_sync *sync;
    tt_state state; /* what a checkpoint holds beside the model */

    tt_runner runner;
    size_t scores_ready;     /* after so many instructions */
    size_t *gradients_ready; /* the same for each parameter tensor */

    /* Of the last step. */
    tt_totals totals;
    double sync_wait_s;
};

TT_MUST_USE tutti_status tt_trainer_create(tutti_job *job, tutti_model *model,
                                           const tutti_trainer_options *options,
                                           tutti_trainer **trainer);
void tt_trainer_destroy(tutti_trainer *trainer);

/* Compiles the step for batches with these columns. */
TT_MUST_USE tutti_status tt_trainer_bind(tutti_trainer *trainer, tt_columns columns);

/* Takes the next epoch's settings from the schedules, and returns its minibatch size. */
uint64_t tt_trainer_start_epoch(tutti_trainer *trainer);

/* Collective, also for a worker whose batch is empty. */
TT_MUST_USE tutti_status tt_trainer_step(tutti_trainer *trainer, const tt_batch *batch);

/* As tutti_trainer_fit. */
TT_MUST_USE tutti_status tt_fit(tutti_trainer *trainer, const tutti_fit_options *options);

#endif

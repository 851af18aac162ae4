/* The recurrent state that truncated training carries from minibatch to minibatch. Checkpoints hold
 * it by global slot, so that it finds its sequences again on any number of workers. */
#ifndef TUTTI_TRAIN_PROGRAM_CARRIED_H
#define TUTTI_TRAIN_PROGRAM_CARRIED_H

#include "train/program/runner.h"

/* A zeroed one is empty. */
typedef struct tt_carried {
    tt_runner *runners[2]; /* the student's and the teacher's, which may be closed */
    tt_range slots;        /* this worker's */
    size_t n_slots;        /* of all workers */
    /* For each state of each runner in turn, a row for each slot. */
    TT_ARRAY(double) values;
    bool is_pending; /* the values come from a checkpoint, and no runner has them yet */
} tt_carried;

/* Before a step: notes which slots are this worker's, and hands any pending values to them. */
TT_MUST_USE tutti_status tt_carried_follow(tt_carried *carried, const tt_batch *batch);
/* Collective. Fills `values`. Workers that hold the same slots as another do not `contribute`. */
TT_MUST_USE tutti_status tt_carried_gather(tt_carried *carried, tt_comm *comm, bool contributes);
/* For an epoch's start, where no sequence goes on. */
void tt_carried_clear(tt_carried *carried);

#endif

/* A trainer's whole state, at any step. PATH is a model file that also holds what the workers
 * share. What is a worker's own lies in PATH.workerN, which that worker alone writes and reads. */
#ifndef TUTTI_TRAIN_CHECKPOINT_H
#define TUTTI_TRAIN_CHECKPOINT_H

#include "train/trainer.h"

/* These three are collective. */
TT_MUST_USE tutti_status tt_trainer_save(tutti_trainer *trainer, const char *path);
/* If the workers' own files do not all fit, as on another number of workers, it says so, and each
 * goes on from worker 0's model with the own state that it had. */
TT_MUST_USE tutti_status tt_trainer_restore(tutti_trainer *trainer, const char *path);
/* Gives all workers the model and the shared state of worker 0. */
TT_MUST_USE tutti_status tt_trainer_broadcast(tutti_trainer *trainer);

/* Removes this worker's files of it. */
void tt_trainer_remove_checkpoint(const tutti_trainer *trainer, const char *path);

#endif

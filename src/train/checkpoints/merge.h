/* Going on from the state of other workers. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_MERGE_H
#define TUTTI_TRAIN_CHECKPOINTS_MERGE_H

#include "train/trainer.h"

/* Collective, once the trainer has a checkpoint's shared state. Leaves the same model on all
 * workers, and each with its part of what was the old workers' own. */
TT_MUST_USE tutti_status tt_merge_shards(tutti_trainer *trainer, const tt_heritage *heritage);

#endif

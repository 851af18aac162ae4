/* A copy of a trainer between two epochs, in the host's memory, to go back to. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_SNAPSHOT_H
#define TUTTI_TRAIN_CHECKPOINTS_SNAPSHOT_H

#include "train/trainer.h"

typedef struct tt_twin {
    tt_array original;
    void *copy;
    bool is_own; /* to this worker */
} tt_twin;

typedef struct tt_snapshot {
    tt_arena arena;
    TT_ARRAY(tt_twin) twins;
    uint64_t is_taken;
} tt_snapshot;

/* Makes room for the model and the state that the trainer has now. Free it even after a failure. */
TT_MUST_USE tutti_status tt_snapshot_open(tt_snapshot *snapshot, tutti_trainer *trainer);
void tt_snapshot_free(tt_snapshot *snapshot);

/* Makes the copy a part of the trainer's checkpoints. One that is restored on other workers brings
 * back only what is shared: their own state then goes back to what it was at tt_snapshot_open. */
TT_MUST_USE tutti_status tt_snapshot_keep(tt_snapshot *snapshot, const char *prefix,
                                          tt_states *states);

void tt_snapshot_take(tt_snapshot *snapshot);
bool tt_snapshot_is_taken(const tt_snapshot *snapshot);
/* Collective. Also from within an epoch that has diverged. */
TT_MUST_USE tutti_status tt_snapshot_return(const tt_snapshot *snapshot, tutti_trainer *trainer);

#endif

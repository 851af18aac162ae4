/* Going on after a divergence: back to the last checkpoint, with half the rate. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_ROLLBACK_H
#define TUTTI_TRAIN_CHECKPOINTS_ROLLBACK_H

#include "train/checkpoints/run_files.h"

typedef struct tt_rollbacks {
    uint64_t count;       /* since training began; part of each checkpoint */
    uint64_t diverged_at; /* the step of the last divergence that this process met, from 1 */
} tt_rollbacks;

/* Checks that the run could be rolled back if its options say so, and adds to the trainer's state.
 */
TT_MUST_USE tutti_status tt_rollbacks_open(tt_rollbacks *rollbacks, const tt_run_files *files);
/* On all learning rates. */
double tt_rollbacks_factor(const tt_rollbacks *rollbacks);
/* Collective, with the divergence as the thread's message. Fails with it if it has gone back too
 * often. The caller saves the state that it leaves. */
TT_MUST_USE tutti_status tt_roll_back(tt_rollbacks *rollbacks, tt_run_files *files);

#endif

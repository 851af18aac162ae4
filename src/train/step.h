/* What the start and end of an epoch need of step.c. */
#ifndef TUTTI_TRAIN_STEP_H
#define TUTTI_TRAIN_STEP_H

#include "train/trainer.h"

enum { TT_DROPOUT_STREAM, TT_NOISE_STREAM }; /* of the trainer's seed */

/* Once the program is compiled. */
TT_MUST_USE tutti_status tt_step_find_milestones(tutti_trainer *trainer);

/* These two are collective. */

/* Takes part with empty steps until no worker has data. It does not change the run. If it
 * `gives_way` to a request to stop, it does so at the step at which the workers with data do. */
TT_MUST_USE tutti_status tt_step_catch_up(tutti_trainer *trainer, bool gives_way);
/* The same to the end, and then applies what the methods held back. */
TT_MUST_USE tutti_status tt_step_until_all_are_done(tutti_trainer *trainer);
/* Waits for the figures of all steps so far. */
TT_MUST_USE tutti_status tt_step_retire_all(tutti_trainer *trainer);

#endif

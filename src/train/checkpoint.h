/* The files of a training run, under CNTK's names. Worker 0 alone writes and reads them.
 *
 *   PATH.0        the initial model, with its statistics
 *   PATH.n        the model after epoch n
 *   PATH          the trained model
 *   <those>.ckp   a checkpoint: that model, and all else that the next epoch starts from */
#ifndef TUTTI_TRAIN_CHECKPOINT_H
#define TUTTI_TRAIN_CHECKPOINT_H

#include "base/text.h"
#include "train/trainer.h"

typedef struct tt_run_files {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    tt_text model, checkpoint; /* the newest of each, or empty */
} tt_run_files;

void tt_run_files_free(tt_run_files *files);

/* Collective. Checks that the files can be written. Then, if the options say so, puts every worker
 * into the state after the newest saved epoch; `*resumed` tells whether there was one. */
TT_MUST_USE tutti_status tt_run_files_open(tt_run_files *files, bool *resumed);

/* Collective. Saves the model and the checkpoint under the number of epochs trained, or as final.
 * Does nothing if they are there already. */
TT_MUST_USE tutti_status tt_run_files_save(tt_run_files *files, bool final);

#endif

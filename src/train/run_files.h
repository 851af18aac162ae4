/* The files of a training run, under CNTK's names.
 *
 *   PATH.0        the initial model, with its statistics
 *   PATH.n        the model after epoch n
 *   PATH          the trained model
 *   PATH_NODE     the best model on the validation data, by that loss or metric
 *   PATH[.n].ckp   a checkpoint: that model, and all else that the next epoch starts from */
#ifndef TUTTI_TRAIN_RUN_FILES_H
#define TUTTI_TRAIN_RUN_FILES_H

#include "base/text.h"
#include "train/trainer.h"

typedef struct tt_run_files {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    tt_text model, checkpoint; /* the newest of each, or empty */
    bool is_fresh_from_disk;   /* the trainer is as the model numbered `restored` left it */
    uint64_t restored;
    bool has_rewound; /* so even PATH.0 needs a checkpoint, for the adjusted rate */
    tt_text waiting;  /* the initial model, while an older run still has its place */
} tt_run_files;

void tt_run_files_free(tt_run_files *files);

/* Collective. Checks that the files can be written. Then, if the options say so, puts every worker
 * into the state after the newest saved epoch; `*resumed` tells whether there was one. */
TT_MUST_USE tutti_status tt_run_files_open(tt_run_files *files, bool *resumed);

/* Collective. Saves the model and the checkpoint under the number of epochs trained, or as final.
 * Does nothing if they are there already. */
TT_MUST_USE tutti_status tt_run_files_save(tt_run_files *files, bool final);
TT_MUST_USE tutti_status tt_run_files_save_best(tt_run_files *files, const char *node_name);

/* After a roll-back, removes the files of the epochs that were undone. */
void tt_run_files_rewind(tt_run_files *files, uint64_t undone_up_to);

#endif

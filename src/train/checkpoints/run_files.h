/* The files of a training run, under CNTK's names.
 *
 *   PATH.0            the initial model, with its statistics
 *   PATH.n            the model after epoch n
 *   PATH              the trained model
 *   PATH_NODE         the best model on the validation data, by that loss or metric
 *   PATH[.n].ckp      a checkpoint: that model, and all else that the next epoch starts from
 *   PATH.stepN.ckp    a checkpoint inside an epoch
 *
 * resume.c reads them, and run_files.c writes them. Without a model path, the calls do nothing.
 * Those that return a status are collective. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_RUN_FILES_H
#define TUTTI_TRAIN_CHECKPOINTS_RUN_FILES_H

#include "store/run_lock.h"
#include "train/checkpoints/saver.h"

/* A checkpoint on its way to the disk. */
typedef struct tt_pending_save {
    tt_text name, model_name;
    json_t *metadata;
    tutti_event event;
    bool is_routine; /* so its failure is no reason to give up the work since the last one */
} tt_pending_save;

typedef struct tt_run_files {
    tutti_trainer *trainer;
    const tutti_fit_options *options;
    json_t *settings;
    tt_run_lock lock;

    tt_mark origin;           /* where this run resumed; TT_NO_MARK if it started afresh */
    tt_mark newest, previous; /* its checkpoints, or TT_NO_MARK */
    uint64_t era;
    bool has_gone_back; /* since the newest, which therefore no longer says where the run is */
    bool has_later;     /* checkpoints than the options let this run reach */
    tt_text waiting;    /* the initial model, while an older run still has its place */

    tt_saver saver;
    tt_pending_save pending;
    double saved_at;
} tt_run_files;

tt_run_files tt_run_files_for(tutti_trainer *trainer, const tutti_fit_options *options);
/* Takes the model path for this run. Then, if the options say so, puts every worker into the state
 * of the newest whole checkpoint, or else of the newest model. Free them whatever this returns. */
TT_MUST_USE tutti_status tt_run_files_open(tt_run_files *files);
void tt_run_files_free(tt_run_files *files);
/* Puts the trainer back to the newest checkpoint, or to the one before if that is `beyond_help`.
 * Sets `name` to its path. */
TT_MUST_USE tutti_status tt_run_files_go_back(tt_run_files *files, bool beyond_help, tt_text *name);
/* After the trainer has gone back: removes the models of the epochs that were undone. */
TT_MUST_USE tutti_status tt_run_files_rewind(tt_run_files *files, uint64_t undone_up_to);

/* After each step: sees to the save that is under way, and tells whether another is due. */
TT_MUST_USE tutti_status tt_run_files_tend(tt_run_files *files, bool *is_due);
/* Starts to save a checkpoint after the present step. Its failure will only be a warning. */
TT_MUST_USE tutti_status tt_run_files_save_routinely(tt_run_files *files);
/* Saves the run under that mark, unless it is there already. It returns once worker 0's thread can
 * finish by itself, so a later failure on any worker does not lose it. */
TT_MUST_USE tutti_status tt_run_files_save(tt_run_files *files, tt_mark mark);
/* Waits until all that was saved is on the disk. */
TT_MUST_USE tutti_status tt_run_files_settle(tt_run_files *files);
/* The same for a run that all workers end early with `status`, which it returns. After a stop, the
 * message then tells how to go on. */
TT_MUST_USE tutti_status tt_run_files_leave(tt_run_files *files, tutti_status status);

/* These are not collective. */
TT_MUST_USE tutti_status tt_run_files_save_best(tt_run_files *files, const char *node_name);
/* An event about the present state, as saved under `name`. */
tutti_event tt_run_files_event(const tt_run_files *files, tutti_event_kind kind, const char *name);

#endif

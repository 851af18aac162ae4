/* The trainer. An epoch is: start, steps, finish. Between any two of them its whole state can be
 * saved and restored (checkpoint.h). fit.c drives it from a reader. */
#ifndef TUTTI_TRAIN_TRAINER_H
#define TUTTI_TRAIN_TRAINER_H

#include "train/health/collapse.h"
#include "train/health/divergence.h"
#include "train/learners/groups.h"
#include "train/meter.h"
#include "train/program/carried.h"
#include "train/program/part.h"
#include "train/teacher.h"

/* Under asynchronous methods, the figures of a step are awaited only so many steps later. */
enum { TT_ASYNCHRONOUS_LAG = 64 };

/* A step's figures, while the workers add them up. */
typedef struct tt_pending {
    tt_totals totals;
    tt_ticket ticket;
} tt_pending;

/* Where the trainer stands within an epoch. Part of its state. */
typedef struct tt_epoch_position {
    uint64_t is_open;
    uint64_t samples_before;
    uint64_t size; /* in samples; 0 if unknown */
} tt_epoch_position;

/* After so many instructions, these values of a tensor's gradient are complete. */
typedef struct tt_milestone {
    size_t tensor, n_instrs;
    tt_range values;
} tt_milestone;

struct tutti_trainer {
    tutti_job *job;
    tutti_model *model;
    tutti_trainer_options
        options; /* with copies of the schedules, and without the other pointers */
    tt_arena arena;
    tutti_node scores[TT_MAX_SCORES]; /* the loss, the metric if there is one, and those reported */
    size_t n_scores;
    bool has_metric;
    void *gradients, *accumulated; /* the second holds the sum over earlier sub-minibatches */
    tt_bridge bridge;
    tt_groups groups;
    tt_mode mode;
    tt_teacher teacher;
    tt_states states; /* what a checkpoint holds beside the model */
    tt_epoch_position epoch;
    uint64_t methods_have_begun; /* this epoch; not so in a warm start */
    tt_carried carried;
    json_t *settings; /* as train/checkpoints/settings.h words the options */

    /* From tt_trainer_bind. */
    tt_runner runner;
    tt_columns columns;
    tt_part part;
    size_t scores_ready;               /* after so many instructions */
    TT_ARRAY(tt_milestone) milestones; /* of backward, for the tensors that learn */

    /* From step to step. */
    size_t lag;
    tt_pending pending[TT_ASYNCHRONOUS_LAG + 1]; /* a ring */
    uint64_t n_begun, n_retired;
    double sync_wait_s;
    tt_totals totals;                /* over all workers, of the last step whose figures are in */
    tt_meter *meter;                 /* gets those figures; may be NULL */
    tutti_worker_time *worker_times; /* for the meter */
    tt_votes ballot; /* this worker's, for its next steps. The job's says whether to stop. */
    bool has_warned_of_repeats;

    const tt_tensor *refused; /* the first whose update was not finite, in this step */
    uint64_t last_update;     /* its step, from 1 */
    tt_fault fault;
    tt_collapse_watch collapse;

    struct tt_loop *loop; /* if it was made through the public API */
};

TT_MUST_USE tutti_status tt_trainer_create(tutti_job *job, tutti_model *model,
                                           const tutti_trainer_options *options,
                                           tutti_trainer **trainer);
/* Frees all but the struct itself, which it zeroes. */
void tt_trainer_clear(tutti_trainer *trainer);
void tt_trainer_destroy(tutti_trainer *trainer);

/* Compiles the step for batches with these columns, which it borrows. */
TT_MUST_USE tutti_status tt_trainer_bind(tutti_trainer *trainer, tt_columns columns);

/* Of the present epoch, by the schedule. Rates and momenta per minibatch refer to it. */
uint64_t tt_trainer_minibatch_size(const tutti_trainer *trainer);
/* How the present epoch puts sequences into minibatches. */
tt_packing tt_trainer_packing(const tutti_trainer *trainer);
/* During a warm start every worker is to be given the whole of each minibatch. */
bool tt_trainer_is_warming(const tutti_trainer *trainer);

/* Takes the present epoch's settings from the schedules. */
void tt_trainer_configure(tutti_trainer *trainer);

/* The rest are collective. */

/* Tells the methods that all workers now start from the same values. */
TT_MUST_USE tutti_status tt_trainer_begin_methods(tutti_trainer *trainer);
/* Configures the trainer and opens an epoch, unless one is open. A step does so if need be. */
TT_MUST_USE tutti_status tt_trainer_start_epoch(tutti_trainer *trainer);
/* Trains on this worker's batch, which may be empty, and need not be a share of anything. */
TT_MUST_USE tutti_status tt_trainer_step(tutti_trainer *trainer, const tt_batch *batch);
/* Goes on with empty steps while any worker has data, then leaves all with the same model. */
TT_MUST_USE tutti_status tt_trainer_finish_epoch(tutti_trainer *trainer);
/* Waits until nothing is in flight. It does not change the run. */
TT_MUST_USE tutti_status tt_trainer_pause(tutti_trainer *trainer);

/* As tutti_trainer_fit. */
TT_MUST_USE tutti_status tt_fit(tutti_trainer *trainer, const tutti_fit_options *options);

#endif

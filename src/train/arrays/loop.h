/* The trainer in a loop of the caller's own. The calls are as in tutti/steps.h. */
#ifndef TUTTI_TRAIN_ARRAYS_LOOP_H
#define TUTTI_TRAIN_ARRAYS_LOOP_H

#include "train/arrays/agreed.h"
#include "train/arrays/intake.h"
#include "tutti/steps.h"

/* Every trainer of the public API has one. */
typedef struct tt_loop {
    tutti_trainer *trainer;
    struct tt_loop *next; /* of the job's, in the order of their making */
    atomic_bool is_busy;
    const char *outer_activity;
    tt_failure failure; /* that has left the trainer in the middle of a step */

    tutti_loop_options options;
    tt_intake intake;
    uint64_t form;    /* of the intake, for which the trainer is bound; or 0 */
    bool has_stepped; /* in the present epoch */
    tt_saved saved;

    tt_meter meter; /* since the last summary */
    uint64_t n_summaries, bytes_before;
    tutti_score scores[TT_MAX_SCORES];

    tt_intake scored;
    tt_adaptive scorer;
} tt_loop;

/* loop.c: life and steps. */

TT_MUST_USE tutti_status tt_loop_create(tutti_job *job, tutti_model *model,
                                        const tutti_trainer_options *options,
                                        tutti_trainer **trainer);
tutti_status tt_loop_close(tutti_trainer *trainer, tutti_status status);
void tt_loop_destroy(tutti_trainer *trainer);
/* Fails if a call on one of the job's trainers is under way. */
TT_MUST_USE tutti_status tt_loops_check_idle(const tutti_job *job);
/* Closes the job's trainers, and leaves each an empty shell whose `job` is NULL. */
tutti_status tt_loops_close(tutti_job *job, tutti_status status);

/* Each call on a trainer, but to save its model, lies between these two. */
TT_MUST_USE tutti_status tt_loop_enter(tt_loop *loop);
tutti_status tt_loop_leave(tt_loop *loop, tutti_status status);

TT_MUST_USE tutti_status tt_loop_step(tt_loop *loop, const tutti_batch *batch,
                                      tutti_figures *figures);
TT_MUST_USE tutti_status tt_loop_fit(tt_loop *loop, const tutti_fit_options *options);

/* wait.c: the calls that wait for the workers that still have data. */

/* Opens an epoch, unless one is open. */
TT_MUST_USE tutti_status tt_loop_begin(tt_loop *loop);
/* Gives all workers the values of worker 0, if they have others. */
TT_MUST_USE tutti_status tt_loop_start_alike(tutti_trainer *trainer);
/* Takes a collective step's status: stops the other workers, unless they all have it too. */
tutti_status tt_loop_judge(tt_loop *loop, tutti_status status);

/* Collective, unless the workers are known to be stepping. Tells those that have no step to take
 * which trainer the others are about to step. `own` is this worker's, or NULL. */
TT_MUST_USE tutti_status tt_loops_call_roll(tutti_job *job, tt_loop *own);
TT_MUST_USE tutti_status tt_loop_wait(tt_loop *loop);
/* Before any other collective of the job: waits, if any worker is taking steps. */
TT_MUST_USE tutti_status tt_loops_wait(tutti_job *job);
/* Waits, and then ends the epoch. */
TT_MUST_USE tutti_status tt_loop_finish_epoch(tt_loop *loop);
/* The same for a trainer that will not be used again. An epoch without samples does not count. */
TT_MUST_USE tutti_status tt_loop_finish(tt_loop *loop);
TT_MUST_USE tutti_status tt_loop_save(tt_loop *loop, const char *path);
TT_MUST_USE tutti_status tt_loop_restore(tt_loop *loop, const char *path);

/* figures.c */

void tt_loop_describe(tt_loop *loop, const tt_totals *totals, tutti_figures *figures);
/* Fails if the scores need statistics that the model does not have. */
TT_MUST_USE tutti_status tt_loop_check_measured(const tt_loop *loop);
/* Sets the meter's fields for a step. */
void tt_loop_set_meter(tt_loop *loop);
TT_MUST_USE tutti_status tt_loop_summarize(tt_loop *loop, bool ends_epoch, tutti_figures *figures);
TT_MUST_USE tutti_status tt_loop_evaluate(tt_loop *loop, const tutti_batch *batch,
                                          tutti_figures *figures);
TT_MUST_USE tutti_status tt_loop_measure(tt_loop *loop, const tutti_batch *batch);

#endif

/* A worker that has no more data goes on with empty steps until no worker has any. Whatever it came
 * for follows as a collective of its own, so workers that came for different things are told. */
#include "train/arrays/loop.h"
#include "train/checkpoints/checkpoint.h"
#include "train/health/agreement.h"
#include "train/step.h"

tutti_status tt_loop_start_alike(tutti_trainer *t) {
    if (tt_job_workers(t->job) == 1) return TUTTI_OK;
    uint64_t hash = tt_model_hash(t->model);
    int other = 0;
    TT_TRY(tt_job_find_dissenter(t->job, &hash, sizeof hash, &other));
    if (other == 0) return TUTTI_OK;
    tt_note(tt_job_notifier(t->job),
            "Worker %d had other values than worker 0, so all start from worker 0's.", other);
    return tt_trainer_broadcast(t);
}

/* Any program serves for empty steps, also one that was bound to a reader. */
tutti_status tt_loop_begin(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    if (t->ballot.trainer == 0) t->ballot.trainer = (double)++t->job->n_trainers;
    if (!t->runner.model) TT_TRY(tt_trainer_bind(t, tt_intake_columns(&loop->intake)));
    if (!t->epoch.is_open) {
        TT_TRY(tt_loop_start_alike(t));
        if (t->model->history.steps == 0) TT_TRY(tt_check_same_training(t, NULL));
        TT_TRY(tt_trainer_start_epoch(t));
    }
    t->epoch.size = loop->options.epoch_size;
    return TUTTI_OK;
}

tutti_status tt_loop_judge(tt_loop *loop, tutti_status status) {
    const tutti_trainer *t = loop->trainer;
    bool is_of_the_figures =
        status == TUTTI_ERR_DIVERGED ||
        (status == TUTTI_ERR_WORKERS &&
         !tt_witnesses_agree(&t->totals.votes.witness, tt_job_workers(t->job)));
    bool is_between_steps = t->lag == 0 && t->n_begun == t->n_retired;
    if (!tt_is_failure(status) || (is_of_the_figures && is_between_steps)) return status;
    tt_failure_capture(&loop->failure, status);
    return tt_job_share_failure(t->job, status);
}

static bool has_trained(const tutti_trainer *t) {
    return t->epoch.is_open && t->model->history.samples > t->epoch.samples_before;
}

/* An epoch that was opened only for this is dropped, since values may yet be set before it. */
static tutti_status catch_up(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    if (tt_job_workers(t->job) == 1) return tt_step_retire_all(t);
    bool was_open = t->epoch.is_open;
    uint64_t parent_hash = t->model->history.parent_hash;
    TT_TRY(tt_loop_begin(loop));
    tt_loop_set_meter(loop);
    loop->has_stepped = true;
    TT_TRY(tt_step_catch_up(t, true));
    if (t->job->stepping == loop) t->job->stepping = NULL;
    if (has_trained(t)) return TUTTI_OK;
    t->epoch = (tt_epoch_position){0};
    if (!was_open) t->model->history.parent_hash = parent_hash;
    loop->has_stepped = false;
    return TUTTI_OK;
}

static tutti_status finish_epoch(tt_loop *loop) {
    TT_TRY(tt_loop_begin(loop));
    tt_loop_set_meter(loop);
    TT_TRY(tt_trainer_finish_epoch(loop->trainer));
    loop->has_stepped = false;
    return TUTTI_OK;
}

/* Runs what may move the model on, and keeps the files of tutti_trainer_save_model up with it. */
static tutti_status move_on(tt_loop *loop, tutti_status (*move)(tt_loop *)) {
    tt_saved_review(&loop->saved, loop->trainer);
    TT_TRY(tt_loop_judge(loop, move(loop)));
    return tt_job_share_failure(loop->trainer->job, tt_saved_renew(&loop->saved, loop->trainer));
}

tutti_status tt_loops_call_roll(tutti_job *job, tt_loop *own) {
    if (job->stepping || !job->loops || tt_job_workers(job) == 1) return TUTTI_OK;
    double steppers[] = {own != NULL, 0}; /* their count, and the sum of their trainers' places */
    for (const tt_loop *loop = job->loops; own && loop != own; loop = loop->next)
        steppers[1]++;
    TT_TRY(tt_comm_sum(job->comm, TT_FOR_SETUP, steppers, TT_COUNT(steppers)));
    if (steppers[0] == 0) return TUTTI_OK;
    tt_loop *loop = job->loops;
    for (size_t place = (size_t)(steppers[1] / steppers[0]); place > 0 && loop->next; place--)
        loop = loop->next;
    job->stepping = own ? own : loop;
    job->stepping->has_stepped = true;
    return TUTTI_OK;
}

static tutti_status wait_in_other(tt_loop *loop) {
    if (!loop) return TUTTI_OK;
    TT_TRY(tt_loop_enter(loop));
    return tt_loop_leave(loop, move_on(loop, catch_up));
}

tutti_status tt_loop_wait(tt_loop *loop) {
    tutti_job *job = loop->trainer->job;
    TT_TRY(tt_loops_call_roll(job, NULL));
    if (job->stepping != loop) TT_TRY(wait_in_other(job->stepping));
    return move_on(loop, catch_up);
}

tutti_status tt_loops_wait(tutti_job *job) {
    TT_TRY(tt_loops_call_roll(job, NULL));
    return wait_in_other(job->stepping);
}

tutti_status tt_loop_finish_epoch(tt_loop *loop) {
    TT_TRY(tt_loop_wait(loop));
    return move_on(loop, finish_epoch);
}

tutti_status tt_loop_finish(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    tutti_status status = TUTTI_STOPPED;
    while (status == TUTTI_STOPPED)
        status = tt_loop_wait(loop);
    TT_TRY(status);
    TT_TRY(tt_saved_check(&loop->saved, t));
    loop->meter.progress_every = 0;
    return has_trained(t) ? move_on(loop, finish_epoch) : TUTTI_OK;
}

/* What the next summary will need, as a checkpoint holds it. */
typedef struct books {
    double n_summaries;
    tt_readings readings;
} books;

typedef tutti_status checkpoint_call(tutti_trainer *trainer, const char *path);

/* The books join the trainer's state for this one call. A file's failure reaches all workers, so
 * the job can go on after it. */
static tutti_status use_checkpoint(tt_loop *loop, checkpoint_call *call, tutti_event event) {
    tutti_trainer *t = loop->trainer;
    TT_TRY(tt_loop_wait(loop));
    tt_loop_set_meter(loop);
    books kept = {(double)loop->n_summaries, tt_meter_read(&loop->meter)};
    TT_TRY(tt_state_add(&t->states.shared, "trainer", TT_HOST_ARRAY("books", &kept, TT_DOUBLE)));
    tutti_status status = call(t, event.path);
    t->states.shared.arrays.count--;
    TT_TRY(status);
    loop->n_summaries = (uint64_t)kept.n_summaries;
    tt_meter_resume(&loop->meter, &kept.readings);
    event.epoch = (uint32_t)(t->model->history.epochs + t->epoch.is_open);
    event.step = t->model->history.steps;
    tt_job_emit(t->job, &event);
    return TUTTI_OK;
}

tutti_status tt_loop_save(tt_loop *loop, const char *path) {
    return use_checkpoint(loop, tt_trainer_save,
                          (tutti_event){TUTTI_EVENT_CHECKPOINT, .path = path});
}

tutti_status tt_loop_restore(tt_loop *loop, const char *path) {
    TT_TRY(
        use_checkpoint(loop, tt_trainer_restore, (tutti_event){TUTTI_EVENT_RESUME, .path = path}));
    loop->has_stepped = loop->trainer->epoch.is_open;
    return TUTTI_OK;
}

#include "train/arrays/loop.h"

#include <stdlib.h>

#include "base/random.h"
#include "store/variable.h"
#include "train/arrays/sharing.h"
#include "train/step.h"

static tutti_status open_intake(const tutti_trainer *t, tt_intake *intake) {
    tt_intake_close(intake);
    return tt_intake_open(intake, t->model->graph, (tt_inputs){t->scores, t->n_scores});
}

/* Leaves an empty shell. */
static void release(tutti_trainer *t) {
    tt_loop *loop = t->loop, **link = &t->job->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    if (t->job->stepping == loop) t->job->stepping = NULL;
    tt_intake_close(&loop->intake);
    tt_intake_close(&loop->scored);
    tt_runner_close(&loop->scorer.runner);
    tt_saved_free(&loop->saved);
    free(loop);
    tutti_model *model = t->model, *original = t->teacher.model;
    tt_trainer_clear(t);
    tt_model_destroy(model);
    tt_model_destroy(original);
}

tutti_status tt_loop_create(tutti_job *job, tutti_model *model,
                            const tutti_trainer_options *options, tutti_trainer **trainer) {
    tt_loop *loop = calloc(1, sizeof *loop), **link = &job->loops;
    tutti_status status = loop ? tt_trainer_create(job, model, options, trainer) : TT_NO_MEMORY();
    if (status != TUTTI_OK) {
        free(loop);
        return status;
    }
    tutti_trainer *t = loop->trainer = *trainer;
    while (*link)
        link = &(*link)->next;
    t->loop = *link = loop;
    tt_model_hold(model);
    tt_model_hold(t->teacher.model);
    loop->meter = (tt_meter){job, model, t->scores, t->n_scores, .worker_times = t->worker_times};
    status = open_intake(t, &loop->intake);
    if (status == TUTTI_OK) status = open_intake(t, &loop->scored);
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_loop_destroy(t);
    *trainer = NULL;
    return status;
}

tutti_status tt_loop_enter(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    if (loop->failure.status != TUTTI_OK)
        return TT_FAIL(loop->failure.status, "the trainer failed earlier, so make a new one: %s",
                       loop->failure.message);
    TT_TRY(tt_claim(&loop->is_busy, "trainer"));
    tt_model_refresh(t->model);
    if (t->teacher.model) tt_model_refresh(t->teacher.model);
    t->meter = &loop->meter;
    loop->outer_activity = tt_comm_set_activity(t->job->comm, "training");
    return TUTTI_OK;
}

tutti_status tt_loop_leave(tt_loop *loop, tutti_status status) {
    tt_comm_set_activity(loop->trainer->job->comm, loop->outer_activity);
    loop->trainer->meter = NULL;
    tt_model_publish(loop->trainer->model);
    loop->is_busy = false;
    return status;
}

static tutti_status shut(tutti_trainer *t, tutti_status status) {
    tt_loop *loop = t->loop;
    if (tt_is_failure(status)) {
        tt_job_share_failure(t->job, status);
    } else if (loop->failure.status == TUTTI_OK) {
        TT_TRY(tt_loop_enter(loop));
        tutti_status own = tt_loop_leave(loop, tt_loop_finish(loop));
        if (own != TUTTI_OK) status = tt_job_share_failure(t->job, own);
    }
    release(t);
    return status;
}

tutti_status tt_loop_close(tutti_trainer *t, tutti_status status) {
    if (t->job && t->loop->is_busy) return tt_claim(&t->loop->is_busy, "trainer");
    if (t->job) status = shut(t, status);
    free(t);
    return status;
}

/* Steps may have left something in flight, which must land before its buffers go. */
void tt_loop_destroy(tutti_trainer *t) {
    if (t->job && !t->loop->has_stepped && !t->loop->is_busy) release(t);
    tt_loop_close(t, TUTTI_OK);
}

tutti_status tt_loops_check_idle(const tutti_job *job) {
    for (tt_loop *loop = job->loops; loop; loop = loop->next)
        if (loop->is_busy) return tt_claim(&loop->is_busy, "job's trainer");
    return TUTTI_OK;
}

tutti_status tt_loops_close(tutti_job *job, tutti_status status) {
    for (tt_loop *loop = job->loops, *next = NULL; loop; loop = next) {
        next = loop->next;
        status = shut(loop->trainer, status);
    }
    return status;
}

static tutti_status check_can_step(const tutti_trainer *t, const tutti_batch *batch) {
    if (t->mode.truncated)
        return TT_FAIL(TUTTI_ERR_USAGE, "truncated training cuts the sequences up itself, so it "
                                        "needs a reader and cannot take steps on arrays");
    if (batch->is_local && (t->options.reproducible || tt_trainer_is_warming(t)))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s needs whole minibatches, so it cannot take local ones",
                       t->options.reproducible ? "a reproducible run" : "a warm start");
    return tt_loop_check_measured(t->loop);
}

/* After a refusal the intake starts afresh, so that empty steps can still be compiled. */
static tutti_status bind(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    if (loop->form == loop->intake.form) return TUTTI_OK;
    tutti_status status = tt_trainer_bind(t, tt_intake_columns(&loop->intake));
    loop->form = status == TUTTI_OK ? loop->intake.form : 0;
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_runner_close(&t->runner);
    TT_TRY(open_intake(t, &loop->intake));
    return status;
}

/* Random draws are keyed by the step and by an item's place in the whole minibatch. */
static tutti_status take_share(tt_loop *loop) {
    const tutti_trainer *t = loop->trainer;
    uint64_t step = t->model->history.steps + (t->n_begun - t->n_retired);
    tt_portion portion = tt_portion_of(t->job, &loop->intake, tt_scramble(step + 1));
    portion.is_sliced = t->options.reproducible;
    if (tt_trainer_is_warming(t)) portion = (tt_portion){0, 1, portion.is_sliced, portion.key};
    TT_TRY(tt_intake_take(&loop->intake, tt_intake_all(&loop->intake), portion));
    return tt_feeds_check(&t->runner.feeds, &loop->intake.part);
}

static tutti_status step(tt_loop *loop) {
    tutti_trainer *t = loop->trainer;
    TT_TRY(tt_loops_call_roll(t->job, loop));
    TT_TRY(tt_loop_begin(loop));
    tt_job_start(t->job, t->model);
    tt_loop_set_meter(loop);
    loop->has_stepped = true;
    if (t->job->stepping) t->job->stepping = loop;
    t->ballot.witness = tt_testimony(t->job, &loop->intake);
    tutti_status status = tt_trainer_step(t, &loop->intake.part);
    t->ballot.witness = (tt_witness){0};
    if (status == TUTTI_OK && t->job->is_stopping) return tt_step_retire_all(t);
    if (status == TUTTI_ERR_DIVERGED && tt_intake_check_finite(&loop->intake) != TUTTI_OK)
        return TUTTI_ERR_DIVERGED; /* with that better message */
    return status;
}

tutti_status tt_loop_step(tt_loop *loop, const tutti_batch *batch, tutti_figures *figures) {
    tutti_trainer *t = loop->trainer;
    TT_TRY(check_can_step(t, batch));
    TT_TRY(tt_intake_check(&loop->intake, batch));
    TT_TRY(bind(loop));
    TT_TRY(take_share(loop));
    TT_TRY(tt_loop_judge(loop, step(loop)));
    tt_loop_describe(loop, &t->totals, figures);
    return tt_job_give_way(t->job, "while training");
}

/* Listeners may read variables while it runs, so those point to this model from the start. */
tutti_status tt_loop_fit(tt_loop *loop, const tutti_fit_options *options) {
    tutti_trainer *t = loop->trainer;
    uint64_t ended = t->model->history.epochs;
    TT_TRY(tt_loops_call_roll(t->job, NULL));
    TT_TRY(loop->has_stepped ? tt_loop_finish_epoch(loop) : tt_loops_wait(t->job));
    tutti_fit_options own = *options;
    if (own.epochs > ended && own.epochs < UINT32_MAX)
        own.epochs += t->model->history.epochs > ended;
    if (!t->epoch.is_open) TT_TRY(tt_job_share_failure(t->job, tt_loop_start_alike(t)));
    tt_model_publish(t->model);
    loop->form = 0;
    t->meter = NULL;
    tutti_status status = tt_fit(t, &own);
    if (status != TUTTI_OK) tt_runner_close(&t->runner);
    return tt_job_share_failure(t->job, status);
}

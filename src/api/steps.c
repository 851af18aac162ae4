#include "api/check.h"
#include "store/variable.h"
#include "train/arrays/loop.h"
#include "train/arrays/pass.h"

static tutti_status check_trainer(const tutti_trainer *trainer) {
    if (trainer && trainer->job) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the trainer%s",
                   trainer ? "'s job has been closed" : " is NULL");
}

static tutti_status enter(tutti_trainer *trainer) {
    TT_TRY(check_trainer(trainer));
    return tt_loop_enter(trainer->loop);
}

tutti_status tutti_trainer_fit(tutti_trainer *trainer, const tutti_fit_options *options) {
    TT_REQUIRE(options && options->data);
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_fit(trainer->loop, options));
}

tutti_status tutti_trainer_plan(tutti_trainer *trainer, const tutti_loop_options *options) {
    TT_REQUIRE(options);
    TT_TRY(check_trainer(trainer));
    trainer->loop->options = *options;
    return TUTTI_OK;
}

tutti_status tutti_trainer_step(tutti_trainer *trainer, const tutti_batch *batch,
                                tutti_figures *figures) {
    TT_TRY(tt_check_batch(batch));
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_step(trainer->loop, batch, figures));
}

tutti_status tutti_trainer_measure(tutti_trainer *trainer, const tutti_batch *batch) {
    TT_TRY(tt_check_batch(batch));
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_measure(trainer->loop, batch));
}

tutti_status tutti_trainer_evaluate(tutti_trainer *trainer, const tutti_batch *batch,
                                    tutti_figures *figures) {
    TT_TRY(tt_check_batch(batch));
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_evaluate(trainer->loop, batch, figures));
}

tutti_status tutti_trainer_summarize(tutti_trainer *trainer, tutti_figures *figures) {
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_summarize(trainer->loop, false, figures));
}

tutti_status tutti_trainer_end_epoch(tutti_trainer *trainer, tutti_figures *figures) {
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_summarize(trainer->loop, true, figures));
}

/* A listener may call it, so it does not claim the trainer. */
tutti_status tutti_trainer_save_model(tutti_trainer *trainer, const char *path) {
    TT_REQUIRE(path);
    TT_TRY(check_trainer(trainer));
    tt_model_refresh(trainer->model);
    return tt_saved_add(&trainer->loop->saved, trainer, path);
}

tutti_status tutti_trainer_save_checkpoint(tutti_trainer *trainer, const char *path) {
    TT_REQUIRE(path);
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_save(trainer->loop, path));
}

tutti_status tutti_trainer_restore(tutti_trainer *trainer, const char *path) {
    TT_REQUIRE(path);
    TT_TRY(enter(trainer));
    return tt_loop_leave(trainer->loop, tt_loop_restore(trainer->loop, path));
}

tutti_status tutti_pass_open(tutti_job *job, tutti_reader *reader,
                             const tutti_pass_options *options, tutti_pass **pass) {
    TT_REQUIRE(pass);
    *pass = NULL;
    TT_REQUIRE(reader);
    TT_TRY(tt_check_job(job));
    return tt_pass_open(job, reader, options ? options : &(tutti_pass_options){0}, pass);
}

tutti_status tutti_pass_next(tutti_pass *pass, const tutti_batch **batch) {
    TT_REQUIRE(pass && batch);
    return tt_pass_next(pass, batch);
}

void tutti_pass_close(tutti_pass *pass) {
    tt_pass_close(pass);
}

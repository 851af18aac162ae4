#include "train/checkpoints/run_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "train/checkpoints/settings.h"

enum { DEFAULT_SECONDS = 600 };

static const char *path_of(const tt_run_files *files) {
    return files->options->model_path.path;
}

tt_run_files tt_run_files_for(tutti_trainer *trainer, const tutti_fit_options *options) {
    return (tt_run_files){trainer,
                          options,
                          .origin = TT_NO_MARK,
                          .newest = TT_NO_MARK,
                          .previous = TT_NO_MARK,
                          .saver = {trainer}};
}

void tt_run_files_free(tt_run_files *files) {
    tt_saver_free(&files->saver);
    files->trainer->ballot = (tt_votes){0};
    if (files->waiting.length) remove(files->waiting.bytes);
    tt_run_lock_release(&files->lock);
    tt_text_free(&files->waiting);
    tt_text_free(&files->pending.name);
    tt_text_free(&files->pending.model_name);
    json_decref(files->pending.metadata);
    json_decref(files->settings);
}

tutti_event tt_run_files_event(const tt_run_files *files, tutti_event_kind kind, const char *name) {
    const tutti_trainer *t = files->trainer;
    return (tutti_event){.kind = kind,
                         .path = name,
                         .epoch = (uint32_t)(t->model->history.epochs + t->epoch.is_open),
                         .n_epochs = files->options->epochs,
                         .step = t->model->history.steps};
}

/* Its weights follow from the seed and its statistics from the data, so it records those. */
static tutti_status save_with_origins(const tt_run_files *files, const char *name) {
    json_t *fixed = tt_settings_fixed(files->settings);
    char *settings = json_dumps(fixed, JSON_COMPACT);
    tt_state nothing = {0};
    tt_model_extras extras = {&nothing, json_pack("{s:s}", "settings", settings)};
    tutti_status status = tt_model_save(files->trainer->model, &extras, name);
    json_decref(extras.metadata);
    json_decref(fixed);
    free(settings);
    return status;
}

/* An older run stays whole until this one has a checkpoint to show, so the initial model waits
 * beside its place. */
static tutti_status save_initial_model(tt_run_files *files) {
    tt_text name = {0};
    if (tt_lineage_exists(path_of(files)))
        tt_lineage_name(&files->waiting, path_of(files), 0, ".new");
    tt_lineage_name(&name, path_of(files), 0, files->waiting.length ? ".new" : "");
    tutti_status status = tt_text_status(&name);
    if (status == TUTTI_OK) status = save_with_origins(files, name.bytes);
    tt_text_free(&name);
    return status;
}

static tutti_status replace_older_run(tt_run_files *files) {
    if (!files->waiting.length) return TUTTI_OK;
    tt_text name = {0};
    tutti_status status = TUTTI_OK;
    if (rename(files->waiting.bytes, tt_lineage_name(&name, path_of(files), 0, "")) != 0)
        status = TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write %s: %s", tt_text_string(&name),
                         strerror(errno));
    tt_text_clear(&files->waiting);
    tt_text_free(&name);
    return status;
}

static tutti_status count_as_saved(tt_run_files *files) {
    files->newest = files->saver.order.keep.newest;
    files->previous = files->saver.order.keep.previous;
    tt_job_emit(files->trainer->job, &files->pending.event);
    return replace_older_run(files);
}

static tutti_status report_failure(tt_run_files *files, tutti_status status) {
    if (status == TUTTI_ERR_DIVERGED || status == TUTTI_ERR_WORKERS) return status;
    tt_text name = {0};
    if (files->newest != TT_NO_MARK)
        tt_error_set("%s. The previous checkpoint is kept: %s", tt_error_message(),
                     tt_lineage_name(&name, path_of(files), files->newest, ".ckp"));
    tt_text_free(&name);
    if (!files->pending.is_routine) return tt_error_at(files->options->model_path.origin, status);
    tt_warn(tt_job_notifier(files->trainer->job),
            "%s. Training goes on, and will try to save again", tt_error_message());
    return TUTTI_OK;
}

static tutti_status advance(tt_run_files *files) {
    TT_ACTIVITY(files->trainer->job, "waiting for a checkpoint to be written");
    tt_chore chore = files->saver.chore;
    tutti_status status = tt_saver_advance(&files->saver);
    if (status != TUTTI_OK) return report_failure(files, status);
    return chore == TT_MANIFEST ? count_as_saved(files) : TUTTI_OK;
}

tutti_status tt_run_files_settle(tt_run_files *files) {
    while (files->saver.chore != TT_NO_CHORE)
        TT_TRY(advance(files));
    return TUTTI_OK;
}

tutti_status tt_run_files_leave(tt_run_files *files, tutti_status status) {
    tt_failure cause;
    tt_failure_capture(&cause, status);
    tutti_status saved = tt_run_files_settle(files);
    if (status != TUTTI_STOPPED) return tt_failure_raise(&cause);
    TT_TRY(saved);
    if (files->newest == TT_NO_MARK)
        return TT_FAIL(status, "%s No checkpoint has been saved.", cause.message);
    tt_text name = {0};
    tt_error_set("%s %s goes on from %s", cause.message,
                 files->options->resume ? "The same command" : "With makeMode=true, it",
                 tt_lineage_name(&name, path_of(files), files->newest, ".ckp"));
    tt_text_free(&name);
    return status;
}

static tutti_status describe(tt_run_files *files, tt_mark mark) {
    tt_pending_save *save = &files->pending;
    tt_lineage_name(&save->name, path_of(files), mark, ".ckp");
    tt_lineage_name(&save->model_name, path_of(files), mark, "");
    save->event = tt_run_files_event(files, TUTTI_EVENT_CHECKPOINT, save->name.bytes);
    char *settings = json_dumps(files->settings, JSON_COMPACT);
    json_decref(save->metadata);
    save->metadata =
        json_pack("{s:o, s:o, s:s}", "era", json_sprintf("%" PRIu64, files->era), "epoch",
                  json_sprintf("%" PRIu32, save->event.epoch), "settings", settings);
    free(settings);
    TT_TRY(tt_text_status(&save->name));
    TT_TRY(tt_text_status(&save->model_name));
    return save->metadata ? TUTTI_OK : TT_NO_MEMORY();
}

/* The first checkpoint of a fresh run does away with all of an older run's. */
static tt_keep_list choose_kept(const tt_run_files *files, tt_mark mark) {
    bool keeps_epochs = files->options->keep_checkpoints && files->newest != TT_NO_MARK;
    return (tt_keep_list){mark, mark == files->newest ? files->previous : files->newest,
                          keeps_epochs ? files->trainer->model->history.epochs + 1 : 0};
}

static tutti_status start_save(tt_run_files *files, tt_mark mark, bool is_routine) {
    tt_pending_save *save = &files->pending;
    TT_TRY(tt_run_files_settle(files));
    TT_TRY(describe(files, mark));
    save->is_routine = is_routine;
    files->has_gone_back = false;
    files->saved_at = tt_now();
    files->trainer->ballot.save = files->trainer->totals.votes.save = 0;
    /* A lower limit on the epochs must not cost the work that was done beyond it. */
    bool prunes = !files->has_later || mark != TT_FINAL_MODEL;
    return tt_saver_start(
        &files->saver,
        &(tt_save_order){save->name.bytes, tt_marks_step(mark) ? NULL : save->model_name.bytes,
                         save->metadata, prunes ? path_of(files) : NULL, choose_kept(files, mark)});
}

tutti_status tt_run_files_save_routinely(tt_run_files *files) {
    return start_save(files, tt_step_mark(files->trainer->model->history.steps), true);
}

/* Until there is state to lose, the model is enough. */
static bool needs_checkpoint(const tt_run_files *files, tt_mark mark) {
    return mark != 0 || files->has_gone_back || files->options->rollback;
}

static bool is_saved(const tt_run_files *files, tt_mark mark) {
    if (files->has_gone_back || tt_marks_step(mark)) return false;
    if (mark == TT_FINAL_MODEL) return mark == files->origin && files->saver.n_begun == 0;
    return mark == files->newest || (mark == files->origin && !needs_checkpoint(files, mark));
}

tutti_status tt_run_files_save(tt_run_files *files, tt_mark mark) {
    tutti_job *job = files->trainer->job;
    if (!path_of(files)) return TUTTI_OK;
    TT_TRY(tt_run_files_settle(files));
    if (is_saved(files, mark)) return TUTTI_OK;
    if (!needs_checkpoint(files, mark))
        return tt_error_at(
            files->options->model_path.origin,
            tt_job_agree(job, tt_job_leads(job) ? save_initial_model(files) : TUTTI_OK));
    TT_TRY(start_save(files, mark, false));
    return files->saver.chore == TT_SHARDS ? advance(files) : TUTTI_OK;
}

/* The steps are counted without a vote, since all workers take each of them. */
tutti_status tt_run_files_tend(tt_run_files *files, bool *is_due) {
    tutti_trainer *t = files->trainer;
    const tutti_fit_options *options = files->options;
    *is_due = false;
    if (!path_of(files)) return TUTTI_OK;
    if (tt_saver_poll(&files->saver)) TT_TRY(advance(files));
    double seconds =
        options->checkpoint_seconds > 0 ? options->checkpoint_seconds : DEFAULT_SECONDS;
    uint64_t step = t->model->history.steps + (t->n_begun - t->n_retired);
    t->ballot.save = tt_job_leads(t->job) && tt_now() - files->saved_at >= seconds;
    *is_due = (t->totals.votes.save > 0 && files->saver.chore == TT_NO_CHORE) ||
              (options->checkpoint_steps && step % options->checkpoint_steps == 0);
    return TUTTI_OK;
}

tutti_status tt_run_files_save_best(tt_run_files *files, const char *node_name) {
    if (!tt_job_leads(files->trainer->job)) return TUTTI_OK;
    tt_text name = {0};
    tt_text_format(&name, "%s_%s", path_of(files), node_name);
    tutti_status status = tt_text_status(&name);
    if (status == TUTTI_OK) {
        tt_lineage_sweep(name.bytes);
        status = tt_model_save(files->trainer->model, NULL, name.bytes);
    }
    tt_text_free(&name);
    return tt_error_at(files->options->model_path.origin, status);
}

/* A save of one of them may still be under way. */
tutti_status tt_run_files_rewind(tt_run_files *files, uint64_t undone_up_to) {
    const tutti_trainer *t = files->trainer;
    tt_text name = {0};
    TT_TRY(tt_run_files_settle(files));
    files->era++;
    files->has_gone_back = true;
    for (uint64_t epoch = undone_up_to; epoch > t->model->history.epochs; epoch--)
        if (path_of(files) && tt_job_leads(t->job))
            remove(tt_lineage_name(&name, path_of(files), epoch, ""));
    tt_text_free(&name);
    return TUTTI_OK;
}

#include "train/run_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/lineage.h"
#include "store/model_file.h"
#include "train/checkpoint.h"

void tt_run_files_free(tt_run_files *files) {
    if (files->waiting.length) remove(files->waiting.bytes);
    tt_text_free(&files->waiting);
    tt_text_free(&files->model);
    tt_text_free(&files->checkpoint);
}

static void announce(const tt_run_files *files, tutti_event_kind kind, const tt_text *path) {
    const tt_history *history = &files->trainer->model->history;
    tt_job_emit(files->trainer->job, &(tutti_event){.kind = kind,
                                                    .path = tt_text_string(path),
                                                    .epoch = (uint32_t)history->epochs,
                                                    .n_epochs = files->options->epochs,
                                                    .step = history->steps});
}

static tutti_status name_files(tt_run_files *files, uint64_t epoch) {
    const char *path = files->options->model_path.path;
    tt_lineage_name(&files->model, path, epoch, "");
    tt_lineage_name(&files->checkpoint, path, epoch, ".ckp");
    TT_TRY(tt_text_status(&files->model));
    return tt_text_status(&files->checkpoint);
}

/* An older run stays whole until this one has an epoch to show, so the initial model waits beside
 * its place. Both of these are worker 0's. */
static tutti_status save_initial_model(tt_run_files *files) {
    const char *path = files->options->model_path.path, *name = files->model.bytes;
    if (tt_lineage_exists(path)) name = tt_lineage_name(&files->waiting, path, 0, ".new");
    return tt_model_save(files->trainer->model, NULL, name);
}

static tutti_status replace_older_run(tt_run_files *files) {
    if (!files->waiting.length) return TUTTI_OK;
    TT_TRY(tt_lineage_disown(files->options->model_path.path));
    if (rename(files->waiting.bytes, files->model.bytes) != 0)
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write %s: %s", files->model.bytes,
                       strerror(errno));
    tt_text_clear(&files->waiting);
    return TUTTI_OK;
}

/* The checkpoint goes first and the older one last, so that a model never lacks its checkpoint. */
static tutti_status save(tt_run_files *files, uint64_t epoch, const tt_text *older) {
    tutti_trainer *t = files->trainer;
    TT_TRY(replace_older_run(files));
    TT_TRY(name_files(files, epoch));
    if (epoch == 0 && !files->has_rewound) {
        tt_text_clear(&files->checkpoint);
        if (tt_job_leads(t->job)) TT_TRY(save_initial_model(files));
        return tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT);
    }
    TT_TRY(tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT));
    TT_TRY(tt_trainer_save(t, files->checkpoint.bytes));
    if (tt_job_leads(t->job)) TT_TRY(tt_model_save(t->model, NULL, files->model.bytes));
    TT_TRY(tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT));
    if (older->length && !files->options->keep_checkpoints &&
        strcmp(older->bytes, files->checkpoint.bytes) != 0)
        tt_trainer_remove_checkpoint(t, older->bytes);
    announce(files, TUTTI_EVENT_CHECKPOINT, &files->checkpoint);
    return TUTTI_OK;
}

tutti_status tt_run_files_save(tt_run_files *files, bool final) {
    const tutti_path *path = &files->options->model_path;
    if (!path->path) return TUTTI_OK;
    uint64_t epoch = final ? TT_FINAL_MODEL : files->trainer->model->history.epochs;
    bool is_saved = files->is_fresh_from_disk && epoch == files->restored;
    files->is_fresh_from_disk = false;
    if (is_saved) return TUTTI_OK;
    tt_text older = files->checkpoint;
    files->checkpoint = (tt_text){0};
    tutti_status status = save(files, epoch, &older);
    tt_text_free(&older);
    return tt_error_at(path->origin, status);
}

tutti_status tt_run_files_save_best(tt_run_files *files, const char *node_name) {
    const tutti_path *path = &files->options->model_path;
    if (!tt_job_leads(files->trainer->job)) return TUTTI_OK;
    tt_text name = {0};
    tt_text_format(&name, "%s_%s", path->path, node_name);
    tutti_status status = tt_text_status(&name);
    if (status == TUTTI_OK) status = tt_model_save(files->trainer->model, NULL, name.bytes);
    tt_text_free(&name);
    return tt_error_at(path->origin, status);
}

void tt_run_files_rewind(tt_run_files *files, uint64_t undone_up_to) {
    const tutti_trainer *t = files->trainer;
    const char *path = files->options->model_path.path;
    tt_text name = {0};
    files->has_rewound = true;
    for (uint64_t epoch = undone_up_to; path && epoch > t->model->history.epochs; epoch--) {
        if (tt_job_leads(t->job)) remove(tt_lineage_name(&name, path, epoch, ""));
        tt_trainer_remove_checkpoint(t, tt_lineage_name(&name, path, epoch, ".ckp"));
    }
    tt_text_free(&name);
}

static tutti_status find_newest(tt_run_files *files, tt_heir *found) {
    TT_TRY(tt_lineage_newest(files->options->model_path.path, files->options->epochs, found));
    if (!found->exists) return TUTTI_OK;
    TT_TRY(name_files(files, found->epoch));
    return tt_model_restore(files->trainer->model, NULL, files->model.bytes, NULL);
}

static tutti_status survey(tt_run_files *files, tt_heir *found) {
    TT_TRY(tt_check_writable(files->options->model_path.path));
    tutti_status status = files->options->resume ? find_newest(files, found) : TUTTI_OK;
    if (status == TUTTI_OK) return TUTTI_OK;
    return TT_FAIL(status,
                   "cannot resume: %s. Choose another model path, move that file away, or "
                   "start afresh (makeMode=false)",
                   tt_error_message());
}

static tutti_status resume(tt_run_files *files, tt_heir found) {
    tutti_trainer *t = files->trainer;
    TT_TRY(name_files(files, found.epoch));
    TT_TRY(found.has_checkpoint ? tt_trainer_restore(t, files->checkpoint.bytes)
                                : tt_trainer_broadcast(t));
    uint64_t trained = t->model->history.epochs;
    bool goes_on = trained < files->options->epochs;
    if (!found.has_checkpoint && trained > 0 && goes_on)
        tt_warn(tt_job_notifier(t->job),
                "%s is missing or belongs to another model, so momentum "
                "starts from zero",
                files->checkpoint.bytes);
    if (!found.has_checkpoint) tt_text_clear(&files->checkpoint);
    if (goes_on)
        announce(files, TUTTI_EVENT_RESUME,
                 found.has_checkpoint ? &files->checkpoint : &files->model);
    files->is_fresh_from_disk = true;
    files->restored = found.epoch;
    return TUTTI_OK;
}

tutti_status tt_run_files_open(tt_run_files *files, bool *resumed) {
    const tutti_path *path = &files->options->model_path;
    const tutti_job *job = files->trainer->job;
    tt_heir found = {0};
    if (path->path && tt_job_leads(job)) TT_TRY(tt_error_at(path->origin, survey(files, &found)));
    TT_TRY(tt_comm_broadcast(job->comm, TT_FOR_CHECKPOINT, &found, sizeof found));
    *resumed = found.exists;
    return found.exists ? tt_error_at(path->origin, resume(files, found)) : TUTTI_OK;
}

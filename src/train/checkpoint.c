#include "train/checkpoint.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/lineage.h"
#include "store/model_file.h"

void tt_run_files_free(tt_run_files *files) {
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

/* The checkpoint goes first and the older one last, so that a model never lacks its checkpoint. */
static tutti_status save(tt_run_files *files, uint64_t epoch) {
    const tutti_trainer *t = files->trainer;
    const char *path = files->options->model_path.path;
    tt_text older = files->checkpoint;
    files->checkpoint = (tt_text){0};
    const char *checkpoint =
        epoch == 0 ? "" : tt_lineage_name(&files->checkpoint, path, epoch, ".ckp");
    const char *model = tt_lineage_name(&files->model, path, epoch, "");
    tutti_status status =
        tt_text_status(files->model.out_of_memory ? &files->model : &files->checkpoint);
    if (status == TUTTI_OK && *checkpoint) status = tt_model_save(t->model, &t->state, checkpoint);
    if (status == TUTTI_OK) status = tt_model_save(t->model, NULL, model);
    if (status == TUTTI_OK && older.length && !files->options->keep_checkpoints &&
        strcmp(older.bytes, checkpoint) != 0)
        remove(older.bytes);
    if (status == TUTTI_OK && *checkpoint)
        announce(files, TUTTI_EVENT_CHECKPOINT, &files->checkpoint);
    tt_text_free(&older);
    return status;
}

tutti_status tt_run_files_save(tt_run_files *files, bool final) {
    const tutti_trainer *t = files->trainer;
    const tutti_path *path = &files->options->model_path;
    if (!path->path) return TUTTI_OK;
    uint64_t epoch = final ? TT_FINAL_MODEL : t->model->history.epochs;
    tt_text name = {0};
    bool saved =
        strcmp(tt_lineage_name(&name, path->path, epoch, ""), tt_text_string(&files->model)) == 0;
    tt_text_free(&name);
    if (!saved && tt_job_leads(t->job)) TT_TRY(tt_error_at(path->origin, save(files, epoch)));
    return tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT);
}

static bool checkpoint_matches(const char *checkpoint, const char *model) {
    tt_model_label a, b;
    return tt_model_peek(checkpoint, &a) == TUTTI_OK && tt_model_peek(model, &b) == TUTTI_OK &&
           a.params_hash == b.params_hash;
}

static tutti_status restore(tt_run_files *files, uint64_t epoch) {
    tutti_trainer *t = files->trainer;
    const char *path = files->options->model_path.path;
    const char *model = tt_lineage_name(&files->model, path, epoch, "");
    const char *checkpoint = tt_lineage_name(&files->checkpoint, path, epoch, ".ckp");
    TT_TRY(tt_model_restore(t->model, NULL, model));
    if (checkpoint_matches(checkpoint, model)) {
        TT_TRY(tt_model_restore(t->model, &t->state, checkpoint));
    } else {
        uint64_t trained = t->model->history.epochs;
        if (trained > 0 && trained < files->options->epochs)
            tt_warn(tt_job_notifier(t->job),
                    "%s is missing or belongs to another model, so "
                    "momentum starts from zero",
                    checkpoint);
        tt_text_clear(&files->checkpoint);
    }
    return TUTTI_OK;
}

static tutti_status find_and_restore(tt_run_files *files, bool *resumed) {
    const tutti_fit_options *options = files->options;
    /* The folder is the user's setting, so this is no failure of the run. */
    if (tt_check_writable(options->model_path.path) != TUTTI_OK) return TUTTI_ERR_USAGE;
    if (!options->resume) return TUTTI_OK;
    uint64_t epoch = 0;
    tutti_status status =
        tt_lineage_newest(options->model_path.path, options->epochs, resumed, &epoch);
    if (status == TUTTI_OK && *resumed) status = restore(files, epoch);
    if (status == TUTTI_OK) return TUTTI_OK;
    return TT_FAIL(status,
                   "cannot resume: %s. Choose another model path, move that file away, or "
                   "start afresh (makeMode=false)",
                   tt_error_message());
}

/* So the other workers need not see worker 0's disk. */
static tutti_status broadcast_state(tt_comm *comm, const tt_state *state) {
    for (size_t i = 0; i < state->arrays.count; i++) {
        const tt_array *array = &state->arrays.items[i];
        void *copy = malloc(tt_array_bytes(array));
        if (!copy) return TT_NO_MEMORY();
        tt_array_get(array, copy);
        tutti_status status =
            tt_comm_broadcast(comm, TT_FOR_CHECKPOINT, copy, tt_array_bytes(array));
        if (status == TUTTI_OK) tt_array_set(array, copy, array->type);
        free(copy);
        TT_TRY(status);
    }
    return TUTTI_OK;
}

tutti_status tt_run_files_open(tt_run_files *files, bool *resumed) {
    tutti_trainer *t = files->trainer;
    const tutti_path *path = &files->options->model_path;
    tt_comm *comm = t->job->comm;
    *resumed = false;
    if (!path->path) return TUTTI_OK;
    if (tt_job_leads(t->job)) TT_TRY(tt_error_at(path->origin, find_and_restore(files, resumed)));
    TT_TRY(tt_comm_broadcast(comm, TT_FOR_CHECKPOINT, resumed, sizeof *resumed));
    if (!*resumed) return TUTTI_OK;
    TT_TRY(tt_comm_broadcast(comm, TT_FOR_CHECKPOINT, &t->model->history, sizeof(tt_history)));
    TT_TRY(broadcast_state(comm, &t->model->tensors));
    TT_TRY(broadcast_state(comm, &t->state));
    if (t->model->history.epochs < files->options->epochs)
        announce(files, TUTTI_EVENT_RESUME,
                 files->checkpoint.length ? &files->checkpoint : &files->model);
    return TUTTI_OK;
}

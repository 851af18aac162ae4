/* Finding where a run stands, among the files at its model path. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "train/checkpoints/checkpoint.h"
#include "train/checkpoints/run_files.h"
#include "train/checkpoints/settings.h"

typedef struct search {
    tt_run_files *files;
    tutti_job *job;
    const char *path;
    tt_checkpoint_list list;
    tt_text name;
} search;

static tutti_status on_worker_0(search *s, tutti_status (*work)(search *s)) {
    return tt_job_agree(s->job, tt_job_leads(s->job) ? work(s) : TUTTI_OK);
}

static tutti_status share(const search *s, void *bytes, size_t size) {
    return tt_comm_broadcast(s->job->comm, TT_FOR_CHECKPOINT, bytes, size);
}

static tutti_status claim(search *s) {
    TT_TRY(tt_make_parent_folders(s->path));
    TT_TRY(tt_check_writable_own(s->path));
    TT_TRY(tt_run_lock_take(&s->files->lock, s->path));
    return tt_lineage_list(s->path, s->files->options->epochs, &s->list);
}

static tutti_status survey(search *s) {
    tt_checkpoint_list *list = &s->list;
    TT_TRY(on_worker_0(s, claim));
    tt_lineage_sweep(s->path);
    uint64_t facts[] = {list->marks.count, list->n_eras, list->has_later};
    TT_TRY(share(s, facts, sizeof facts));
    TT_TRY(TT_RESERVE(&list->marks, facts[0]));
    list->marks.count = facts[0];
    s->files->era = facts[1];
    s->files->has_later = facts[2] && s->files->options->resume;
    return facts[0] ? share(s, list->marks.items, facts[0] * sizeof(tt_mark)) : TUTTI_OK;
}

static tutti_status verify_model(const char *path, tt_mark mark) {
    tt_text name = {0};
    tt_tensor_file file;
    tutti_status status = tt_tensor_file_open(&file, tt_lineage_name(&name, path, mark, ""));
    if (status == TUTTI_OK) status = tt_tensor_file_verify(&file);
    tt_tensor_file_close(&file);
    tt_text_free(&name);
    return status;
}

/* A checkpoint beside a damaged model counts as damaged, so that the model is written again. */
static tutti_status open_candidate(search *s, tt_mark mark, bool may_lack_shards,
                                   tt_checkpoint *checkpoint) {
    TT_TRY(
        tt_checkpoint_open(checkpoint, s->job, tt_lineage_name(&s->name, s->path, mark, ".ckp")));
    if (checkpoint->lacks_shards && !may_lack_shards)
        return TT_FAIL(TUTTI_ERR_DATA, "%s lacks some of its workers' files", checkpoint->path);
    bool has_model = tt_job_leads(s->job) && !tt_marks_step(mark);
    return tt_job_agree(s->job, has_model ? verify_model(s->path, mark) : TUTTI_OK);
}

static tutti_status suggest_new_run(const search *s, tutti_status status) {
    if (status != TUTTI_ERR_USAGE) return status;
    return TT_FAIL(
        status,
        "cannot resume: %s. Undo the change; or start a new run from these weights, with "
        "action = adapt, origModelFileName = %s and another model path; or start afresh "
        "(makeMode=false)",
        tt_error_message(), tt_text_string(&s->name));
}

static tutti_status restore(search *s, const tt_checkpoint *checkpoint) {
    const char *saved = tt_tensor_file_metadata(&checkpoint->manifest, "settings");
    tutti_status status =
        tt_job_agree(s->job, tt_settings_compare(saved, s->files->settings, checkpoint->path,
                                                 tt_job_notifier(s->job)));
    if (status == TUTTI_OK) status = tt_checkpoint_restore(checkpoint, s->files->trainer);
    return suggest_new_run(s, status);
}

/* Leaves `origin` as it is if the checkpoint cannot be used. */
static tutti_status try_checkpoint(search *s, size_t index, bool may_lack_shards) {
    tt_run_files *files = s->files;
    tt_mark mark = s->list.marks.items[index];
    tt_checkpoint checkpoint;
    tutti_status status = open_candidate(s, mark, may_lack_shards, &checkpoint);
    if (status == TUTTI_OK) {
        files->origin = files->newest = mark;
        if (index + 1 < s->list.marks.count) files->previous = s->list.marks.items[index + 1];
        status = restore(s, &checkpoint);
    } else if (status == TUTTI_ERR_DATA) {
        if (!may_lack_shards)
            tt_warn(tt_job_notifier(s->job), "%s. Falling back to what was saved before it",
                    tt_error_message());
        status = TUTTI_OK;
    }
    tt_checkpoint_close(&checkpoint);
    return status;
}

static tutti_status try_checkpoints(search *s, bool may_lack_shards) {
    for (size_t i = 0; i < s->list.marks.count && s->files->origin == TT_NO_MARK; i++)
        TT_TRY(try_checkpoint(s, i, may_lack_shards));
    return TUTTI_OK;
}

/* An untrained model of another seed or other data holds no work, so it is no reason to refuse. */
static bool is_stale_start(search *s) {
    const char *name = tt_lineage_name(&s->name, s->path, 0, "");
    json_t *fixed = tt_settings_fixed(s->files->settings);
    tt_tensor_file file;
    bool is_stale = tt_tensor_file_open(&file, name) == TUTTI_OK &&
                    tt_model_label_of(&file).history.steps == 0 &&
                    tt_settings_compare(tt_tensor_file_metadata(&file, "settings"), fixed, name,
                                        (tt_notifier){0}) != TUTTI_OK;
    if (is_stale)
        tt_note(tt_job_notifier(s->job), "%s. It is untrained, so this run starts afresh.",
                tt_error_message());
    tt_tensor_file_close(&file);
    json_decref(fixed);
    return is_stale;
}

static tutti_status read_newest_model(search *s) {
    tt_mark *mark = &s->files->origin;
    tutti_status status = tt_lineage_newest_model(s->path, s->files->options->epochs, mark);
    if (status == TUTTI_OK && *mark == 0 && is_stale_start(s)) *mark = TT_NO_MARK;
    if (status == TUTTI_OK && *mark != TT_NO_MARK)
        status = tt_model_restore(s->files->trainer->model,
                                  tt_lineage_name(&s->name, s->path, *mark, ""));
    if (status == TUTTI_OK || status == TUTTI_ERR_USAGE) return suggest_new_run(s, status);
    return TT_FAIL(status,
                   "cannot resume: %s. Choose another model path, move that file away, or start "
                   "afresh (makeMode=false)",
                   tt_error_message());
}

static tutti_status try_models(search *s) {
    tt_run_files *files = s->files;
    TT_TRY(on_worker_0(s, read_newest_model));
    TT_TRY(share(s, &files->origin, sizeof files->origin));
    if (files->origin == TT_NO_MARK) return TUTTI_OK;
    TT_TRY(tt_trainer_broadcast(files->trainer));
    uint64_t trained = files->trainer->model->history.epochs;
    if (trained > 0 && trained < files->options->epochs)
        tt_warn(tt_job_notifier(s->job),
                "%s.ckp is missing or belongs to another model, so momentum starts from zero",
                tt_text_string(&s->name));
    return TUTTI_OK;
}

static tutti_status resume(search *s) {
    tt_run_files *files = s->files;
    TT_TRY(survey(s));
    if (!files->options->resume) return TUTTI_OK;
    TT_TRY(try_checkpoints(s, false));
    TT_TRY(try_checkpoints(s, true));
    if (files->origin == TT_NO_MARK) TT_TRY(try_models(s));
    if (files->origin == TT_NO_MARK) return TUTTI_OK;
    if (files->era > 0) files->era--; /* the last one goes on */
    tutti_event event = tt_run_files_event(files, TUTTI_EVENT_RESUME, tt_text_string(&s->name));
    if (tt_marks_step(files->origin) || event.epoch < files->options->epochs)
        tt_job_emit(s->job, &event);
    return TUTTI_OK;
}

tutti_status tt_run_files_open(tt_run_files *files) {
    const tutti_path *path = &files->options->model_path;
    if (!path->path) return TUTTI_OK;
    TT_ACTIVITY(files->trainer->job, "reading a checkpoint");
    files->settings = json_deep_copy(files->trainer->settings);
    TT_TRY(tt_settings_of_fit(files->settings, files->options));
    search s = {files, files->trainer->job, path->path};
    tutti_status status = resume(&s);
    free(s.list.marks.items);
    tt_text_free(&s.name);
    TT_TRY(tt_error_at(path->origin, status));
    files->saved_at = tt_now();
    return tt_saver_reserve(&files->saver);
}

tutti_status tt_run_files_go_back(tt_run_files *files, bool beyond_help, tt_text *name) {
    uint64_t trained = files->trainer->model->history.epochs;
    if (beyond_help && files->previous != TT_NO_MARK) {
        files->newest = files->previous;
        files->previous = TT_NO_MARK;
    }
    tt_lineage_name(name, files->options->model_path.path, files->newest, ".ckp");
    TT_TRY(tt_text_status(name));
    TT_TRY(tt_trainer_restore(files->trainer, name->bytes));
    return tt_run_files_rewind(files, trained);
}

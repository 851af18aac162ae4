/* Reading a checkpoint back. saver.c writes it. */
#include "train/checkpoints/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "train/checkpoints/merge.h"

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

tutti_status tt_trainer_broadcast(tutti_trainer *t) {
    tt_comm *comm = t->job->comm;
    if (tt_comm_info(comm)->workers == 1) return TUTTI_OK;
    TT_TRY(tt_comm_broadcast(comm, TT_FOR_CHECKPOINT, &t->model->history, sizeof(tt_history)));
    TT_TRY(broadcast_state(comm, &t->model->tensors));
    return broadcast_state(comm, &t->states.shared);
}

static tutti_status open_manifest(tt_checkpoint *c) {
    TT_TRY(tt_tensor_file_open(&c->manifest, c->path));
    TT_TRY(tt_tensor_file_verify(&c->manifest));
    c->set = tt_shard_set_of(c->path);
    return TUTTI_OK;
}

static tutti_status open_shard(tt_checkpoint *c, size_t worker, double *n_missing) {
    tt_text text = {0};
    const char *name = tt_arena_string(&c->names, tt_shard_name(&text, c->path, c->set, worker));
    tt_text_free(&text);
    if (!name) return TT_NO_MEMORY();
    if (!tt_file_exists(name)) {
        ++*n_missing;
        return TUTTI_OK;
    }
    TT_TRY(TT_PUSH(&c->shards, (tt_inherited_shard){worker}));
    return tt_shard_open(&c->shards.items[c->shards.count - 1].file, name, c->set, worker);
}

static tutti_status open_shards(tt_checkpoint *c, const tutti_job_info *job, double *n_missing) {
    for (size_t i = (size_t)job->rank; i < c->set.count; i += (size_t)job->workers)
        TT_TRY(open_shard(c, i, n_missing));
    return TUTTI_OK;
}

tutti_status tt_checkpoint_open(tt_checkpoint *c, tutti_job *job, const char *path) {
    *c = (tt_checkpoint){path};
    double n_missing = 0;
    TT_TRY(tt_job_agree(job, tt_job_leads(job) ? open_manifest(c) : TUTTI_OK));
    TT_TRY(tt_comm_broadcast(job->comm, TT_FOR_CHECKPOINT, &c->set, sizeof c->set));
    TT_TRY(tt_job_agree(job, open_shards(c, tt_comm_info(job->comm), &n_missing)));
    TT_TRY(tt_comm_sum(job->comm, TT_FOR_CHECKPOINT, &n_missing, 1));
    c->lacks_shards = n_missing > 0;
    return TUTTI_OK;
}

void tt_checkpoint_close(tt_checkpoint *c) {
    tt_tensor_file_close(&c->manifest);
    for (size_t i = 0; i < c->shards.count; i++)
        tt_tensor_file_close(&c->shards.items[i].file);
    free(c->shards.items);
    tt_arena_free(&c->names);
    *c = (tt_checkpoint){0};
}

/* The first array of the state that the file lacks, or NULL. The books that are kept on a run,
 * rather than on what it learns, may always start afresh. */
static const char *find_missing(const tt_tensor_file *file, const tt_state *state) {
    for (size_t i = 0; i < state->arrays.count; i++) {
        const char *name = state->arrays.items[i].name;
        bool is_bookkeeping = strstr(name, "trainer/") == name || strstr(name, "accepted/") == name;
        if (!is_bookkeeping && !tt_tensor_file_has(file, name)) return name;
    }
    return NULL;
}

static tutti_status read_state(const tt_tensor_file *file, const tt_state *state) {
    for (size_t i = 0; i < state->arrays.count; i++)
        if (tt_tensor_file_has(file, state->arrays.items[i].name))
            TT_TRY(tt_tensor_file_read(file, &state->arrays.items[i]));
    return TUTTI_OK;
}

static tutti_status read_manifest(const tt_checkpoint *c, tutti_trainer *t) {
    TT_TRY(tt_model_restore(t->model, c->path));
    TT_TRY(read_state(&c->manifest, &t->states.shared));
    const char *missing = find_missing(&c->manifest, &t->states.shared);
    if (missing)
        tt_note(tt_job_notifier(t->job),
                "%s was saved under other settings, so the state that it lacks, such as '%s', "
                "starts afresh",
                c->path, missing);
    return TUTTI_OK;
}

static tutti_status restore_carried(const tt_checkpoint *c, tutti_trainer *t) {
    bool leads = tt_job_leads(t->job);
    uint64_t count = tt_tensor_file_find(&c->manifest, tt_checkpoint_carried(t).name).count;
    tt_carried_clear(&t->carried);
    TT_TRY(tt_comm_broadcast(t->job->comm, TT_FOR_CHECKPOINT, &count, sizeof count));
    if (count == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&t->carried.values, count));
    t->carried.values.count = count;
    t->carried.is_pending = true;
    tt_array all = tt_checkpoint_carried(t);
    if (leads) TT_TRY(tt_tensor_file_read(&c->manifest, &all));
    return tt_comm_broadcast(t->job->comm, TT_FOR_CHECKPOINT, all.data, tt_array_bytes(&all));
}

static bool has_own_values(const tt_state *own, const char *name) {
    for (size_t i = 0; i < own->arrays.count; i++)
        if (strcmp(own->arrays.items[i].name, name) == 0) return true;
    return false;
}

/* Whether the workers' own models hold other parameters than they did, as after freezing some. */
static tutti_status check_regrouping(const tt_checkpoint *c, const tutti_trainer *t,
                                     bool *is_regrouped) {
    tt_text name = {0};
    double n_changes = 0;
    for (size_t i = 0; i < t->model->layout.n_parameters && c->shards.count; i++) {
        tt_text_clear(&name);
        tt_text_format(&name, "values/%s", t->model->layout.tensors.items[i].name);
        n_changes += tt_tensor_file_has(&c->shards.items[0].file, tt_text_string(&name)) !=
                     has_own_values(&t->states.own, tt_text_string(&name));
    }
    tt_text_free(&name);
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_CHECKPOINT, &n_changes, 1));
    *is_regrouped = n_changes > 0;
    return TUTTI_OK;
}

/* Whether each worker finds its own state just as it keeps it. */
static tutti_status check_fit(const tt_checkpoint *c, const tutti_trainer *t, bool *fits) {
    const tt_state *own = &t->states.own;
    size_t n_wanted = own->arrays.count ? (size_t)tt_comm_info(t->job->comm)->workers : 0;
    double misfits = c->lacks_shards || c->set.count != n_wanted ||
                     (n_wanted && find_missing(&c->shards.items[0].file, own));
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_CHECKPOINT, &misfits, 1));
    *fits = misfits == 0;
    return TUTTI_OK;
}

static tutti_status take_over(const tt_checkpoint *c, tutti_trainer *t, bool is_regrouped) {
    tt_notifier notifier = tt_job_notifier(t->job);
    if (c->lacks_shards || c->set.count == 0) {
        (c->lacks_shards ? tt_warn : tt_note)(
            notifier, "%s %s, so what is a worker's own (residuals, local momentum) starts afresh",
            c->path, c->lacks_shards ? "lacks some of its workers' files" : "is of another method");
        return TUTTI_OK;
    }
    tt_note(notifier,
            "%s holds the own state of %" PRIu64 " worker%s, which is merged for %d: residuals "
            "keep their sum, local models are combined as at an epoch's end, and their learners' "
            "state is averaged. The run now differs from an unbroken one.",
            c->path, c->set.count, c->set.count == 1 ? "" : "s",
            tt_comm_info(t->job->comm)->workers);
    return tt_merge_shards(
        t, &(tt_heritage){t->job->comm, c->set.count, c->shards.items, c->shards.count,
                          &t->states.own, t->epoch.is_open && t->methods_have_begun, is_regrouped});
}

tutti_status tt_checkpoint_restore(const tt_checkpoint *c, tutti_trainer *t) {
    bool fits = false, is_regrouped = false;
    TT_TRY(tt_trainer_pause(t));
    TT_TRY(tt_job_agree(t->job, tt_job_leads(t->job) ? read_manifest(c, t) : TUTTI_OK));
    TT_TRY(tt_trainer_broadcast(t));
    TT_TRY(restore_carried(c, t));
    tt_trainer_configure(t);
    TT_TRY(check_fit(c, t, &fits));
    TT_TRY(check_regrouping(c, t, &is_regrouped));
    fits &= !is_regrouped;
    if (!fits) TT_TRY(take_over(c, t, is_regrouped));
    /* This is also the barrier that keeps a worker from trading with one that lacks its state. */
    TT_TRY(tt_job_agree(t->job, fits && c->shards.count
                                    ? read_state(&c->shards.items[0].file, &t->states.own)
                                    : TUTTI_OK));
    bool must_begin = t->epoch.is_open && (!fits || !t->methods_have_begun);
    return must_begin ? tt_trainer_begin_methods(t) : TUTTI_OK;
}

tutti_status tt_trainer_restore(tutti_trainer *t, const char *path) {
    tt_checkpoint checkpoint;
    tutti_status status = tt_checkpoint_open(&checkpoint, t->job, path);
    if (status == TUTTI_OK) status = tt_checkpoint_restore(&checkpoint, t);
    tt_checkpoint_close(&checkpoint);
    return status;
}

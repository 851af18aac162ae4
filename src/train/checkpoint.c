#include "train/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "store/model_file.h"
#include "store/shard.h"

static const char *name_shard(tt_text *name, const char *path, int worker) {
    tt_text_clear(name);
    tt_text_format(name, "%s.worker%d", path, worker);
    return tt_text_string(name);
}

/* Ties a shard to its worker and to the checkpoint of worker 0's present model. */
static tutti_status make_stamp(const tutti_trainer *t, tt_shard_stamp *stamp) {
    const tutti_job_info *info = tt_comm_info(t->job->comm);
    uint64_t hash = tt_job_leads(t->job) ? tt_model_hash(t->model) : 0;
    TT_TRY(tt_comm_broadcast(t->job->comm, TT_FOR_CHECKPOINT, &hash, sizeof hash));
    snprintf(stamp->text, sizeof stamp->text,
             "worker %d of %d, step %" PRIu64 ", model %016" PRIx64, info->rank, info->workers,
             t->model->history.steps, hash);
    return TUTTI_OK;
}

static tutti_status save_shard(const tutti_trainer *t, const char *path) {
    tt_shard_stamp stamp;
    TT_TRY(make_stamp(t, &stamp));
    tt_text name = {0};
    name_shard(&name, path, tt_comm_info(t->job->comm)->rank);
    tutti_status status = tt_text_status(&name);
    if (status == TUTTI_OK) status = tt_shard_save(name.bytes, &stamp, &t->states.own);
    tt_text_free(&name);
    TT_TRY(status);
    return tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT);
}

/* Worker 0's file comes last, so that it exists only when the shards do. */
tutti_status tt_trainer_save(tutti_trainer *t, const char *path) {
    TT_TRY(tt_trainer_pause(t));
    if (t->states.own.arrays.count) TT_TRY(save_shard(t, path));
    if (tt_job_leads(t->job)) TT_TRY(tt_model_save(t->model, &t->states.shared, path));
    return tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT);
}

static tutti_status restore_shard(tutti_trainer *t, const char *shard, bool *restored) {
    tt_shard_stamp stamp;
    TT_TRY(make_stamp(t, &stamp));
    double misfits = !tt_shard_fits(shard, &stamp, &t->states.own);
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_CHECKPOINT, &misfits, 1));
    *restored = misfits == 0;
    return *restored ? tt_shard_restore(shard, &t->states.own) : TUTTI_OK;
}

tutti_status tt_trainer_restore(tutti_trainer *t, const char *path) {
    TT_TRY(tt_trainer_pause(t));
    const char *missing = NULL;
    if (tt_job_leads(t->job)) TT_TRY(tt_model_restore(t->model, &t->states.shared, path, &missing));
    if (missing)
        tt_note(tt_job_notifier(t->job),
                "%s was saved under other settings, so the state that it lacks, "
                "such as '%s', starts afresh",
                path, missing);
    TT_TRY(tt_trainer_broadcast(t));
    tt_trainer_configure(t);
    if (t->states.own.arrays.count == 0) return TUTTI_OK;
    tt_text name = {0};
    bool restored = false;
    tutti_status status =
        restore_shard(t, name_shard(&name, path, tt_comm_info(t->job->comm)->rank), &restored);
    tt_text_free(&name);
    TT_TRY(status);
    /* No worker may ask another for anything before that one has its state. */
    if (restored) return tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT);
    tt_note(tt_job_notifier(t->job),
            "%s has no state for these workers and this method, so what is "
            "a worker's own (residuals, local momentum) starts afresh",
            path);
    return t->epoch.is_open ? tt_trainer_begin_methods(t) : TUTTI_OK;
}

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

/* Worker 0 also removes the shards of a larger job before this one. */
void tt_trainer_remove_checkpoint(const tutti_trainer *t, const char *path) {
    const tutti_job_info *info = tt_comm_info(t->job->comm);
    tt_text name = {0};
    if (info->rank == 0) remove(path);
    remove(name_shard(&name, path, info->rank));
    for (int gone = info->workers; info->rank == 0 && remove(name_shard(&name, path, gone)) == 0;)
        gone++;
    tt_text_free(&name);
}

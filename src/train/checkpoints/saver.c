#include "train/checkpoints/saver.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/background.h"
#include "train/checkpoints/checkpoint.h"

static const tutti_job_info *job_of(const tt_saver *s) {
    return tt_comm_info(s->trainer->job->comm);
}

static tutti_status check_finite(const tt_saver *s, const tt_frozen *frozen) {
    const char *name = tt_frozen_find_non_finite(frozen);
    if (!name) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DIVERGED,
                   "'%s' is not finite after step %" PRIu64
                   ", so nothing is saved; lower the learning rate, or clip the gradients",
                   name, s->shards.step);
}

static tutti_status write_shard(const tt_saver *s) {
    size_t rank = (size_t)job_of(s)->rank;
    tt_text name = {0};
    TT_TRY(check_finite(s, &s->own));
    tt_shard_name(&name, s->order.path, s->shards, rank);
    tutti_status status = tt_text_status(&name);
    if (status == TUTTI_OK) status = tt_shard_save(name.bytes, s->shards, rank, &s->own.state);
    tt_text_free(&name);
    return status;
}

/* The model goes last, so that it never lacks its checkpoint. */
static tutti_status write_manifest(tt_saver *s) {
    if (job_of(s)->rank != 0) return TUTTI_OK;
    TT_TRY(check_finite(s, &s->tensors));
    TT_TRY(check_finite(s, &s->shared));
    TT_TRY(
        tt_model_save(&s->model, &(tt_model_extras){&s->shared.state, s->metadata}, s->order.path));
    s->has_manifest = true;
    return s->order.model_path ? tt_model_save(&s->model, NULL, s->order.model_path) : TUTTI_OK;
}

static void remove_shards(const tt_saver *s, tt_shard_set set) {
    tt_text name = {0};
    for (size_t i = (size_t)job_of(s)->rank; i < set.count; i += (size_t)job_of(s)->workers)
        remove(tt_shard_name(&name, s->order.path, set, i));
    tt_text_free(&name);
}

/* Every worker does it, since their hosts may each have a disk of their own. */
static tutti_status tidy(const tt_saver *s) {
    remove_shards(s, s->replaced);
    if (s->order.run_path) tt_lineage_prune(s->order.run_path, s->order.keep);
    return TUTTI_OK;
}

static void *do_chore(void *saver) {
    tt_saver *s = saver;
    tt_failure_capture(&s->failure, s->chore == TT_SHARDS     ? write_shard(s)
                                    : s->chore == TT_MANIFEST ? write_manifest(s)
                                                              : tidy(s));
    s->n_done++;
    return NULL;
}

/* Without a thread to spare, the worker does it by itself. */
static void begin_chore(tt_saver *s, tt_chore chore) {
    s->chore = chore;
    s->n_begun++;
    s->has_thread = tt_background_start(&s->thread, do_chore, s) == TUTTI_OK;
    if (!s->has_thread) do_chore(s);
}

static void await_chore(tt_saver *s) {
    if (s->has_thread) pthread_join(s->thread, NULL);
    s->has_thread = false;
}

static tutti_status name_shards(tt_saver *s) {
    const tutti_trainer *t = s->trainer;
    tt_shard_set sets[2] = {{.step = t->model->history.steps}};
    if (tt_job_leads(t->job)) sets[1] = tt_shard_set_of(s->order.path);
    if (tt_job_leads(t->job) && t->states.own.arrays.count)
        sets[0] =
            (tt_shard_set){(uint64_t)job_of(s)->workers, sets[1].count && !sets[1].is_alternate,
                           t->model->history.steps, tt_model_hash(t->model)};
    TT_TRY(tt_comm_broadcast(t->job->comm, TT_FOR_CHECKPOINT, sets, sizeof sets));
    s->shards = sets[0];
    s->replaced = sets[1];
    return TUTTI_OK;
}

static tutti_status freeze_manifest(tt_saver *s) {
    tutti_trainer *t = s->trainer;
    json_decref(s->metadata);
    s->metadata = s->order.metadata ? json_deep_copy(s->order.metadata) : json_object();
    TT_TRY(tt_shard_set_describe(s->shards, s->metadata));
    TT_TRY(tt_frozen_take(&s->tensors, &t->model->tensors));
    s->model = *t->model;
    s->model.tensors = s->tensors.state;

    tt_state *shared = &t->states.shared;
    size_t n_shared = shared->arrays.count;
    if (t->carried.values.count) TT_TRY(TT_PUSH(&shared->arrays, tt_checkpoint_carried(t)));
    tutti_status status = tt_frozen_take(&s->shared, shared);
    shared->arrays.count = n_shared;
    return status;
}

tutti_status tt_saver_reserve(tt_saver *s) {
    const tutti_trainer *t = s->trainer;
    TT_TRY(tt_frozen_reserve(&s->own, &t->states.own));
    if (!tt_job_leads(t->job)) return TUTTI_OK;
    TT_TRY(tt_frozen_reserve(&s->tensors, &t->model->tensors));
    return tt_frozen_reserve(&s->shared, &t->states.shared);
}

tutti_status tt_saver_start(tt_saver *s, const tt_save_order *order) {
    tutti_trainer *t = s->trainer;
    bool leads = tt_job_leads(t->job);
    s->order = *order;
    s->has_manifest = false;
    TT_TRY(tt_trainer_pause(t));
    TT_TRY(tt_divergence_check_all(t));
    TT_TRY(tt_carried_gather(&t->carried, t->job->comm, leads || !tt_trainer_is_warming(t)));
    TT_TRY(name_shards(s));
    TT_TRY(tt_frozen_take(&s->own, &t->states.own));
    if (leads) TT_TRY(freeze_manifest(s));
    /* Until every worker has its copy, none may trade with another's stripe of a centre. */
    if (s->shards.count) TT_TRY(tt_comm_barrier(t->job->comm, TT_FOR_CHECKPOINT));
    begin_chore(s, s->shards.count ? TT_SHARDS : TT_MANIFEST);
    return TUTTI_OK;
}

/* The votes may be many steps old, but a count of chores never falls. */
bool tt_saver_poll(tt_saver *s) {
    tutti_trainer *t = s->trainer;
    t->ballot.chores_done = (double)s->n_done;
    return s->chore != TT_NO_CHORE &&
           t->totals.votes.chores_done == (double)s->n_begun * job_of(s)->workers;
}

/* Shards without a manifest only fill the disk further. */
static tutti_status abandon(tt_saver *s, tutti_status status) {
    tt_failure failure;
    tt_failure_capture(&failure, status);
    s->chore = TT_NO_CHORE;
    TT_TRY(tt_comm_broadcast(s->trainer->job->comm, TT_FOR_CHECKPOINT, &s->has_manifest,
                             sizeof s->has_manifest));
    remove_shards(s, s->has_manifest ? s->replaced : s->shards);
    TT_TRY(tt_comm_barrier(s->trainer->job->comm, TT_FOR_CHECKPOINT));
    return tt_failure_raise(&failure);
}

tutti_status tt_saver_advance(tt_saver *s) {
    await_chore(s);
    tutti_status status = tt_job_agree(s->trainer->job, tt_failure_raise(&s->failure));
    if (status != TUTTI_OK) return abandon(s, status);
    if (s->chore == TT_TIDYING)
        s->chore = TT_NO_CHORE;
    else
        begin_chore(s, s->chore + 1);
    return TUTTI_OK;
}

void tt_saver_free(tt_saver *s) {
    await_chore(s);
    json_decref(s->metadata);
    tt_frozen_free(&s->tensors);
    tt_frozen_free(&s->shared);
    tt_frozen_free(&s->own);
}

tutti_status tt_trainer_save(tutti_trainer *t, const char *path) {
    tt_saver saver = {t};
    tutti_status status = tt_saver_start(&saver, &(tt_save_order){path});
    while (status == TUTTI_OK && saver.chore != TT_NO_CHORE)
        status = tt_saver_advance(&saver);
    tt_saver_free(&saver);
    return status;
}

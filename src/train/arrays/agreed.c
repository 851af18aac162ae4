#include "train/arrays/agreed.h"

#include <stdlib.h>
#include <string.h>

#include "store/model_file.h"
#include "sync/replica.h"

static void copy_parameters(const tutti_model *model, void *to, const void *from) {
    model->device->backend->blend(model->device,
                                  &(tt_blend){model->layout.parameter_elements, to, 1, from});
}

tutti_status tt_agreed_enter(tutti_trainer *t, void **own) {
    tutti_model *model = t->model;
    *own = NULL;
    if (t->mode.in_unison || tt_job_workers(t->job) == 1 || !t->epoch.is_open ||
        tt_trainer_is_warming(t))
        return TUTTI_OK;
    TT_TRY(tt_device_alloc(model->device, model->layout.parameter_elements, "a model", own));
    copy_parameters(model, *own, model->values);
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++)
        if (group->sync->agreed) tt_replica_copy(group->sync, model->values, group->sync->agreed);
    return TUTTI_OK;
}

void tt_agreed_leave(tutti_trainer *t, void *own) {
    if (own) copy_parameters(t->model, t->model->values, own);
    tt_device_release(t->model->device, own);
}

static tutti_status write_agreed(tutti_trainer *t, const char *path) {
    void *own = NULL;
    TT_TRY(tt_agreed_enter(t, &own));
    tutti_status status = tt_model_save(t->model, NULL, path);
    tt_agreed_leave(t, own);
    return status;
}

static void forget(tt_saved *saved) {
    while (saved->paths.count > 0)
        free(saved->paths.items[--saved->paths.count]);
}

void tt_saved_free(tt_saved *saved) {
    forget(saved);
    free(saved->paths.items);
}

void tt_saved_review(tt_saved *saved, const tutti_trainer *t) {
    if (saved->paths.count > 0 && tt_model_hash(t->model) != saved->hash) forget(saved);
}

/* By its full path, since the working directory may change. */
static tutti_status remember(tt_saved *saved, const char *path) {
    TT_TRY(TT_RESERVE(&saved->paths, saved->paths.count + 1));
    char *full = realpath(path, NULL);
    if (!full) full = strdup(path);
    if (!full) return TT_NO_MEMORY();
    for (size_t i = 0; i < saved->paths.count; i++) {
        if (strcmp(saved->paths.items[i], full) != 0) continue;
        free(full);
        return TUTTI_OK;
    }
    saved->paths.items[saved->paths.count++] = full;
    return TUTTI_OK;
}

tutti_status tt_saved_add(tt_saved *saved, tutti_trainer *t, const char *path) {
    saved->was_asked = true;
    if (!tt_job_leads(t->job)) return TUTTI_OK;
    TT_TRY(write_agreed(t, path));
    uint64_t hash = tt_model_hash(t->model);
    if (hash != saved->hash) forget(saved);
    saved->hash = hash;
    return remember(saved, path);
}

tutti_status tt_saved_renew(tt_saved *saved, tutti_trainer *t) {
    uint64_t hash = saved->paths.count > 0 ? tt_model_hash(t->model) : saved->hash;
    for (size_t i = 0; i < saved->paths.count && hash != saved->hash; i++)
        TT_TRY(write_agreed(t, saved->paths.items[i]));
    saved->hash = hash;
    return TUTTI_OK;
}

tutti_status tt_saved_check(const tt_saved *saved, const tutti_trainer *t) {
    double asked[] = {saved->was_asked, saved->was_asked && tt_job_leads(t->job)};
    TT_TRY(tt_comm_sum(t->job->comm, TT_FOR_LEAVING, asked, TT_COUNT(asked)));
    if (asked[0] == 0 || asked[1] > 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the model was not saved, because only worker 0 writes it and "
                                    "that worker was never asked to; save on all, or on worker 0");
}

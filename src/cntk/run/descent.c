#include "cntk/run/descent.h"

#include <inttypes.h>

/* A model that was converted as it loaded no longer has the hash that its child names. */
static tt_relative describe(const tt_task *task, const char *path, const tutti_model *model) {
    tt_relative relative = {0};
    bool is_double = task->plan->model.precision == TUTTI_PRECISION_DOUBLE;
    if (tutti_model_describe(model, &relative.info) == TUTTI_OK &&
        (relative.info.stored_precision == TUTTI_PRECISION_DOUBLE) == is_double)
        relative.path = path;
    return relative;
}

tt_descent tt_descent_start(const tt_task *task) {
    const char *path = task->command->model_path.path;
    tt_descent descent = {0};
    tutti_model *model = NULL;
    if (tutti_model_load(path, &task->plan->model, &model) != TUTTI_OK) return descent;
    descent.final = describe(task, path, model);
    tutti_model_destroy(model);
    return descent;
}

static bool comes_next(const tt_relative *parent, const tt_relative *child) {
    return parent->path && child->path && child->info.epochs == parent->info.epochs + 1;
}

static bool is_child(const tt_relative *parent, const tt_relative *child) {
    return comes_next(parent, child) && child->info.parent_hash == parent->info.params_hash;
}

/* A training that is taken further leaves such models until it ends. */
static bool follows_final(const tt_descent *descent, const tt_relative *model) {
    return model->info.params_hash == descent->final.info.params_hash ||
           is_child(&descent->final, model) ||
           (descent->previous_follows_final && is_child(&descent->previous, model));
}

static void warn_of_strangers(const tt_task *task, const tt_relative *parent,
                              const tt_relative *child) {
    if (comes_next(parent, child) && !is_child(parent, child))
        tt_warn(task->notifier, "%s does not descend from %s; one of them is left from another run",
                child->path, parent->path);
}

void tt_descent_check(tt_descent *descent, const tt_task *task, const char *path,
                      const tutti_model *model) {
    tt_relative next = describe(task, path, model);
    const tt_relative *final = &descent->final;
    bool is_comparable = next.path && final->path;
    bool follows = is_comparable && follows_final(descent, &next);
    if (is_comparable && !follows && next.info.epochs >= final->info.epochs)
        tt_warn(task->notifier,
                "%s is from epoch %" PRIu32 ", but the final model %s is from epoch %" PRIu32
                " and is not known to lead to it; it may be left from another run",
                path, next.info.epochs, final->path, final->info.epochs);
    else if (!is_comparable || next.info.params_hash != final->info.params_hash)
        warn_of_strangers(task, &descent->previous, &next);
    warn_of_strangers(task, &next, final);
    descent->previous = next;
    descent->previous_follows_final = follows;
}

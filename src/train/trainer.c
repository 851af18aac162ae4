/* Making a trainer, and the start and end of its epochs. The step between them is in step.c. */
#include "train/trainer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/schedule.h"
#include "train/checkpoints/checkpoint.h"
#include "train/checkpoints/settings.h"
#include "train/running.h"
#include "train/step.h"

enum { DEFAULT_MINIBATCH = 256 };

static tutti_status add_score(tutti_trainer *t, const char *name, tutti_role role) {
    const tutti_graph *graph = t->model->graph;
    tutti_node node = name ? tt_graph_find(graph, name) : tt_graph_first_with_role(graph, role);
    if (node == TUTTI_NO_NODE && name)
        return TT_FAIL(TUTTI_ERR_USAGE, "the network has no node '%s'", name);
    if (node == TUTTI_NO_NODE)
        return role == TUTTI_ROLE_LOSS ? TT_FAIL(TUTTI_ERR_USAGE, "the network has no loss")
                                       : TUTTI_OK;
    t->scores[t->n_scores++] = node;
    return tt_graph_mark(t->model->graph, node, role);
}

static tutti_status add_scores(tutti_trainer *t, const tutti_trainer_options *options) {
    TT_TRY(add_score(t, options->loss, TUTTI_ROLE_LOSS));
    TT_TRY(add_score(t, options->metric, TUTTI_ROLE_METRIC));
    t->has_metric = t->n_scores > 1;
    if (options->n_reported > TT_MAX_SCORES - t->n_scores)
        return TT_FAIL(TUTTI_ERR_USAGE, "at most %d nodes can be reported", TT_MAX_SCORES);
    for (size_t i = 0; i < options->n_reported; i++) {
        if (!options->reported || !options->reported[i])
            return TT_FAIL(TUTTI_ERR_USAGE, "a reported node has no name");
        TT_TRY(add_score(t, options->reported[i], 0));
        TT_TRY(tt_graph_check_score(t->model->graph, t->scores[t->n_scores - 1]));
    }
    return TUTTI_OK;
}

static bool splits_minibatches(const tutti_trainer_options *options) {
    return options->sub_minibatches > 1 || options->max_samples_at_once > 0;
}

static tutti_status check_reproducible(const tutti_trainer *t,
                                       const tutti_trainer_options *options) {
    if (!options->reproducible) return TUTTI_OK;
    if (splits_minibatches(options))
        return TT_FAIL(TUTTI_ERR_USAGE, "a reproducible run cannot use sub-minibatches, whose sums "
                                        "depend on the size of a worker's share");
    for (size_t i = 0; i < t->groups.count; i++) {
        const tt_sync_method *method = t->groups.items[i].sync->method;
        if (!method->is_exact || !method->is_exact(&options->learners[i].sync))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "a reproducible run needs uncompressed gradient exchange: "
                           "with compression or model exchange, the number of workers is part of "
                           "the algorithm");
    }
    return TUTTI_OK;
}

static bool is_ever_set(tutti_schedule schedule) {
    for (size_t i = 0; i < schedule.count; i++)
        if (schedule.values[i] > 0) return true;
    return false;
}

static tutti_status choose_mode(tutti_trainer *t) {
    const tutti_trainer_options *options = &t->options;
    t->mode = (tt_mode){true, is_ever_set(options->truncation), true, options->reproducible};
    for (const tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        const tt_sync_method *method = group->sync->method;
        if (method->keeps_own_models || method->is_asynchronous) t->mode.in_unison = false;
        if (method->band_ready && tt_comm_info(t->job->comm)->workers > 1) t->mode.in_bands = true;
    }
    if (t->mode.truncated && is_ever_set(options->minibatch_sequences))
        return TT_FAIL(TUTTI_ERR_USAGE, "a truncated minibatch is counted in frames, so it cannot "
                                        "also be given as a number of sequences");
    if (tt_running_moves(t->model, t->groups.frozen) && splits_minibatches(options))
        return TT_FAIL(TUTTI_ERR_USAGE, "batch normalisation needs a worker's whole share at once, "
                                        "so it cannot use sub-minibatches");
    return t->mode.in_unison ? TUTTI_OK : tt_running_keep(t->model, &t->states.own);
}

static size_t choose_lag(const tt_groups *groups) {
    for (size_t i = 0; i < groups->count; i++)
        if (!groups->items[i].sync->method->is_asynchronous) return 0;
    return TT_ASYNCHRONOUS_LAG;
}

static tutti_status allocate(tutti_trainer *t) {
    const tt_device *device = t->model->device;
    const tt_layout *layout = &t->model->layout;
    TT_TRY(tt_device_alloc(device, layout->parameter_elements, "the gradients", &t->gradients));
    if (splits_minibatches(&t->options))
        TT_TRY(
            tt_device_alloc(device, layout->parameter_elements, "the gradients", &t->accumulated));
    return TUTTI_OK;
}

static tutti_status adopt_schedules(tutti_trainer_options *o, tt_arena *arena) {
    TT_TRY(tt_schedule_adopt(&o->minibatch_size, arena, "the minibatch size", 1, 0x1p31));
    TT_TRY(tt_schedule_adopt(&o->minibatch_sequences, arena, "the sequences in a minibatch", 0,
                             0x1p31));
    TT_TRY(tt_schedule_adopt(&o->truncation, arena, "the truncation", 0, 0x1p31));
    return tt_schedule_adopt(&o->dropout, arena, "the dropout rate", 0, 1);
}

static tutti_status set_up(tutti_trainer *t, const tutti_trainer_options *options) {
    const tt_layout *layout = &t->model->layout;
    TT_TRY(adopt_schedules(&t->options, &t->arena));
    t->worker_times = TT_ARENA_NEW(&t->arena, tutti_worker_time, (size_t)tt_job_workers(t->job));
    if (!t->worker_times) return TT_NO_MEMORY();
    TT_TRY(add_scores(t, options));
    TT_TRY(tt_teacher_open(&t->teacher, &options->adaptation, t->model->graph, t->scores[0]));
    TT_TRY(allocate(t));
    TT_TRY(
        tt_state_add(&t->states.shared, "trainer", TT_HOST_ARRAY("epoch", &t->epoch, TT_UINT64)));
    TT_TRY(tt_state_add(&t->states.shared, "trainer",
                        TT_HOST_ARRAY("methods_have_begun", &t->methods_have_begun, TT_UINT64)));
    t->bridge = (tt_bridge){t->job->comm, t->model->device, tt_job_notifier(t->job)};
    tt_sync_scope whole = {t->job->comm,
                           t->model,
                           t->gradients,
                           layout->tensors.items,
                           layout->n_parameters,
                           .notifier = tt_job_notifier(t->job),
                           .epoch_size = &t->epoch.size,
                           .reproducible = options->reproducible,
                           .bridge = &t->bridge};
    TT_TRY(tt_groups_open(&t->groups, options, whole, &t->states, tt_job_notifier(t->job)));
    TT_TRY(check_reproducible(t, options));
    TT_TRY(choose_mode(t));
    t->lag = choose_lag(&t->groups);
    t->model->history = (tt_history){.has_statistics = t->model->history.has_statistics};
    t->carried = (tt_carried){{&t->runner, &t->teacher.runner}};
    t->settings = json_object();
    return tt_settings_of_trainer(t->settings, options);
}

tutti_status tt_trainer_create(tutti_job *job, tutti_model *model,
                               const tutti_trainer_options *options, tutti_trainer **trainer) {
    tutti_trainer *t = *trainer = calloc(1, sizeof *t);
    if (!t) return TT_NO_MEMORY();
    t->job = job;
    t->model = model;
    t->options = *options;
    tutti_status status = set_up(t, options);
    if (status != TUTTI_OK) {
        tt_trainer_destroy(t);
        *trainer = NULL;
    }
    return status;
}

void tt_trainer_clear(tutti_trainer *t) {
    tt_runner_close(&t->runner);
    tt_part_free(&t->part);
    free(t->carried.values.items);
    json_decref(t->settings);
    tt_collapse_watch_free(&t->collapse);
    tt_teacher_close(&t->teacher);
    tt_groups_close(&t->groups);
    tt_bridge_close(&t->bridge);
    tt_state_free(&t->states.shared);
    tt_state_free(&t->states.own);
    tt_device_release(t->model->device, t->gradients);
    tt_device_release(t->model->device, t->accumulated);
    free(t->milestones.items);
    tt_arena_free(&t->arena);
    *t = (tutti_trainer){0};
}

void tt_trainer_destroy(tutti_trainer *t) {
    if (t) tt_trainer_clear(t);
    free(t);
}

static void configure_runner(tutti_trainer *t) {
    t->runner.comm = tt_trainer_is_warming(t) ? NULL : t->job->comm;
    t->runner.frame.dropout_rate = tt_schedule_at(t->options.dropout, t->model->history.epochs, 0);
}

tutti_status tt_trainer_bind(tutti_trainer *t, tt_columns columns) {
    tt_column_info *seen = tt_arena_copy(&t->arena, columns.items, columns.count, sizeof *seen);
    if (!seen) return TT_NO_MEMORY();
    t->columns = columns;
    tt_collapse_watch_free(&t->collapse);
    TT_TRY(tt_teacher_bind(&t->teacher, seen, columns.count, t->mode.truncated));
    tt_runner_close(&t->runner);
    TT_TRY(tt_runner_open(&t->runner, t->model,
                          (tt_goal){t->scores, t->n_scores, t->mode, t->groups.frozen},
                          (tt_columns){seen, columns.count}));
    t->runner.frame.base[TT_GRADIENTS] = t->gradients;
    t->runner.frame.seed = tt_random(t->options.seed, TT_DROPOUT_STREAM);
    configure_runner(t);
    return tt_step_find_milestones(t);
}

tt_packing tt_trainer_packing(const tutti_trainer *t) {
    uint64_t epoch = t->model->history.epochs;
    return (tt_packing){(size_t)tt_schedule_at(t->options.minibatch_sequences, epoch, 0),
                        (size_t)tt_schedule_at(t->options.truncation, epoch, 0)};
}

uint64_t tt_trainer_minibatch_size(const tutti_trainer *t) {
    return (uint64_t)tt_schedule_at(t->options.minibatch_size, t->model->history.epochs,
                                    DEFAULT_MINIBATCH);
}

bool tt_trainer_is_warming(const tutti_trainer *t) {
    return t->model->history.epochs < t->options.warm_epochs;
}

void tt_trainer_configure(tutti_trainer *t) {
    uint64_t epoch = t->model->history.epochs, size = tt_trainer_minibatch_size(t);
    configure_runner(t);
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        tt_learner_start_epoch(&group->learner, epoch, size);
        if (group->sync->method->configure)
            group->sync->method->configure(group->sync, epoch, size);
    }
}

tutti_status tt_trainer_begin_methods(tutti_trainer *t) {
    t->methods_have_begun = !tt_trainer_is_warming(t);
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        if (!tt_trainer_is_warming(t)) TT_TRY(TT_SYNC_CALL(begin_epoch, group->sync));
    }
    return TUTTI_OK;
}

tutti_status tt_trainer_start_epoch(tutti_trainer *t) {
    tt_trainer_configure(t);
    if (t->epoch.is_open) return TUTTI_OK;
    t->epoch = (tt_epoch_position){true, t->model->history.samples};
    tt_carried_clear(&t->carried);
    t->model->history.parent_hash = tt_model_hash(t->model);
    return tt_trainer_begin_methods(t);
}

tutti_status tt_trainer_pause(tutti_trainer *t) {
    TT_TRY(tt_step_retire_all(t));
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        if (t->epoch.is_open && !tt_trainer_is_warming(t)) TT_TRY(TT_SYNC_CALL(pause, group->sync));
    }
    return tt_divergence_await_device(t);
}

/* In a warm start the workers repeat each other's work, but unlike CPUs may round it differently.
 */
static tutti_status end_methods(tutti_trainer *t) {
    if (tt_trainer_is_warming(t)) return tt_trainer_broadcast(t);
    for (tt_group *group = t->groups.items; group < tt_groups_end(&t->groups); group++) {
        bool reset = false;
        TT_TRY(TT_SYNC_CALL(end_epoch, group->sync, &reset));
        if (reset) tt_learner_reset(&group->learner);
    }
    return t->mode.in_unison ? TUTTI_OK
                             : tt_running_average(t->model, t->groups.frozen, t->job->comm);
}

static tutti_status check_models_agree(const tutti_trainer *t) {
    uint64_t hash = tt_model_hash(t->model);
    int other = 0;
    TT_TRY(tt_job_find_dissenter(t->job, &hash, sizeof hash, &other));
    if (other == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_WORKERS,
                   "after epoch %" PRIu64 ", worker %d has another model than "
                   "worker 0; check that they run the same build and config, and test its memory",
                   t->model->history.epochs + 1, other);
}

tutti_status tt_trainer_finish_epoch(tutti_trainer *t) {
    if (!t->epoch.is_open) TT_TRY(tt_trainer_start_epoch(t));
    TT_TRY(tt_step_until_all_are_done(t));
    double before = tt_now();
    TT_TRY(end_methods(t));
    TT_TRY(tt_divergence_await_device(t));
    if (t->meter) tt_meter_stop(t->meter, t->sync_wait_s + tt_now() - before);
    t->sync_wait_s = 0;
    TT_TRY(tt_meter_gather(t->meter, t->job, t->worker_times));
    tt_divergence_examine_values(t);
    TT_TRY(tt_divergence_check_all(t));
    TT_TRY(check_models_agree(t));
    t->epoch = (tt_epoch_position){0};
    tt_carried_clear(&t->carried);
    t->model->history.epochs++;
    return TUTTI_OK;
}

#include "train/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "train/schedule.h"

enum { DEFAULT_MINIBATCH = 256 };
enum { DROPOUT_STREAM, NOISE_STREAM }; /* of the trainer's seed */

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

static tutti_status set_up(tutti_trainer *t, const tutti_trainer_options *options) {
    const tt_layout *layout = &t->model->layout;
    TT_TRY(tt_schedule_adopt(&t->minibatch_size, &t->arena, "the minibatch size", 1, 0x1p31));
    TT_TRY(tt_schedule_adopt(&t->dropout, &t->arena, "the dropout rate", 0, 1));
    TT_TRY(add_score(t, options->loss, TUTTI_ROLE_LOSS));
    TT_TRY(add_score(t, options->metric, TUTTI_ROLE_METRIC));
    TT_TRY(tt_device_alloc(t->model->device, layout->parameter_elements, "the gradients",
                           &t->gradients));
    tt_sync_scope scope = {t->job->comm, t->model, t->gradients, layout->tensors.items,
                           layout->n_parameters};
    TT_TRY(tt_learner_open(&t->learner, &options->learner, scope, &t->state));
    t->gradients_ready = TT_ARENA_NEW(&t->arena, size_t, layout->n_parameters);
    t->sync = tt_arena_alloc(&t->arena, 1, tt_sync_gradients.size);
    if (!t->gradients_ready || !t->sync) return TT_NO_MEMORY();
    *t->sync = (tt_sync){&tt_sync_gradients, scope};
    return TUTTI_OK;
}

tutti_status tt_trainer_create(tutti_job *job, tutti_model *model,
                               const tutti_trainer_options *options, tutti_trainer **trainer) {
    *trainer = malloc(sizeof **trainer);
    if (!*trainer) return TT_NO_MEMORY();
    **trainer = (tutti_trainer){job, model, .minibatch_size = options->minibatch_size,
                                .dropout = options->dropout, .seed = options->seed};
    tutti_status status = set_up(*trainer, options);
    if (status != TUTTI_OK) {
        tt_trainer_destroy(*trainer);
        *trainer = NULL;
    }
    return status;
}

void tt_trainer_destroy(tutti_trainer *t) {
    if (!t) return;
    tt_runner_close(&t->runner);
    tt_state_free(&t->state);
    tt_learner_close(&t->learner);
    tt_device_release(t->model->device, t->gradients);
    tt_arena_free(&t->arena);
    free(t);
}

tutti_status tt_trainer_bind(tutti_trainer *t, tt_columns columns) {
    tt_runner_close(&t->runner);
    TT_TRY(tt_runner_open(&t->runner, t->model, (tt_goal){t->scores, t->n_scores, true}, columns));
    t->runner.frame.base[TT_GRADIENTS] = t->gradients;
    t->runner.frame.seed = tt_random(t->seed, DROPOUT_STREAM);
    t->scores_ready = tt_program_outputs_ready(&t->runner.program);
    for (size_t i = 0; i < t->model->layout.n_parameters; i++) {
        size_t offset = t->model->layout.tensors.items[i].offset;
        t->gradients_ready[i] =
            tt_program_gradients_ready(&t->runner.program, (tt_range){offset, offset + 1});
    }
    return TUTTI_OK;
}

uint64_t tt_trainer_start_epoch(tutti_trainer *t) {
    uint64_t epoch = t->model->history.epochs;
    uint64_t size = (uint64_t)tt_schedule_at(t->minibatch_size, epoch, DEFAULT_MINIBATCH);
    t->runner.frame.dropout_rate = tt_schedule_at(t->dropout, epoch, 0);
    tt_learner_start_epoch(&t->learner, epoch, size);
    return size;
}

/* The workers add up their sample counts and scores while backward runs. */
static tutti_status forward(tutti_trainer *t, const tt_batch *batch, tt_ticket *totals) {
    TT_TRY(tt_runner_feed(&t->runner, batch));
    tt_runner_advance(&t->runner, t->scores_ready);
    tt_runner_totals(&t->runner, t->totals.values);
    return tt_comm_start_sum(t->job->comm, TT_FOR_STEP, t->totals.values, 1 + t->n_scores,
                             TT_COMM_DOUBLE, totals);
}

static tutti_status backward(tutti_trainer *t) {
    for (size_t i = 0; i < t->model->layout.n_parameters; i++) {
        tt_runner_advance(&t->runner, t->gradients_ready[i]);
        TT_TRY(t->sync->method->gradient_ready(t->sync, i));
    }
    return TUTTI_OK;
}

static tutti_status wait_for_workers(tutti_trainer *t, tt_ticket totals) {
    double before = tt_now();
    TT_TRY(tt_comm_wait(t->job->comm, totals));
    TT_TRY(t->sync->method->finish_gradients(t->sync));
    t->sync_wait_s = tt_now() - before;
    return TUTTI_OK;
}

static tutti_status update(tutti_trainer *t) {
    tt_history *history = &t->model->history;
    double n_samples = t->totals.values[0], loss = t->totals.values[1];
    if (!isfinite(loss))
        return TT_FAIL(TUTTI_ERR_DIVERGED,
                       "the loss is %g at step %" PRIu64 ", in epoch %" PRIu64
                       "; lower the learning rate, or clip the gradients",
                       fabs(loss), history->steps + 1, history->epochs + 1);
    if (n_samples == 0) return TUTTI_OK;
    tt_learner_update(&t->learner, n_samples,
                      tt_random(tt_random(t->seed, NOISE_STREAM), history->steps));
    history->steps++;
    history->samples += (uint64_t)n_samples;
    return TUTTI_OK;
}

tutti_status tt_trainer_step(tutti_trainer *t, const tt_batch *batch) {
    tt_ticket totals = 0;
    TT_TRY(forward(t, batch, &totals));
    TT_TRY(backward(t));
    TT_TRY(wait_for_workers(t, totals));
    return update(t);
}

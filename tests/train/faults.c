/* Steps that are not finite, under every method of exchange. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "methods.h"
#include "support/network.h"
#include "support/ranks.h"
#include "train/trainer.h"

enum { DIM = 4, ROWS = 6, BAD_STEP = 3, BAD_ROW = 4 };

/* Unless it is all zeros, or too large. */
static const float PLAIN = 1;

typedef struct trial {
    tutti_job job;
    tutti_model *model;
    tutti_trainer *trainer;
} trial;

/* The loss is the length of W x, which at x = 0 is finite, but has no finite gradient. */
static void open_trial(trial *t, tutti_learner_options learner) {
    static const tt_column_info columns[] = {{"x", DIM}};
    tutti_graph *graph = NULL;
    tutti_node x = 0, w = 0, z = 0;
    OK(tutti_graph_create(&graph));
    OK(tutti_graph_input(graph, "x", DIM, &x));
    OK(tt_graph_parameter(graph, "W", DIM, DIM, (tutti_init){TUTTI_INIT_UNIFORM, 0.5}, &w));
    OK(TT_APPLY(graph, "times", "z", &z, w, x));
    OK(TT_APPLY(graph, "multiply", "squares", &z, z, z));
    OK(TT_APPLY(graph, "reduce_sum", NULL, &z, z));
    OK(TT_APPLY(graph, "sqrt", NULL, &z, z));
    OK(tutti_graph_mark(graph, z, TUTTI_ROLE_LOSS));
    *t = (trial){.job.comm = comm};
    OK(tutti_model_create(graph, NULL, &t->model));
    tutti_graph_destroy(graph);
    OK(tt_trainer_create(&t->job, t->model,
                         &(tutti_trainer_options){.learners = &learner, .n_learners = 1},
                         &t->trainer));
    OK(tt_trainer_bind(t->trainer, (tt_columns){columns, 1}));
}

static void check_finite(const tt_state *state) {
    for (const tt_array *a = state->arrays.items; a < state->arrays.items + state->arrays.count;
         a++)
        for (size_t i = 0; a->type == TT_FLOAT && i < a->rows * a->cols; i++)
            CHECK(isfinite(((const float *)a->data)[i]));
}

static void close_trial(trial *t) {
    check_finite(&t->model->tensors);
    tt_trainer_destroy(t->trainer);
    tutti_model_destroy(t->model);
}

/* The last worker has one row of `value` in the bad step, which is the epoch's last or is not. */
static tutti_status train(trial *t, float value, int n_steps) {
    for (int step = 1; step <= n_steps; step++) {
        float x[ROWS][DIM];
        for (int i = 0; i < ROWS * DIM; i++)
            x[i / DIM][i % DIM] = (float)(1 + (i * 7 + step + rank) % 5);
        for (int i = 0; i < DIM && step == BAD_STEP && rank == workers - 1; i++)
            x[BAD_ROW][i] = value;
        TT_TRY(tt_trainer_step(t->trainer, &(tt_batch){ROWS, 0, (const void *[]){x}}));
    }
    return tt_trainer_finish_epoch(t->trainer);
}

static void check_message(tutti_status status, const char *cause) {
    CHECK(status == TUTTI_ERR_DIVERGED);
    CHECK(strstr(tt_error_message(), "at step 3, in epoch 1") && strstr(tt_error_message(), cause));
}

static bool is_asynchronous(const tutti_sync_options *method) {
    return method->method == TUTTI_SYNC_ASGD || method->method == TUTTI_SYNC_ASYNC_ELASTIC;
}

static const struct {
    float value;
    const char *cause;
} faults[] = {
    {0, "the loss is finite, but the gradient of 'W' is not, for sample #4."},
    {1e30f, "the first node that is not finite is 'squares', for sample #4."},
    {NAN, "the input 'x' is not finite, for sample #4."},
};

/* All workers fail at one point, so the job can go on to the next case. */
static void every_synchronous_method(void) {
    trial t;
    for (size_t m = 0; m < TT_COUNT(methods) && !is_asynchronous(&methods[m]); m++) {
        tutti_learner_options learner = {
            .rate = ONE(0.001), .momentum = ONE(0.5), .sync = methods[m]};
        for (size_t i = 0; i < 2 * TT_COUNT(faults); i++) {
            open_trial(&t, learner);
            check_message(train(&t, faults[i / 2].value, BAD_STEP + 3 * (int)(i % 2)),
                          faults[i / 2].cause);
            CHECK(workers == 1 || strstr(tt_error_message(), "on worker 1:"));
            close_trial(&t);
        }
        open_trial(&t, learner);
        OK(train(&t, PLAIN, 2 * BAD_STEP));
        close_trial(&t);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void every_rule(void) {
    for (tutti_rule rule = 0; rule <= TUTTI_RULE_ADADELTA; rule++) {
        trial t;
        open_trial(&t, (tutti_learner_options){.rule = rule, .rate = ONE(0.001)});
        check_message(train(&t, 0, BAD_STEP), faults[0].cause);
        check_finite(&t.trainer->states.shared);
        close_trial(&t);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void fail_asynchronously(size_t from_end) {
    trial t;
    open_trial(&t, (tutti_learner_options){.rate = ONE(0.001),
                                           .sync = methods[TT_COUNT(methods) - from_end]});
    tutti_status status = tt_comm_fail(comm, train(&t, 0, 3 * BAD_STEP));
    close_trial(&t);
    check_message(tt_comm_close(comm, status), faults[0].cause);
}

static void under_asgd(void) {
    fail_asynchronously(1);
}

static void under_async_elastic(void) {
    fail_asynchronously(3);
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {{"faults_in_step", every_synchronous_method},
                                         {"faults_by_rule", every_rule},
                                         {"fault_under_asgd", under_asgd},
                                         {"fault_under_async_elastic", under_async_elastic}};
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}

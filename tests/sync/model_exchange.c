/* The methods that exchange models, driven hook by hook on real workers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/ranks.h"
#include "sync/sync.h"

enum { VALUES = 4 };

#define SCHEDULE(...) ((tutti_schedule){(const double[]){__VA_ARGS__}, 1})
#define EVERY_STEP .block_size = SCHEDULE(1), .block_unit = TUTTI_BLOCK_STEPS
#define EXPECT(...) check(values_are((const double[]){__VA_ARGS__}), "the values", __LINE__)

/* What training takes from a model, by step and worker. */
static const double changes[2][2][VALUES] = {{{0.5, 0, -1, 1}, {0.5, 1, 0, -2}},
                                             {{1, -0.5, 0, 0.5}, {0, 0.5, 1, 0.5}}};

/* The learner has the first and the last of three tensors, each of two values. */
static tutti_precision precision;
static tutti_model *model;
static tt_tensor tensors[2];
static tt_states states;
static tt_sync *method;
static bool was_reset;

static tt_array array_of(const tt_tensor *tensor) {
    return tt_model_array(model, tensor, model->values);
}

static void get_values(double values[VALUES]) {
    for (size_t i = 0; i < 2; i++)
        model->device->backend->download(
            model->device, tt_device_span(model->device, model->values, tensors[i].offset, 2),
            values + 2 * i, TT_DOUBLE);
}

static void set_values(const double values[VALUES]) {
    for (size_t i = 0; i < 2; i++) {
        tt_array array = array_of(&tensors[i]);
        tt_array_set(&array, values + 2 * i, TT_DOUBLE);
    }
}

static bool values_are(const double expected[VALUES]) {
    double found[VALUES];
    get_values(found);
    for (size_t i = 0; i < VALUES; i++)
        if (!(fabs(found[i] - expected[i]) < 1e-6)) return false;
    return true;
}

static void make_model(void) {
    tutti_graph *graph = NULL;
    tutti_node node;
    OK(tutti_graph_create(&graph));
    for (size_t i = 0; i < 3; i++)
        OK(tutti_graph_parameter(graph, NULL, 1, 2, (tutti_init){TUTTI_INIT_UNIFORM, 1}, &node));
    OK(tt_model_create(graph, &(tutti_model_options){precision}, &model));
    tutti_graph_destroy(graph);
    tensors[0] = model->layout.tensors.items[0];
    tensors[1] = model->layout.tensors.items[2];
    tt_array foreign = array_of(&model->layout.tensors.items[1]);
    tt_array_set(&foreign, (double[]){rank + 1, 0}, TT_DOUBLE);
    set_values((double[]){1, 2, 3, 4});
}

static tutti_status try_to_open(tutti_sync_options options) {
    make_model();
    static tt_bridge bridge;
    bridge = (tt_bridge){comm, model->device};
    tt_sync_scope scope = {comm, model, NULL, tensors, 2, "learner0", .bridge = &bridge};
    return tt_sync_open(&options, scope, &states, &method);
}

static void begin(tutti_sync_options options) {
    OK(try_to_open(options));
    method->method->configure(method, 0, 4);
    OK(TT_SYNC_CALL(begin_epoch, method));
}

static void close_method(void) {
    void *foreign = array_of(&model->layout.tensors.items[1]).data;
    CHECK(model->device->backend->sum_of_squares(model->device, foreign, 2) ==
          (rank + 1) * (rank + 1));
    tt_sync_close(method);
    tt_state_free(&states.shared);
    tt_state_free(&states.own);
    states = (tt_states){0};
    tt_model_destroy(model);
}

static void end_epoch(void) {
    was_reset = false;
    OK(TT_SYNC_CALL(end_epoch, method, &was_reset));
}

static tutti_status try_step(int number, double local, double global) {
    double values[VALUES];
    get_values(values);
    for (size_t i = 0; i < VALUES && local > 0; i++)
        values[i] -= changes[number % 2][rank % 2][i];
    set_values(values);
    was_reset = false;
    return TT_SYNC_CALL(after_update, method, (tt_step_counts){{local, local}, {global, global}},
                        &was_reset);
}

/* Worker 0 has three samples, and worker 1 has one. */
static void step(int number) {
    OK(try_step(number, rank == 0 ? 3 : 1, 4));
}

static void averaging(void) {
    begin((tutti_sync_options){TUTTI_SYNC_MODEL_AVERAGING, .block_size = SCHEDULE(5)});
    step(0);
    EXPECT(0.5, 1.75, 3.75, 3.75);
    /* A short last block, in which worker 0 has nothing. */
    OK(try_step(1, rank, 1));
    if (rank == 0) EXPECT(0.5, 1.75, 3.75, 3.75);
    end_epoch();
    EXPECT(0.5, 1.25, 2.75, 3.25);
    CHECK(!was_reset);
    close_method();
}

static void block_momentum(tutti_block_momentum_options options) {
    static const double expected[][2][VALUES] = {
        [TUTTI_BLOCK_CLASSICAL] = {{0.5, 1.5, 3.5, 4.5}, {-0.25, 1.25, 3.25, 4.25}},
        [TUTTI_BLOCK_CNTK_NESTEROV] = {{0.25, 1.25, 3.75, 4.75}, {-0.875, 0.875, 3.375, 4.375}},
        [TUTTI_BLOCK_TWO_MODELS] = {{0.25, 1.25, 3.75, 4.75}, {-0.625, 1.125, 3.125, 4.125}},
    };
    begin((tutti_sync_options){TUTTI_SYNC_BLOCK_MOMENTUM, EVERY_STEP, .block_momentum = options});
    for (int i = 0; i < 2; i++) {
        step(i);
        CHECK(values_are(expected[options.form][i]) && was_reset != options.keep_learner_state);
        end_epoch();
        CHECK(values_are(expected[options.form][i]) && !was_reset);
        OK(TT_SYNC_CALL(begin_epoch, method));
    }
    close_method();
}

static void elastic(void) {
    static const double expected[2][2][VALUES] = {
        {{0.625, 2, 3.75, 3.25}, {0.625, 1.25, 3, 5.5}},
        {{-0.09375, 2.3125, 3.625, 3.125}, {0.65625, 1, 2.3125, 4.8125}}};
    begin((tutti_sync_options){TUTTI_SYNC_ELASTIC, EVERY_STEP, .elastic = {0.25}});
    for (int i = 0; i < 2; i++) {
        step(i);
        CHECK(values_are(expected[i][rank]));
    }
    end_epoch();
    EXPECT(0.4375, 1.6875, 3.0625, 4.0625);
    close_method();
}

/* The workers step one after the other, and each one's first value is checked after its step. */
static void take_turns(tutti_sync_options options, const double first[2][2], double last) {
    double values[VALUES];
    begin(options);
    for (int turn = 0; turn < 4; turn++) {
        if (turn % 2 == rank) step(turn / 2);
        OK(TT_SYNC_CALL(pause, method));
        get_values(values);
        CHECK(turn % 2 != rank || values[0] == first[turn / 2][rank]);
    }
    end_epoch();
    get_values(values);
    CHECK(values[0] == last);
    close_method();
}

/* The first value starts at 1, and the four turns take 0.5, 0.5, 1 and 0 from it. */
static void asynchronous(void) {
    tutti_sync_options options = {TUTTI_SYNC_ASYNC_ELASTIC, EVERY_STEP, .elastic = {0.5}};
    take_turns(options, (const double[2][2]){{0.75, 0.625}, {0.1875, 0.40625}}, 0.40625);
    options.method = TUTTI_SYNC_ASGD;
    take_turns(options, (const double[2][2]){{0.5, 0}, {-1, -1}}, -1);
    options.asgd = (tutti_asgd_options){.pipeline = true};
    take_turns(options, (const double[2][2]){{1, 1}, {0.5, 0}}, -1);
    options.asgd = (tutti_asgd_options){false, TUTTI_RAMP_STAIRCASE, 0.25, 2};
    take_turns(options, (const double[2][2]){{0.875, 0.75}, {0.25, 0.25}}, 0.25);
    options.asgd = (tutti_asgd_options){false, TUTTI_RAMP_LINEAR, 0.5, 4};
    take_turns(options, (const double[2][2]){{0.6875, 0.375}, {-0.375, -0.375}}, -0.375);
}

static void known_values(void) {
    for (precision = TUTTI_PRECISION_FLOAT; precision <= TUTTI_PRECISION_DOUBLE; precision++) {
        averaging();
        for (tutti_block_form form = 0; form <= TUTTI_BLOCK_TWO_MODELS; form++) {
            block_momentum((tutti_block_momentum_options){form});
            block_momentum((tutti_block_momentum_options){form, SCHEDULE(4 / log(2)), true,
                                                          .keep_learner_state = true});
        }
        elastic();
        asynchronous();
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* Copies the state to or from `bytes`, and returns their end. */
static char *copy_state(const tt_state *state, char *bytes, bool saves) {
    for (size_t i = 0; i < state->arrays.count; i++) {
        const tt_array *array = &state->arrays.items[i];
        if (saves)
            tt_array_get(array, bytes);
        else
            tt_array_set(array, bytes, array->type);
        bytes += tt_round_up(tt_array_bytes(array), sizeof(double));
    }
    return bytes;
}

static void restart(tutti_sync_options options) {
    char *saved = allocate(1024);
    double values[VALUES];
    get_values(values);
    copy_state(&states.own, copy_state(&states.shared, saved, true), true);
    close_method();
    OK(try_to_open(options));
    method->method->configure(method, 0, 4);
    set_values(values);
    copy_state(&states.own, copy_state(&states.shared, saved, false), false);
    OK(tt_comm_barrier(comm, TT_FOR_CHECKPOINT));
    free(saved);
}

/* Under an asynchronous method the workers take turns, so that the result is always the same. */
static void train(tutti_sync_options options, bool restarts, double result[VALUES]) {
    begin(options);
    for (int turn = 0; turn < 7 * workers; turn++) {
        if (!method->method->is_asynchronous || turn % workers == rank)
            OK(try_step(turn / workers, 1, workers));
        OK(TT_SYNC_CALL(pause, method));
        if (restarts) restart(options);
        OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
    }
    /* One more step fills the last block, which all would otherwise merge at once. */
    for (int turn = 0; turn < workers && method->method->is_asynchronous; turn++) {
        if (turn == rank) OK(try_step(0, 1, 0));
        OK(TT_SYNC_CALL(pause, method));
    }
    end_epoch();
    get_values(result);
    close_method();
}

static void a_restart_at_any_step_changes_nothing(void) {
    for (int i = TUTTI_SYNC_MODEL_AVERAGING; i <= TUTTI_SYNC_ASGD + 1; i++) {
        tutti_sync_options options = {
            i > TUTTI_SYNC_ASGD ? TUTTI_SYNC_ASGD : (tutti_sync_method)i, .block_size = SCHEDULE(2),
            .block_unit = TUTTI_BLOCK_SAMPLES_PER_WORKER,
            .asgd = {.pipeline = i > TUTTI_SYNC_ASGD, TUTTI_RAMP_LINEAR, .ramp_pushes = 5}};
        double straight[VALUES], restarted[VALUES];
        train(options, false, straight);
        train(options, true, restarted);
        for (size_t k = 0; k < VALUES; k++)
            CHECK(straight[k] == restarted[k] && straight[0] != 1);
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* Worker 1 makes no call until its thread has answered every exchange of worker 0. */
static void a_slow_worker_holds_nobody_up(void) {
    enum { STEPS = 50, ANSWER_BYTES = VALUES / 2 * sizeof(float) };
    for (tutti_sync_method i = TUTTI_SYNC_ASYNC_ELASTIC; i <= TUTTI_SYNC_ASGD; i++) {
        begin((tutti_sync_options){i, EVERY_STEP});
        uint64_t goal = tt_comm_bytes_sent(comm, TT_FOR_MODELS) + (uint64_t)STEPS * ANSWER_BYTES;
        OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
        for (int n = 0; n < STEPS && rank == 0; n++)
            step(0);
        while (rank == 1 && tt_comm_bytes_sent(comm, TT_FOR_MODELS) < goal)
            usleep(1000);
        end_epoch();
        if (i == TUTTI_SYNC_ASGD) EXPECT(1 - 0.5 * STEPS, 2, 3 + STEPS, 4 - STEPS);
        close_method();
    }
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* The others would go on for ever. */
static void fail_under(tutti_sync_options options) {
    begin(options);
    tutti_status status = TUTTI_OK;
    for (int n = 0; status == TUTTI_OK; n++)
        status = rank == 1 && n == 20 ? tt_comm_fail(comm, TT_FAIL(TUTTI_ERR_DATA, "cut off"))
                                      : try_step(n, 1, 0);
    close_method();
    ends_with(status, TUTTI_ERR_DATA, "worker 1: cut off");
}

static void one_fails_under_async_elastic(void) {
    fail_under((tutti_sync_options){TUTTI_SYNC_ASYNC_ELASTIC, EVERY_STEP});
}

static void one_fails_under_asgd(void) {
    fail_under((tutti_sync_options){TUTTI_SYNC_ASGD, EVERY_STEP, .asgd = {.pipeline = true}});
}

static void refuses(const char *reason, tutti_sync_options options) {
    CHECK(try_to_open(options) == TUTTI_ERR_USAGE && strstr(tt_error_message(), reason));
    close_method();
}

static void bad_options_are_refused(void) {
    typedef tutti_sync_options options;
    refuses("stable only", (options){TUTTI_SYNC_ELASTIC, .elastic = {2.0 / (workers + 1)}});
    refuses("stable only", (options){TUTTI_SYNC_ASYNC_ELASTIC, .elastic = {1}});
    refuses("stable only", (options){TUTTI_SYNC_ELASTIC, .elastic = {NAN}});
    refuses("block size", (options){TUTTI_SYNC_ASGD, .block_size = SCHEDULE(0)});
    refuses("no unit", (options){TUTTI_SYNC_MODEL_AVERAGING, .block_unit = 9});
    refuses("no form", (options){TUTTI_SYNC_BLOCK_MOMENTUM, .block_momentum.form = 9});
    refuses("learning rate", (options){TUTTI_SYNC_BLOCK_MOMENTUM, .block_momentum.rate = -1});
    refuses("below 1",
            (options){TUTTI_SYNC_BLOCK_MOMENTUM, .block_momentum.momentum = SCHEDULE(1)});
    refuses("at most 1", (options){TUTTI_SYNC_ASGD, .asgd.ramp_start = 2});
    OK(tt_comm_close(comm, TUTTI_OK));
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"known_values", known_values},
        {"restarts", a_restart_at_any_step_changes_nothing},
        {"slow_worker", a_slow_worker_holds_nobody_up},
        {"one_fails_under_async_elastic", one_fails_under_async_elastic},
        {"one_fails_under_asgd", one_fails_under_asgd},
        {"bad_options", bad_options_are_refused},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}

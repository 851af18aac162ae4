/* Scenarios of gradient exchange on real workers. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "rig.h"

#define BITS(width) .bits = {(const double[]){width}, 1}
#define THRESHOLD .compression = TUTTI_COMPRESSION_THRESHOLD
#define POWER_SGD .compression = TUTTI_COMPRESSION_POWER_SGD

enum { N_VALUES = 1 + 5 * 2 + 37 + 33 * 21 + 131 * 130 + 3 + 19 * 40, N_STEPS = 6 };
static const tt_shape shapes[] = {{1, 1},     {5, 2}, {1, 37},  {33, 21},
                                  {131, 130}, {3, 1}, {19, 40}, {0}};

static const tutti_gradient_options with_residuals[] = {
    {BITS(32)},
    {BITS(1)},
    {BITS(1), .split_at_mean = true},
    {BITS(2)},
    {BITS(4)},
    {BITS(8)},
    {THRESHOLD},
    {THRESHOLD, .threshold = 1.5},
    {POWER_SGD},
    {POWER_SGD, .rank = 1, .uncompressed_steps = 2},
};
static const tutti_gradient_options bf16 = {BITS(16)};
static const tutti_model_options floats = {0}, doubles = {TUTTI_PRECISION_DOUBLE};

static bool equal(const double *a, const double *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i]) return false;
    return true;
}

/* Step 0 is all zeros, and the last worker has no samples in step 3. */
static void make_gradients(size_t step, double *values) {
    bool is_empty = step == 0 || (step == 3 && rank == workers - 1);
    for (size_t i = 0; i < N_VALUES; i++)
        values[i] = is_empty ? 0 : (float)tt_random_normal(tt_random((uint64_t)rank, step), i);
}

static void check_all_agree(const double *values) {
    static double first[N_VALUES];
    memcpy(first, values, sizeof first);
    OK(tt_comm_broadcast(comm, TT_FOR_STEP, first, sizeof first));
    CHECK(equal(first, values, N_VALUES));
}

typedef struct vector_step {
    double sum[4], residuals[2][4], owner_residual[4];
} vector_step;

static void check_state(const rig *r, const char *prefix, const double *expected) {
    double found[64];
    const tt_array *array = rig_state(r, prefix, r->tensors[0].name);
    CHECK(!array == !expected);
    if (!array || !expected) return;
    read_array(array, found);
    CHECK(equal(found, expected, 4));
}

/* Worked out in rational arithmetic, for two workers. */
static void check_vectors(tutti_model_options model, tutti_gradient_options options, size_t length,
                          const vector_step steps[2]) {
    static const double gradients[2][2][4] = {{{3, 1, -1, -5}, {2, -4, 4, -2}},
                                              {{1, -2, 4, 1}, {-2, -3, 3, 0}}};
    rig r;
    OK(rig_open(&r, (tt_shape[]){{1, length}, {0}}, model, options));
    for (size_t i = 0; i < 2; i++) {
        double values[64] = {0};
        memcpy(values, gradients[i][rank], sizeof gradients[i][rank]);
        CHECK(rig_step(&r, values, 4) == 4 && equal(values, steps[i].sum, 4));
        check_state(&r, options.threshold ? "unsent" : "residual", steps[i].residuals[rank]);
        check_state(&r, "owner_residual",
                    rank == 0 && !options.threshold ? steps[i].owner_residual : NULL);
    }
    rig_close(&r);
}

static void vectors(void) {
    static const vector_step one_bit[] = {
        {{2.5, -3.5, 2.5, -3.5}, {{1, -1, 2, -2}, {-1, -1, 1, 1}}, {2.5, 2.5, -2.5, -2.5}},
        {{3.5, -2.5, 3.5, -2.5}, {{-2, -1, 2, 1}, {0.5, -0.5, 1.5, -1.5}}, {-0.5, -0.5, 0.5, 0.5}}};
    static const vector_step strom[] = {{{2, -2, 2, -2}, {{1, 1, -1, -3}, {2, -2, 2, -2}}},
                                        {{0, -2, 4, 0}, {{2, -1, 1, -2}, {0, -3, 3, -2}}}};
    CHECK(workers == 2);
    for (size_t i = 0; i < 4; i++) {
        tutti_model_options model = i % 2 ? doubles : floats;
        check_vectors(model, (tutti_gradient_options){BITS(1)}, 4, one_bit);
        /* As a map, and padded to a length at which a list is shorter. */
        check_vectors(model, (tutti_gradient_options){THRESHOLD, .threshold = 2}, i < 2 ? 4 : 64,
                      strom);
    }
}

static void subtract_state(const rig *r, const char *prefix, size_t tensor, double *values) {
    static double state[N_VALUES];
    const tt_teams *teams = tt_comm_teams(comm);
    size_t team = teams->team_of[rank];
    char placed[64];
    snprintf(placed, sizeof placed, "%s_of_host_%zu_of_%zu", prefix, team, teams->count);
    const tt_array *array = rig_state(r, prefix, r->tensors[tensor].name);
    if (!array) array = rig_state(r, placed, r->tensors[tensor].name);
    if (!array) return;
    read_array(array, state);
    size_t cols = r->tensors[tensor].count / array->rows, first = 0;
    for (size_t before = 0; before < team && array->cols < cols; before++)
        first += cols / teams->count + (before < cols % teams->count);
    for (size_t i = 0; i < array->rows * array->cols; i++)
        values[i / array->cols * cols + first + i % array->cols] -= state[i];
}

/* What went in has either been applied, or is in a residual. */
static void check_conservation(tutti_model_options model, tutti_gradient_options options,
                               double tolerance) {
    static double values[N_VALUES], balance[N_VALUES];
    memset(balance, 0, sizeof balance);
    rig r;
    OK(rig_open(&r, shapes, model, options));
    CHECK(r.n_values == N_VALUES);
    for (size_t step = 0; step < N_STEPS; step++) {
        make_gradients(step, values);
        for (size_t i = 0; i < N_VALUES; i++)
            balance[i] += values[i];
        rig_step(&r, values, 1);
        check_all_agree(values);
        for (size_t i = 0; i < N_VALUES && rank == 0; i++)
            balance[i] -= values[i];
    }
    for (size_t i = 0, at = 0; i < r.n_tensors; at += r.tensors[i++].count) {
        subtract_state(&r, "residual", i, balance + at);
        subtract_state(&r, "owner_residual", i, balance + at);
        subtract_state(&r, "unsent", i, balance + at);
    }
    OK(tt_comm_sum(comm, TT_FOR_STEP, balance, N_VALUES));
    for (size_t i = 0; i < N_VALUES; i++)
        CHECK(fabs(balance[i]) < tolerance);
    rig_close(&r);
}

static void conservation(void) {
    for (size_t i = 0; i < TT_COUNT(with_residuals); i++) {
        check_conservation(floats, with_residuals[i], 1e-4);
        check_conservation(doubles, with_residuals[i], 1e-12);
    }
    check_conservation(floats, bf16, 0.03 * workers);
}

static void copy_state(const tt_state *from, const tt_state *to, bool is_shared) {
    static double copy[N_VALUES];
    CHECK(from->arrays.count == to->arrays.count);
    for (size_t i = 0; i < from->arrays.count; i++) {
        tt_array_get(&from->arrays.items[i], copy);
        if (is_shared)
            OK(tt_comm_broadcast(comm, TT_FOR_STEP, copy, tt_array_bytes(&from->arrays.items[i])));
        tt_array_set(&to->arrays.items[i], copy, to->arrays.items[i].type);
    }
}

/* Goes on in a new rig, from nothing but the state of the old one. */
static void restart(rig *r, rig *next, tutti_gradient_options options) {
    OK(rig_open(next, shapes, (tutti_model_options){.threads = workers == 1 ? 2 : 1}, options));
    OK(TT_SYNC_CALL(pause, r->sync));
    copy_state(&r->states.own, &next->states.own, false);
    copy_state(&r->states.shared, &next->states.shared, true);
    rig_close(r);
}

/* Neither restarts, nor more threads, nor buffering change a bit; buffering delays them a step. */
static void check_variant(tutti_gradient_options options, bool buffered, bool restarts) {
    static double expected[N_STEPS][N_VALUES], values[N_VALUES];
    rig rigs[2], *r = rigs;
    OK(rig_open(r, shapes, floats, options));
    for (size_t step = 0; step < N_STEPS; step++) {
        make_gradients(step, expected[step]);
        rig_step(r, expected[step], 1);
    }
    rig_close(r);
    options.buffered = buffered;
    OK(rig_open(r, shapes, floats, options));
    for (size_t step = 0; step < N_STEPS; step++) {
        make_gradients(step, values);
        CHECK(rig_step(r, values, (double)step + 1) == (double)(step + 1 - buffered));
        CHECK(step < buffered || equal(values, expected[step - buffered], N_VALUES));
        if (!restarts) continue;
        restart(r, &rigs[(step + 1) % 2], options);
        r = &rigs[(step + 1) % 2];
    }
    CHECK(rig_drain(r, values) == (buffered ? N_STEPS : 0));
    CHECK(!buffered || equal(values, expected[N_STEPS - 1], N_VALUES));
    CHECK(rig_drain(r, values) == 0);
    rig_step(r, values, 1); /* closing must cope with an exchange in flight */
    rig_close(r);
}

static void variants(void) {
    for (size_t i = 0; i <= TT_COUNT(with_residuals); i++) {
        tutti_gradient_options options = i < TT_COUNT(with_residuals) ? with_residuals[i] : bf16;
        check_variant(options, true, true);
        if (workers > 1) continue; /* the one above has the most in flight */
        check_variant(options, false, true);
        check_variant(options, true, false);
    }
}

static void divergence(void) {
    static double values[N_VALUES];
    for (size_t i = 0; i < 4 * TT_COUNT(with_residuals); i++) {
        rig r;
        OK(rig_open(&r, shapes, floats, with_residuals[i / 4]));
        size_t last_step = i % 2 ? 3 : 0, place = 2000;
        for (size_t step = 0; step <= last_step; step++) {
            make_gradients(step, values);
            if (step == last_step && rank == workers - 1) values[place] = i & 2 ? NAN : -INFINITY;
            rig_step(&r, values, 1);
        }
        CHECK(!isfinite(values[place]));
        rig_close(&r);
    }
}

/* The bytes of all workers in the last of some steps, over gradients that shrink fivefold. */
static double bytes_per_step(tutti_gradient_options options, size_t n_steps, size_t n_counted) {
    static double values[N_VALUES];
    double bytes = 0;
    rig r;
    OK(rig_open(&r, shapes, floats, options));
    for (size_t step = 0; step < n_steps; step++) {
        if (step + n_counted == n_steps)
            bytes = -(double)tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS);
        make_gradients(step + 1, values);
        for (size_t i = 0; i < N_VALUES && step > 10; i++)
            values[i] /= 5;
        rig_step(&r, values, 1);
    }
    bytes += (double)tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS);
    rig_close(&r);
    OK(tt_comm_sum(comm, TT_FOR_STEP, &bytes, 1));
    return bytes / (double)n_counted;
}

/* Each of two rounds moves the whole model to or from all workers but its owner. */
static void bytes(void) {
    double others = workers - 1, headers = 7 * 16 * workers * others;
    for (size_t bits = 1; bits <= 16; bits *= 2) {
        size_t model = 0;
        for (const tt_shape *s = shapes; s->dim; s++) {
            size_t rows = s->rows == 1 ? s->dim : s->rows, cols = s->rows * s->dim / rows;
            model += bits == 16 ? 2 * rows * cols : cols * (8 + 4 * tt_divide_up(rows * bits, 32));
        }
        double found = bytes_per_step((tutti_gradient_options){BITS((double)bits)}, 1, 1);
        CHECK(found == 2 * (others * (double)model + headers));
    }
}

static void steering(void) {
    double others = workers - 1, headers = 7 * 16 * workers * others;
    double sparse = bytes_per_step((tutti_gradient_options){THRESHOLD, .density = 0.02}, 200, 80);
    CHECK(fabs((sparse - headers) / (4 * workers * others * N_VALUES) - 0.02) < 0.002);
}

static void large_network(void) {
    static const tt_shape layers[] = {{2048, 1320}, {1, 2048}, {2048, 2048}, {1, 2048},
                                      {2048, 2048}, {1, 2048}, {2048, 2048}, {1, 2048},
                                      {2048, 2048}, {1, 2048}, {6057, 2048}, {1, 6057},
                                      {0}};
    double sent[2];
    rig r;
    OK(rig_open(&r, layers, floats, (tutti_gradient_options){.bits = {(double[]){32, 1}, 2}}));
    for (size_t epoch = 0; epoch < 2; epoch++) {
        uint64_t before = tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS);
        r.sync->method->configure(r.sync, epoch, 1);
        for (size_t i = 0; i < r.n_tensors; i++)
            OK(TT_SYNC_CALL(gradient_ready, r.sync, i));
        OK(TT_SYNC_CALL(finish_gradients, r.sync, (tt_step_counts){{1, 1}, {2, 2}},
                        &(tt_amount){0}));
        for (size_t i = 0; i < r.n_tensors; i++)
            OK(TT_SYNC_CALL(await_gradient, r.sync, i));
        sent[epoch] = (double)(tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS) - before);
    }
    rig_close(&r);
    printf("worker %d: %.0f bytes with 32 bits, %.0f with 1\n", rank, sent[0], sent[1]);
    CHECK(workers == 2 && sent[1] > 4086120 && sent[0] > 30 * sent[1]);
}

/* Whole numbers, so that a host's sum is exact: worker w has w + 1 times the same ones. The first
 * worker on each host may take them all instead. */
static void make_whole_gradients(size_t step, bool are_pooled, double *values) {
    double factor = are_pooled ? 0 : rank + 1;
    for (int w = 0; w < workers && are_pooled && strchr(hosts, hosts[rank]) == hosts + rank; w++)
        factor += hosts[w] == hosts[rank] ? w + 1 : 0;
    for (size_t i = 0; i < N_VALUES; i++)
        values[i] = factor * round(8 * tt_random_normal(tt_random(hosts[rank] - 'a', step), i));
}

/* Returns the bytes that crossed hosts. */
static uint64_t run_on_hosts(tutti_gradient_options options, bool are_pooled, double *values) {
    rig r;
    OK(rig_open(&r, shapes, floats, options));
    uint64_t before = bytes_abroad();
    for (size_t step = 0; step < N_STEPS; step++) {
        make_whole_gradients(step, are_pooled, values);
        rig_step(&r, values, 1);
    }
    rig_drain(&r, (double[N_VALUES]){0});
    uint64_t crossed = bytes_abroad() - before;
    check_all_agree(values);
    rig_close(&r);
    return crossed;
}

/* A host encodes its sum, so it does not matter which of its workers had the gradients, and no more
 * crosses the network than if it were one worker. */
static void pooling(void) {
    static double apart[N_VALUES], pooled[N_VALUES];
    const struct {
        tutti_gradient_options options;
        double most_bytes_per_value; /* for each host but one */
    } cases[] = {{{BITS(16)}, 4},
                 {{BITS(8)}, 2.2},
                 {{BITS(1)}, 0.5},
                 {{BITS(1), .buffered = true}, 0.5},
                 {{THRESHOLD, .threshold = 4}, 0.25 * (double)tt_comm_info(comm)->n_hosts}};
    double others = (double)tt_comm_info(comm)->n_hosts - 1,
           headers = 3 * 7 * 16 * workers * workers;
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        double crossed = (double)run_on_hosts(cases[i].options, false, apart) / N_STEPS;
        run_on_hosts(cases[i].options, true, pooled);
        CHECK(equal(apart, pooled, N_VALUES));
        CHECK(crossed < others * cases[i].most_bytes_per_value * N_VALUES + headers);
    }
}

static void refusals(void) {
    const struct {
        tutti_gradient_options options;
        const char *reason;
    } faults[] = {
        {{BITS(3)}, "power of two from 1 to 32"},
        {{BITS(64)}, "power of two from 1 to 32"},
        {{BITS(0.5)}, "at least 1"},
        {{BITS(NAN)}, "at least 1"},
        {{.bits = {NULL, 2}}, "has no values"},
        {{BITS(1), THRESHOLD}, "not both"},
        {{BITS(2), .split_at_mean = true}, "only 1-bit"},
        {{.compression = 7}, "no kind of compression"},
        {{THRESHOLD, .threshold = -1}, "the threshold is -1"},
        {{THRESHOLD, .density = 1}, "the density is 1"},
        {{THRESHOLD, .threshold = 1, .density = 0.1}, "only one of them"},
        {{POWER_SGD, .density = 0.1}, "needs threshold compression"},
        {{.rank = 2, .buffered = true}, "need PowerSGD"},
    };
    for (size_t i = 0; i < TT_COUNT(faults); i++) {
        rig r;
        CHECK(rig_open(&r, shapes, floats, faults[i].options) == TUTTI_ERR_USAGE);
        CHECK(strstr(tt_error_message(), faults[i].reason));
        rig_close(&r);
    }
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {{"vectors", vectors},
                                         {"conservation", conservation},
                                         {"variants", variants},
                                         {"divergence", divergence},
                                         {"bytes", bytes},
                                         {"steering", steering},
                                         {"large_network", large_network},
                                         {"pooling", pooling},
                                         {"refusals", refusals}};
    int status = run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
    if (status == 0) OK(tt_comm_close(comm, TUTTI_OK));
    return status;
}

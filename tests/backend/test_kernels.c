/* Every tuned kernel, in every set that this CPU runs, against the reference. */
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "sets.h"

/* The operand is by turns a matrix, a repeated row and a repeated column. */
static tt_step new_step(test_case *test, tt_step_kind kind, size_t cols) {
    tt_step step = {.kind = kind, .constant = 3};
    uint64_t form = kind == TT_STORE ? 0 : test->seed % 3;
    if (kind == TT_ADD_ONE_HOT)
        step.x = case_classes(test, TT_TIME, cols);
    else if (tt_step_table[kind].has_operand)
        step.x = case_operand(test, form == 1, form == 2 ? 1 : cols, 1);
    return step;
}

static test_case step_case(tt_step_kind kind, size_t rows, size_t cols, double scale) {
    test_case test = new_case(tt_step_table[kind].name, rows, cols, 4e-7 * fmax(2, log2(scale)));
    test.instr = (tt_instr){.opcode = TT_MAP, .n_steps = 1};
    test.instr.a = case_operand(&test, 0, cols, scale);
    test.instr.steps[0] = new_step(&test, kind, cols);
    test.instr.out = case_operand(&test, 0, cols, 1);
    return test;
}

static void check_step(tt_step_kind kind) {
    for (size_t cols = 1; cols <= 50; cols++) {
        test_case test = step_case(kind, 3, cols, cols % 2 ? 1 : 8);
        check(&test);
    }
    test_case large = step_case(kind, 9, 2100, 4);
    check(&large);
}

static void check_extreme_values(tt_step_kind kind) {
    const double extremes[] = {NAN, INFINITY, -INFINITY, 1e30, -1e30, 200, -200, 0, 1e-30};
    test_case test = step_case(kind, 1, TT_COUNT(extremes), 1);
    for (size_t i = 0; i < TT_COUNT(extremes); i++)
        test.memory.items[i] = (float)extremes[i];
    if (kind == TT_EXP) test.memory.items[5] = 80; /* e^200 is finite only in double */
    check(&test);
}

static void check_map_sources(void) {
    for (size_t form = 0; form < 3; form++) {
        test_case test = step_case(TT_SHIFT, 5, 37, 1);
        test.instr.a =
            form ? case_operand(&test, form == 1, form == 1 ? 37 : 1, 1) : (tt_operand){0};
        check(&test);
    }
}

static void check_reduction(tt_opcode opcode, size_t rows, size_t cols) {
    test_case test = new_case(tt_opcode_table[opcode].name, rows, cols, 1e-4);
    bool of_columns = opcode == TT_COLUMN_SUM;
    test.instr = (tt_instr){.opcode = opcode};
    test.instr.a = case_operand(&test, 0, cols, opcode == TT_ROW_LOG_SUM_EXP && rows % 2 ? 200 : 2);
    if (opcode == TT_ROW_ARGMAX) /* with ties */
        for (size_t i = 0; i < test.memory.count; i++)
            test.memory.items[i] = round(8 * test.memory.items[i]);
    if (opcode == TT_ROW_PICK) test.instr.b = case_classes(&test, TT_TIME, cols);
    test.instr.out = case_operand(&test, of_columns, of_columns ? cols : 1, 1);
    check(&test);
}

/* Forms 0 and 1 have a row for each sample, as in a layer. Forms 2 and 3 sum over the samples. */
static void check_product(size_t m, size_t n, size_t k, unsigned form) {
    bool transpose_a = form & 2, transpose_b = form == 1;
    char what[64];
    snprintf(what, sizeof what, "product of form %u and depth %zu", form, k);
    test_case test = new_case(what, transpose_a ? k : m, n, 1e-6 * (double)(k + 4));
    tt_instr *instr = &test.instr;
    *instr = (tt_instr){TT_PRODUCT, .transpose_a = transpose_a, .transpose_b = transpose_b};
    instr->a = case_operand(&test, 0, transpose_a ? m : k, 1);
    instr->b =
        transpose_b ? case_operand(&test, n, k, 1) : case_operand(&test, transpose_a ? 0 : k, n, 1);
    instr->out = case_operand(&test, transpose_a ? m : 0, n, 1);
    if (form == 3) {
        instr->steps[instr->n_steps++] = (tt_step){TT_ADD, case_operand(&test, m, n, 1)};
    } else if (!transpose_a && test.seed % 2) {
        const tt_step_kind layer[] = {TT_ADD, TT_STORE, TT_SIGMOID, TT_DROPOUT};
        for (size_t i = 0; i < TT_COUNT(layer); i++)
            instr->steps[instr->n_steps++] = new_step(&test, layer[i], n);
    }
    check(&test);
}

static void check_products(void) {
    for (unsigned form = 0; form < 4; form++) {
        for (size_t m = 1; m <= 17; m++)
            for (size_t n = 1 + m % 3; n <= 53; n += 3)
                check_product(m, n, 1 + tt_random(m, n) % 21, form);
        check_product(13, 301, 1031, form); /* these cross every kind of block */
        check_product(2101, 19, 23, form);
        check_product(form & 2 ? 7 : 0, 19, form & 2 ? 0 : 7, form); /* a worker with no samples */
    }
}

static void check_sliced_sum(tt_opcode opcode, size_t n_rows, size_t n_slices, size_t m, size_t n) {
    test_case test = new_case("sliced sum", n_rows, n, 1e-4 + 1e-7 * (double)n_rows);
    test.n_slices = n_slices;
    bool is_product = opcode == TT_PRODUCT;
    test.instr = (tt_instr){opcode, .transpose_a = is_product};
    test.instr.a = case_operand(&test, 0, is_product ? m : n, 1);
    if (is_product) test.instr.b = case_operand(&test, 0, n, 1);
    test.instr.out = case_operand(&test, is_product ? m : 1, n, 1);
    check(&test);
}

static void check_sliced_sums(tt_opcode opcode) {
    for (size_t n_rows = 1; n_rows < 60; n_rows += 3)
        check_sliced_sum(opcode, n_rows, (size_t)2 << n_rows % 4, 1 + n_rows % 19, 60 - n_rows);
    check_sliced_sum(opcode, 1031, 16, 9, 530);
    check_sliced_sum(opcode, MAX_CASE_ROWS, 1024, 9, 2); /* more than the usual scratch holds */
}

/* In place, and with each term left out by turns. */
static void run_blend(const test_case *test, tt_device *device, void *memory) {
    size_t count = test->memory.count / 3;
    double a = (double)(test->seed % 3), b = test->seed % 2 ? -0.25 : 0;
    void *y = b == 0 ? NULL : tt_device_at(device, memory, count);
    device->backend->blend(device, &(tt_blend){count, memory, a, memory, b, y});
}

static void check_blend(size_t count) {
    test_case test = new_case("blend", 1, count, 1e-6);
    case_operand(&test, 3, count, 1);
    test.run = run_blend;
    check(&test);
}

/* An update's memory: values, gradient, velocity, then the state. */
enum { FIRST_STATE = 3, UPDATE_ARRAYS = FIRST_STATE + TT_MOST_UPDATE_STATES };

static const size_t states_of[TT_UPDATE_RULE_COUNT] = {[TT_UPDATE_ADAGRAD] = 1,
                                                       [TT_UPDATE_RMSPROP] = 3,
                                                       [TT_UPDATE_FSADAGRAD] = 1,
                                                       [TT_UPDATE_ADAM] = 1,
                                                       [TT_UPDATE_ADADELTA] = 2};

static void run_update(const test_case *test, tt_device *device, void *memory) {
    tt_update update = test->update;
    size_t tensor = test->memory.count / UPDATE_ARRAYS;
    update.on.values = memory;
    update.on.gradient = tt_device_at(device, memory, tensor);
    if (update.momentum > 0) update.on.velocity = tt_device_at(device, memory, 2 * tensor);
    for (size_t k = 0; k < states_of[update.rule]; k++)
        update.on.state[k] = tt_device_at(device, memory, (FIRST_STATE + k) * tensor);
    device->backend->update(device, &update);
    double norm = sqrt(device->backend->sum_of_squares(device, memory, update.on.count));
    device->backend->upload(device, tt_device_span(device, memory, tensor, 1), &norm, TT_DOUBLE);
}

/* Makes the sums of squares and the factors positive, and some places all zeros, as they are for a
 * weight that has never had a gradient. Such a place would swamp the mean multiplier. */
static void shape_state(test_case *test) {
    size_t tensor = test->memory.count / UPDATE_ARRAYS;
    double *memory = test->memory.items;
    for (size_t i = FIRST_STATE * tensor; i < (FIRST_STATE + 2) * tensor; i++)
        memory[i] = (float)(fabs(memory[i]) + 0.01);
    for (size_t i = 0; i < UPDATE_ARRAYS * tensor && !test->update.averages; i++)
        if (i % tensor % 7 == 3) memory[i] = 0;
}

/* Each bit of `options` switches on one part of the update. */
static void check_update(tt_update_rule rule, size_t count, unsigned options) {
    test_case test =
        new_case("update (rule and options)", (size_t)100 * rule + options, count, 1e-6);
    case_operand(&test, UPDATE_ARRAYS, count + 1, 1);
    test.run = run_update;
    bool has_multipliers = rule == TT_UPDATE_ADAGRAD || rule == TT_UPDATE_RMSPROP;
    test.update = (tt_update){.rule = rule,
                              .on.count = count,
                              .gradient_scale = 0.75,
                              .rate = 0.125,
                              .gain = 0.25,
                              .variance = 0.95,
                              .epsilon = 1e-6,
                              .root_scale = 3,
                              .factor = {1.2, 0.75, 0.1, 0.9, options & 2 ? 0.02 : 0},
                              .clip = options & 1 ? 0.5 : INFINITY,
                              .momentum = options & 2 ? 0.9 : 0,
                              .nesterov = options & 4,
                              .averages = (options & 4) && has_multipliers,
                              .decay = options & 4 ? 0.01 : 0,
                              .l2 = options & 8 ? 0.01 : 0,
                              .shrink = options & 16 ? 0.25 : 0,
                              .noise = options & 32 ? 0.1 : 0,
                              .noise_key = 7};
    shape_state(&test);
    check(&test);
}

static void check_everything(void) {
    const tt_step_kind functions[] = {TT_EXP,  TT_LOG_OR, TT_SOFTPLUS, TT_SIGMOID, TT_TANH,
                                      TT_RELU, TT_ELU,    TT_GELU,     TT_SWISH};
    for (tt_step_kind kind = 0; kind < TT_STEP_COUNT; kind++)
        check_step(kind);
    for (size_t i = 0; i < TT_COUNT(functions); i++)
        check_extreme_values(functions[i]);
    check_map_sources();
    for (tt_opcode opcode = TT_COLUMN_SUM; opcode <= TT_ROW_PICK; opcode++) {
        for (size_t cols = 1; cols <= 70; cols++)
            check_reduction(opcode, cols % 5, cols);
        check_reduction(opcode, 41, 1001);
        check_reduction(opcode, 2, 6057);
    }
    check_reduction(TT_COLUMN_SUM, 2600, 35);
    check_products();
    check_sliced_sums(TT_PRODUCT);
    check_sliced_sums(TT_COLUMN_SUM);
    for (size_t count = 1; count <= 40; count++)
        check_blend(count == 40 ? 20011 : count);
    for (tt_update_rule rule = 0; rule < TT_UPDATE_RULE_COUNT; rule++)
        for (unsigned options = 0; options < 64; options++)
            check_update(rule, options % 9 == 8 ? 20011 : options + 1, options);
}

int main(void) {
    return check_on_every_set(check_everything);
}

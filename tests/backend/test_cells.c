/* The recurrent cells and their gradients, with every option. */
#include <math.h>
#include <stdio.h>

#include "backend/fused.h"
#include "backend/program.h"
#include "sets.h"

enum {
    BACKWARDS = 1,
    OTHER_FORM = 2, /* a projection, or `reset_after` */
    EXTRAS = 4,     /* peepholes, or scale and bias */
    FIRST_STATE = 8,
    ALL_OUTPUTS = 16,
    N_COMBINATIONS = 32,
    BF16 = 32
};

enum { FEW_CELLS = 5 };

typedef struct shape {
    size_t cells, projected, n_sequences;
    const uint32_t *lengths;
} shape;

static tt_operand weights(test_case *test, size_t rows, size_t cols) {
    return case_operand(test, rows, cols, 1 / sqrt((double)tt_max(rows, cols)));
}

static tt_operand frames(test_case *test, size_t cols) {
    return case_along(test, TT_TIME, cols, 1);
}

static tt_operand if_wanted(test_case *test, bool wanted, tt_axis axis, size_t cols) {
    return wanted ? case_along(test, axis, cols, 1) : (tt_operand){0};
}

/* Between 0 and 1, as most of them are. */
static tt_operand saved_gates(test_case *test, size_t cols) {
    tt_operand gates = frames(test, cols);
    for (size_t i = gates.offset; i < test->memory.count; i++)
        test->memory.items[i] = fabs(test->memory.items[i]);
    return gates;
}

static void add_lstm(test_case *test, shape s, unsigned options) {
    tt_instr *instr = &test->instr;
    bool projects = options & OTHER_FORM, all = options & ALL_OUTPUTS;
    size_t cells = s.cells, size = projects ? s.projected : cells;
    instr->b = weights(test, 4 * cells, size);
    if (projects) instr->in[TT_LSTM_PROJECTION] = weights(test, size, cells);
    for (size_t i = TT_LSTM_PEEP_I; i <= TT_LSTM_PEEP_O; i++)
        instr->in[i] = if_wanted(test, options & EXTRAS, TT_FIXED, cells);
    instr->in[TT_LSTM_FIRST_C] = if_wanted(test, options & FIRST_STATE, TT_SEQUENCES, cells);
    if (instr->opcode == TT_LSTM) {
        instr->a = case_along(test, TT_TIME, 4 * cells, 2);
        instr->in[TT_LSTM_FIRST_H] = if_wanted(test, options & FIRST_STATE, TT_SEQUENCES, size);
        instr->out = frames(test, size);
        instr->also[TT_LSTM_GATES] = if_wanted(test, all, TT_TIME, 4 * cells);
        instr->also[TT_LSTM_CELLS] = if_wanted(test, all, TT_TIME, cells);
        instr->also[TT_LSTM_UNPROJECTED] = if_wanted(test, all && projects, TT_TIME, cells);
        return;
    }
    instr->a = frames(test, size);
    instr->in[TT_LSTM_SAVED_GATES] = saved_gates(test, 4 * cells);
    instr->in[TT_LSTM_SAVED_CELLS] = frames(test, cells);
    instr->out = frames(test, 4 * cells);
    instr->also[TT_LSTM_BY_H] = if_wanted(test, projects, TT_TIME, size);
    instr->also[TT_LSTM_BY_FIRST_H] = if_wanted(test, all, TT_SEQUENCES, size);
    instr->also[TT_LSTM_BY_FIRST_C] = if_wanted(test, all, TT_SEQUENCES, cells);
}

static void add_gru(test_case *test, shape s, unsigned options) {
    tt_instr *instr = &test->instr;
    bool after = options & OTHER_FORM, all = options & ALL_OUTPUTS;
    size_t cells = s.cells;
    instr->cell.reset_after = after;
    instr->b = weights(test, 2 * cells, cells);
    instr->in[TT_GRU_CANDIDATE] = weights(test, cells, cells);
    instr->in[TT_GRU_SCALE] = if_wanted(test, options & EXTRAS, TT_FIXED, 1);
    if (instr->opcode == TT_GRU) {
        instr->a = case_along(test, TT_TIME, 3 * cells, 2);
        instr->in[TT_GRU_BIAS] = if_wanted(test, after && options & EXTRAS, TT_FIXED, cells);
        instr->in[TT_GRU_FIRST_H] = if_wanted(test, options & FIRST_STATE, TT_SEQUENCES, cells);
        instr->out = frames(test, cells);
        instr->also[TT_GRU_GATES] = if_wanted(test, all, TT_TIME, 3 * cells);
        instr->also[TT_GRU_U] = if_wanted(test, all, TT_TIME, cells);
        return;
    }
    instr->a = frames(test, cells);
    instr->in[TT_GRU_SAVED_GATES] = saved_gates(test, 3 * cells);
    instr->in[TT_GRU_SAVED_U] = frames(test, cells);
    instr->in[TT_GRU_SAVED_S] = frames(test, cells);
    instr->out = frames(test, 3 * cells);
    instr->also[TT_GRU_BY_U] = if_wanted(test, after, TT_TIME, cells);
    instr->also[TT_GRU_BY_S] = if_wanted(test, all, TT_TIME, cells);
    instr->also[TT_GRU_BY_FIRST_H] = if_wanted(test, all, TT_SEQUENCES, cells);
}

/* The same minibatch, but as many of one sequence each. */
static void run_each_alone(const test_case *test, tt_device *device, void *memory) {
    for (size_t i = 0; i < test->n_sequences; i++) {
        test_case one = *test;
        uint32_t first = test->starts[0][i], length = test->starts[0][i + 1] - first;
        case_sequences(&one, 1, &length, NULL);
        tt_operand *operands[2 * TT_MAX_OPERANDS];
        size_t count = tt_instr_reads(&one.instr, operands);
        count += tt_instr_writes(&one.instr, operands + count);
        for (tt_operand **x = operands; x < operands + count; x++)
            if ((*x)->axis != TT_FIXED)
                (*x)->offset += ((*x)->axis == TT_TIME ? first : i) * (*x)->stride;
        run_instruction(&one, device, memory);
    }
}

/* The devices must agree bit for bit, so this shows that sequences do not affect each other. */
static void run_alone_on_one_device(const test_case *test, tt_device *device, void *memory) {
    (device->threads == (device->is_gpu ? 3 : 2) ? run_each_alone : run_instruction)(test, device,
                                                                                     memory);
}

static void check_cell(tt_opcode opcode, shape s, unsigned options, bool also_alone) {
    char name[48];
    snprintf(name, sizeof name, "%s with options %u", tt_opcode_table[opcode].name, options);
    test_case test = new_case(name, s.n_sequences, s.cells, 2e-5);
    case_sequences(&test, s.n_sequences, s.lengths, NULL);
    test.instr.opcode = opcode;
    test.instr.cell.backwards = options & BACKWARDS;
    test.bf16_factors = options & BF16;
    /* Among many values, some lie so near a tie that the reference rounds them the other way. The
     * few are known not to, except in the last bits of a real GPU. */
    bool may_meet_ties = s.cells > FEW_CELLS || is_testing_a_real_gpu();
    if (test.bf16_factors && may_meet_ties) test.tolerance = 5e-3;
    if (also_alone) test.run = run_alone_on_one_device;
    (opcode == TT_LSTM || opcode == TT_LSTM_GRAD ? add_lstm : add_gru)(&test, s, options);
    check(&test);
}

static void check_everything(void) {
    static const uint32_t ragged[] = {0, 3, 1, 0, 7, 2, 30, 7, 1, 4, 12, 0}, one_long[] = {300};
    uint32_t many[MAX_CASE_SEQUENCES], mostly_empty[MAX_CASE_SEQUENCES];
    for (uint32_t i = 0; i < TT_COUNT(many); i++) {
        many[i] = i * 7 % 5;
        mostly_empty[i] = i % 20 == 1 ? 2 + i / 20 % 2 : 0;
    }
    uint32_t crowd[MAX_CASE_SEQUENCES];
    for (uint32_t i = 0; i < TT_COUNT(crowd); i++)
        crowd[i] = i % 11 == 3 ? i % 5 : 3;
    const shape small[] = {{1, 1, 5, ragged}, {5, 7, 6, ragged}, {37, 19, 12, ragged}};
    /* Threads share the cells of those with large weights or few sequences. */
    const shape others[] = {{16, 16, 0, ragged}, {16, 16, 1, ragged},   {21, 33, 1, one_long},
                            {64, 48, 70, many},  {290, 131, 5, ragged}, {200, 260, 1, ragged + 4},
                            {330, 150, 11, many}};
    for (tt_opcode opcode = TT_LSTM; opcode <= TT_GRU_GRAD; opcode++) {
        for (unsigned options = 0; options < N_COMBINATIONS; options++)
            for (size_t i = 0; i < TT_COUNT(small); i++)
                check_cell(opcode, small[i], options, false);
        for (unsigned i = 0; i < 2 * TT_COUNT(others); i++) {
            unsigned options = EXTRAS | FIRST_STATE | ALL_OUTPUTS | (i % 2 ? OTHER_FORM : 0);
            check_cell(opcode, others[i / 2], options | (i % 3 ? 0 : BACKWARDS), true);
            check_cell(opcode, others[i / 2], options | BF16, true);
            check_cell(opcode, small[i / 2 % TT_COUNT(small)], options | BF16, false);
        }
        /* More sequences than advance side by side, with shared cells. */
        check_cell(opcode, (shape){400, 400, 70, mostly_empty}, FIRST_STATE | ALL_OUTPUTS, false);
    }
    for (tt_opcode opcode = TT_LSTM; opcode <= TT_GRU_GRAD; opcode++) {
        /* A GPU changes its way of multiplying between the steps of these. */
        for (unsigned i = 0; i < 4; i++)
            check_cell(opcode, (shape){13, 6, TT_COUNT(crowd), crowd},
                       EXTRAS | FIRST_STATE | ALL_OUTPUTS | (i % 2 ? OTHER_FORM : 0) |
                           (i / 2 ? BF16 : 0),
                       false);
        /* And shares out a long depth among a block's warps. */
        check_cell(opcode, (shape){530, 9, 2, ragged + 1}, OTHER_FORM | FIRST_STATE, false);
    }
}

int main(void) {
    return check_on_every_set(check_everything);
}

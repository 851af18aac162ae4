/* The moves between columns and frames, on ragged sequences. */
#include "sets.h"

static const uint32_t lengths[] = {3, 1, 0, 7, 2, 90};
static const uint32_t halves[] = {2, 1, 0, 4, 1, 45};

static test_case ragged_case(tt_opcode opcode, size_t cols) {
    test_case test = new_case(tt_opcode_table[opcode].name, 0, cols, 1e-5);
    case_sequences(&test, TT_COUNT(lengths), lengths, halves);
    test.instr.opcode = opcode;
    return test;
}

/* Both directions, between frames along `source` and their taps along `target`. */
static void check_taps(tt_taps taps, tt_axis source, tt_axis target, size_t cols) {
    size_t wide = cols * (size_t)taps.count;
    test_case gather = ragged_case(TT_GATHER_FRAMES, cols);
    gather.instr.taps = taps;
    gather.instr.a = case_along(&gather, source, cols, 1);
    if (cols % 2) gather.instr.b = case_along(&gather, TT_SEQUENCES, 2 * cols, 1);
    gather.instr.out = case_along(&gather, target, wide, 1);
    check(&gather);

    test_case scatter = ragged_case(TT_SCATTER_FRAMES, cols);
    scatter.instr.taps = taps;
    scatter.instr.a = case_along(&scatter, target, wide, 1);
    scatter.instr.out = case_along(&scatter, source, cols, 1);
    check(&scatter);
}

static void check_gather_columns(size_t run) {
    static const uint32_t starts[] = {0, 1, 1, 4, 5}, sources[] = {2, 0, 1, 2, 0};
    test_case test = ragged_case(TT_GATHER_COLUMNS, run);
    test.instr.columns = (tt_column_map){run, starts, sources};
    test.instr.a = case_along(&test, TT_TIME, 3 * run, 1);
    test.instr.out = case_along(&test, TT_TIME, 4 * run, 1);
    check(&test);
}

static void check_copy(tt_opcode opcode, tt_axis out, tt_axis a, tt_axis b, size_t cols) {
    test_case test = ragged_case(opcode, cols);
    test.instr.a = case_along(&test, a, cols, 1);
    test.instr.b = case_along(&test, b, cols, 1);
    test.instr.out = case_along(&test, out, cols, 1);
    check(&test);
}

static void check_join(size_t cols) {
    test_case test = ragged_case(TT_JOIN, cols);
    test.instr.in[0] = case_along(&test, TT_TIME, cols, 1);
    test.instr.in[1] = case_along(&test, TT_FIXED, 2, 1);
    test.instr.out = case_along(&test, TT_TIME, cols + 2, 1);
    check(&test);
}

static void check_everything(void) {
    const size_t widths[] = {1, 2, 5, 16, 33, 200};
    for (const size_t *cols = widths; cols < widths + TT_COUNT(widths); cols++) {
        check_taps((tt_taps){1, -2, 1, 1}, TT_TIME, TT_TIME, *cols);
        check_taps((tt_taps){3, -2, 2, 2}, TT_TIME, OTHER_TIME, *cols);
        check_taps((tt_taps){2, -1, 1, 1, .from_end = true}, TT_TIME, TT_SEQUENCES, *cols);
        check_taps((tt_taps){1, 0, 0, 0}, TT_SEQUENCES, TT_TIME, *cols);
        check_gather_columns(*cols);
        check_join(*cols);
        check_copy(TT_STORE_STEP, TT_TIME, TT_STEP, TT_FIXED, *cols);
        check_copy(TT_RECALL, TT_SEQUENCES, TT_FIXED, TT_SLOTS, *cols);
        check_copy(TT_REMEMBER, TT_SLOTS, TT_SEQUENCES, TT_FIXED, *cols);
        check_copy(TT_POSITIONS, TT_TIME, TT_FIXED, TT_FIXED, *cols);
    }
}

int main(void) {
    return check_on_every_set(check_everything);
}

/* Standardizing rows, and its gradient. */
#include "backend/fused.h"
#include "sets.h"

static test_case standardize_case(tt_opcode opcode, size_t n_rows, size_t stacked, size_t cols) {
    test_case test = new_case(tt_opcode_table[opcode].name, n_rows, cols, 2e-5);
    test.instr = (tt_instr){opcode, .epsilon = 1e-2};
    test.instr.a = case_stacked(&test, stacked, cols, 3);
    test.instr.out = case_stacked(&test, stacked, cols, 1);
    if (opcode == TT_STANDARDIZE) {
        test.instr.also[TT_INVERSE_DEVIATION] = case_stacked(&test, stacked, 1, 1);
    } else {
        test.instr.b = case_stacked(&test, stacked, cols, 2);
        test.instr.in[TT_INVERSE_DEVIATION] = case_stacked(&test, stacked, 1, 2);
    }
    return test;
}

static void check_both(size_t n_rows, size_t stacked, size_t cols) {
    test_case forward = standardize_case(TT_STANDARDIZE, n_rows, stacked, cols);
    check(&forward);
    test_case backward = standardize_case(TT_STANDARDIZE_GRAD, n_rows, stacked, cols);
    check(&backward);
}

/* The mean of the squares less the square of the mean would keep no digit here. */
static void check_large_mean(void) {
    test_case test = standardize_case(TT_STANDARDIZE, 1, 1, 37);
    test.tolerance = 2e-3;
    for (size_t col = 0; col < test.instr.a.cols; col++)
        *case_value(&test, test.instr.a, 0, col) = 8192 + (double)(col % 5);
    check(&test);
}

static void check_everything(void) {
    for (size_t cols = 1; cols < 50; cols++)
        check_both(cols % 4, 1 + cols % 3, cols);
    check_both(67, 2, 515);
    check_large_mean();
}

int main(void) {
    return check_on_every_set(check_everything);
}

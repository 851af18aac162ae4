/* Products with a sparse factor, and their gradients. */
#include "base/random.h"
#include "sets.h"

typedef struct sizes {
    size_t n_rows, stacked, n_classes, cols;
    size_t entries; /* 0 for a plain class */
} sizes;

/* A row's indices follow one another, so they repeat only if there are more of them than classes.
 */
static tt_operand sparse_operand(test_case *test, sizes s) {
    tt_operand x = case_stacked(test, s.stacked, tt_max(1, 2 * s.entries), 2);
    for (size_t row = 0; row < s.n_rows * s.stacked; row++) {
        size_t first = tt_random(test->seed, row) % s.n_classes;
        for (size_t i = 0; i < tt_max(1, s.entries); i++)
            *case_value(test, x, row, i) = (double)((first + i) % s.n_classes);
    }
    return x;
}

static test_case sparse_case(tt_opcode opcode, sizes s, bool transposed) {
    test_case test = new_case(tt_opcode_table[opcode].name, s.n_rows, s.cols, 1e-4);
    test.instr = (tt_instr){opcode, .transpose_b = transposed};
    test.instr.a = sparse_operand(&test, s);
    tt_operand rows = case_stacked(&test, s.stacked, s.cols, 1);
    tt_operand table = transposed ? case_operand(&test, s.cols, s.n_classes, 1)
                                  : case_operand(&test, s.n_classes, s.cols, 1);
    test.instr.b = opcode == TT_LOOKUP ? table : rows;
    test.instr.out = opcode == TT_LOOKUP ? rows : table;
    return test;
}

static void check_sizes(sizes s) {
    for (int transposed = 0; transposed < 2; transposed++) {
        test_case lookup = sparse_case(TT_LOOKUP, s, transposed);
        check(&lookup);
        test_case gradient = sparse_case(TT_LOOKUP_GRAD, s, transposed);
        check(&gradient);
    }
    s.cols = s.n_classes;
    test_case dense = sparse_case(TT_LOOKUP, s, false);
    dense.instr.b = (tt_operand){0};
    check(&dense);
}

/* Makes x dense in in[0]. Three threads then take the gradient as an ordinary product. */
static void run_as_product_too(const test_case *test, tt_device *device, void *memory) {
    const tt_instr *instr = &test->instr;
    test_case other = *test;
    other.instr = (tt_instr){TT_LOOKUP, instr->in[0], instr->a};
    run_instruction(&other, device, memory);
    other.instr = instr->transpose_b
                      ? (tt_instr){TT_PRODUCT, instr->out, instr->b, instr->in[0], true}
                      : (tt_instr){TT_PRODUCT, instr->out, instr->in[0], instr->b, true};
    run_instruction(device->threads == 3 ? &other : test, device, memory);
}

/* A product follows the tree of slices, so equal bits show that the gradient does. */
static void check_tree(sizes s, size_t n_slices) {
    test_case test = sparse_case(TT_LOOKUP_GRAD, s, s.cols % 2);
    test.n_slices = n_slices;
    test.instr.in[0] = case_stacked(&test, s.stacked, s.n_classes, 1);
    test.run = run_as_product_too;
    check(&test);
}

static void check_everything(void) {
    for (size_t i = 0; i < 36; i++) {
        check_sizes((sizes){i % 7, 1 + i % 2, 1 + i % 9, 1 + i, i % 5});
        check_tree((sizes){3 * i, 1 + i % 2, 3 + i % 11, 1 + i, i % 3}, (size_t)1 << i % 7);
    }
    check_sizes((sizes){40, 1, 5, 300, 0});
    check_sizes((sizes){201, 2, 50, 67, 3});
    check_tree((sizes){2500, 1, 3, 18, 0}, 1 << TT_MOST_SLICE_LEVELS);
}

int main(void) {
    return check_on_every_set(check_everything);
}

/* Runs one case on a device and on the reference, from the same random memory, and compares all of
 * that memory afterwards. A write outside the operands therefore fails as a wrong value does. */
#ifndef TUTTI_TESTS_COMPARISON_H
#define TUTTI_TESTS_COMPARISON_H

#include "backend/device.h"
#include "base/array.h"

enum { MAX_CASE_ROWS = 60000, MAX_CASE_SEQUENCES = 110 };

/* The second time axis, for targets, keys or strided frames. */
#define OTHER_TIME ((tt_axis)(TT_TIME + 1))

typedef struct test_case {
    char name[96];
    uint64_t seed;
    size_t n_rows;   /* along TT_TIME */
    size_t n_slices; /* of about equal rows; 0 for none */
    bool bf16_factors, tf32_factors;
    bool is_dense; /* operands start at multiples of 8 and have no gaps, as a model's do */
    uint64_t pass; /* changes the keys of the rows */
    size_t n_sequences;
    uint32_t starts[2][MAX_CASE_SEQUENCES + 1]; /* along the two time axes */
    TT_ARRAY(double) memory;                    /* all operands lie in it, in the space TT_VALUES */
    double tolerance; /* relative to the larger of 1 and the expected value */
    void (*run)(const struct test_case *test, tt_device *device, void *memory);
    tt_instr instr;
    tt_update update;
} test_case;

/* Gives the case sequences, before it gets operands. `other` may be NULL for the same lengths.
 * Sequence i is in slot i / 2, and the even ones go on from frame 3 i + 1. TT_STEP is at frame 0.
 */
void case_sequences(test_case *test, size_t count, const uint32_t *lengths, const uint32_t *other);

/* Reserve an operand with values between -scale and scale, and gaps after its rows. The first has
 * so many fixed rows, or with 0 a row for each of TT_TIME. */
tt_operand case_operand(test_case *test, size_t rows, size_t cols, double scale);
tt_operand case_along(test_case *test, tt_axis axis, size_t cols, double scale);
/* Several rows for each of TT_TIME. */
tt_operand case_stacked(test_case *test, size_t rows, size_t cols, double scale);
/* One column of classes below `count`. */
tt_operand case_classes(test_case *test, tt_axis axis, size_t count);

/* A value of an operand, before the case is run. */
static inline double *case_value(const test_case *test, tt_operand operand, size_t row,
                                 size_t col) {
    return test->memory.items + operand.offset + row * operand.stride + col;
}

/* A `run` that executes `instr`. */
void run_instruction(const test_case *test, tt_device *device, void *memory);
void run_instructions(const test_case *test, const tt_instr *instrs, size_t count,
                      tt_device *device, void *memory);
/* The same, but on three threads it gives each sequence a minibatch of its own. */
void run_sequences_apart(const test_case *test, tt_device *device, void *memory);

/* The devices must all agree with the reference, and with each other bit for bit. Frees the case.
 */
void compare(test_case *test, tt_device *const *devices, size_t n_devices);

/* Prints the totals, and returns the exit status. */
int comparison_verdict(void);

#endif

/* Runs one case on a device and on the reference, from the same random memory, and compares all of
 * that memory afterwards. A write outside the operands therefore fails as a wrong value does. */
#ifndef TUTTI_TESTS_COMPARISON_H
#define TUTTI_TESTS_COMPARISON_H

#include "backend/device.h"
#include "base/array.h"

enum { MAX_CASE_ROWS = 60000 };

typedef struct test_case {
    char name[96];
    uint64_t seed;
    size_t n_rows;
    tt_slices slices;
    TT_ARRAY(double) memory; /* all operands lie in it, in the space TT_VALUES */
    double tolerance;        /* relative to the larger of 1 and the expected value */
    void (*run)(const struct test_case *test, tt_device *device, void *memory);
    tt_instr instr;
    tt_update update;
} test_case;

/* Reserves an operand with values between -scale and scale, and gaps after its rows. */
tt_operand case_operand(test_case *test, size_t rows, size_t cols, double scale);
/* One column of classes below `count`. */
tt_operand case_classes(test_case *test, size_t count);

/* A `run` that executes `instr`. */
void run_instruction(const test_case *test, tt_device *device, void *memory);

/* The devices must all agree with the reference, and with each other bit for bit. Frees the case.
 */
void compare(test_case *test, tt_device *const *devices, size_t n_devices);

/* Prints the totals, and returns the exit status. */
int comparison_verdict(void);

#endif

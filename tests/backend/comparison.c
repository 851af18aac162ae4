#include "comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/reference/reference.h"
#include "base/random.h"

static size_t n_passed, n_failed;

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "%s\n", tt_error_message());
    abort();
}

tt_operand case_operand(test_case *test, size_t rows, size_t cols, double scale) {
    size_t gap = tt_random(test->seed, test->memory.count) % 3;
    tt_operand operand = {TT_VALUES, test->memory.count, rows, cols, cols + gap};
    size_t count = (rows ? rows : test->n_rows) * operand.stride + 1;
    for (size_t i = 0; i < count; i++) {
        double unit = tt_random_unit(test->seed, test->memory.count);
        must(TT_PUSH(&test->memory, (float)(scale * (2 * unit - 1))));
    }
    return operand;
}

tt_operand case_classes(test_case *test, size_t count) {
    tt_operand operand = case_operand(test, 0, 1, 1);
    for (size_t i = operand.offset; i < test->memory.count; i++)
        test->memory.items[i] = (double)(tt_random(test->seed, i) % count);
    return operand;
}

void run_instruction(const test_case *test, tt_device *device, void *memory) {
    static uint64_t row_keys[MAX_CASE_ROWS];
    for (size_t row = 0; row < test->n_rows; row++)
        row_keys[row] = tt_random(test->seed, row);
    tt_frame frame = {.base[TT_VALUES] = memory,
                      .element_size = tt_type_size(device->type),
                      .n_rows = test->n_rows,
                      .slices = test->slices,
                      .row_keys = row_keys,
                      .dropout_rate = 0.25,
                      .seed = test->seed};
    must(device->backend->reserve(device, test->n_rows));
    device->backend->run(device, &test->instr, 1, &frame);
}

static double *memory_after(const test_case *test, tt_device *device) {
    size_t count = test->memory.count;
    void *memory = NULL;
    must(tt_device_alloc(device, count, "a test", &memory));
    double *result = calloc(count, sizeof *result);
    if (!result) abort();
    tt_view all = tt_device_span(device, memory, 0, count);
    device->backend->upload(device, all, test->memory.items, TT_DOUBLE);
    test->run(test, device, memory);
    device->backend->download(device, all, result, TT_DOUBLE);
    tt_device_release(device, memory);
    return result;
}

static bool matches(const test_case *test, const tt_device *device, const double *found,
                    const double *expected, double tolerance) {
    for (size_t i = 0; i < test->memory.count; i++) {
        if (found[i] == expected[i] || (isnan(found[i]) && isnan(expected[i]))) continue;
        if (fabs(found[i] - expected[i]) / fmax(1, fabs(expected[i])) <= tolerance) continue;
        printf("FAILED %s on %s with %d threads: element %zu is %.9g, not %.9g (tolerance %g)\n",
               test->name, device->kernels, device->threads, i, found[i], expected[i], tolerance);
        return false;
    }
    return true;
}

void compare(test_case *test, tt_device *const *devices, size_t n_devices) {
    tt_device *reference = NULL;
    must(tt_reference_open(&reference));
    double *expected = memory_after(test, reference), *first = memory_after(test, devices[0]);
    bool passed = matches(test, devices[0], first, expected, test->tolerance);
    for (size_t i = 1; i < n_devices; i++) {
        double *other = memory_after(test, devices[i]);
        passed = matches(test, devices[i], other, first, 0) && passed;
        free(other);
    }
    ++*(passed ? &n_passed : &n_failed);
    free(first);
    free(expected);
    free(test->memory.items);
    tt_device_close(reference);
}

int comparison_verdict(void) {
    printf("%zu passed, %zu failed\n", n_passed, n_failed);
    return n_failed || !n_passed;
}

#include "comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/reference/reference.h"
#include "base/random.h"

/* CUDA's functions may be off by several ulps, and tensor cores truncate their sums. */
enum { SLACK_FOR_A_GPU = 4 };

static size_t n_passed, n_failed;

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "%s\n", tt_error_message());
    abort();
}

void case_sequences(test_case *test, size_t count, const uint32_t *lengths, const uint32_t *other) {
    test->n_sequences = count;
    for (size_t i = 0; i < count; i++) {
        test->starts[0][i + 1] = test->starts[0][i] + lengths[i];
        test->starts[1][i + 1] = test->starts[1][i] + (other ? other : lengths)[i];
    }
    test->n_rows = test->starts[0][count];
}

/* The most that the axis has. */
static size_t rows_along(const test_case *test, tt_axis axis) {
    if (axis == TT_FIXED) return 1;
    if (axis == TT_TIME) return test->n_rows;
    return axis == OTHER_TIME ? test->starts[1][test->n_sequences] : test->n_sequences;
}

static tt_operand reserve(test_case *test, tt_axis axis, size_t rows, size_t cols, double scale) {
    size_t gap = test->is_dense ? 0 : tt_random(test->seed, test->memory.count) % 3;
    tt_operand operand = {TT_VALUES, axis, test->memory.count, rows, cols, cols + gap};
    size_t count = rows * rows_along(test, axis) * operand.stride + 1;
    if (test->is_dense) count = tt_round_up(count, 8);
    for (size_t i = 0; i < count; i++) {
        double unit = tt_random_unit(test->seed, test->memory.count);
        must(TT_PUSH(&test->memory, (float)(scale * (2 * unit - 1))));
    }
    return operand;
}

tt_operand case_along(test_case *test, tt_axis axis, size_t cols, double scale) {
    return reserve(test, axis, 1, cols, scale);
}

tt_operand case_operand(test_case *test, size_t rows, size_t cols, double scale) {
    return reserve(test, rows ? TT_FIXED : TT_TIME, tt_max(rows, 1), cols, scale);
}

tt_operand case_stacked(test_case *test, size_t rows, size_t cols, double scale) {
    return reserve(test, TT_TIME, rows, cols, scale);
}

tt_operand case_classes(test_case *test, tt_axis axis, size_t count) {
    tt_operand operand = case_along(test, axis, 1, 1);
    for (size_t i = operand.offset; i < test->memory.count; i++)
        test->memory.items[i] = (double)(tt_random(test->seed, i) % count);
    return operand;
}

/* At most `longest` frames of each sequence. */
static void lay_out(tt_frame *frame, tt_axis axis, const uint32_t *starts, uint32_t longest) {
    static tt_place places[OTHER_TIME + 1][MAX_CASE_ROWS];
    tt_rows *rows = &frame->axes[axis];
    *rows = (tt_rows){.starts = starts, .places = places[axis]};
    for (uint32_t i = 0; i < frame->n_sequences; i++)
        for (uint32_t time = 0; time < starts[i + 1] - starts[i] && time < longest; time++)
            places[axis][rows->count++] = (tt_place){i, time};
}

static void lay_out_sequences(const test_case *test, tt_frame *frame) {
    static uint32_t one_each[MAX_CASE_SEQUENCES + 1];
    static tt_origin origins[MAX_CASE_SEQUENCES];
    for (uint32_t i = 0; i < test->n_sequences; i++) {
        one_each[i + 1] = i + 1;
        origins[i] = (tt_origin){i % 2 ? 0 : 3 * i + 1, i / 2};
    }
    frame->n_sequences = test->n_sequences;
    frame->origins = origins;
    frame->axes[TT_SLOTS].count = test->n_sequences;
    lay_out(frame, TT_SEQUENCES, one_each, 1);
    lay_out(frame, TT_STEP, test->starts[0], 1);
    lay_out(frame, TT_TIME, test->starts[0], UINT32_MAX);
    lay_out(frame, OTHER_TIME, test->starts[1], UINT32_MAX);
}

void run_instructions(const test_case *test, const tt_instr *instrs, size_t count,
                      tt_device *device, void *memory) {
    static uint64_t keys[MAX_CASE_ROWS];
    static uint32_t cuts[(1 << TT_MOST_SLICE_LEVELS) + 1];
    for (size_t row = 0; row < test->n_rows; row++)
        keys[row] = tt_random(test->seed + test->pass, row);
    for (size_t i = 0; i < test->n_slices; i++)
        cuts[i + 1] = (uint32_t)tt_share(test->n_rows, i, test->n_slices).end;
    tt_frame frame = {.base[TT_VALUES] = memory,
                      .element_size = tt_type_size(device->type),
                      .n_slices = test->n_slices,
                      .bf16_factors = test->bf16_factors,
                      .tf32_factors = test->tf32_factors,
                      .dropout_rate = 0.25,
                      .seed = test->seed};
    lay_out_sequences(test, &frame);
    frame.axes[TT_TIME].count = test->n_rows;
    frame.axes[TT_TIME].keys = keys;
    frame.axes[TT_TIME].cuts = test->n_slices ? cuts : NULL;
    must(device->backend->reserve(device, instrs, count, &frame));
    device->backend->run(device, instrs, count, &frame);
}

void run_instruction(const test_case *test, tt_device *device, void *memory) {
    run_instructions(test, &test->instr, 1, device, memory);
}

static void skip_to(const test_case *test, size_t sequence, tt_operand *operand) {
    if (operand->axis == TT_FIXED) return;
    size_t first =
        operand->axis < TT_TIME ? sequence : test->starts[operand->axis - TT_TIME][sequence];
    operand->offset += first * operand->rows * operand->stride;
}

static test_case one_sequence(const test_case *test, size_t i) {
    test_case alone = *test;
    uint32_t length = test->starts[0][i + 1] - test->starts[0][i];
    uint32_t other = test->starts[1][i + 1] - test->starts[1][i];
    case_sequences(&alone, 1, &length, &other);
    skip_to(test, i, &alone.instr.out);
    skip_to(test, i, &alone.instr.a);
    skip_to(test, i, &alone.instr.b);
    for (size_t j = 0; j < TT_MORE_INPUTS; j++)
        skip_to(test, i, &alone.instr.in[j]);
    for (size_t j = 0; j < TT_MORE_OUTPUTS; j++)
        skip_to(test, i, &alone.instr.also[j]);
    return alone;
}

void run_sequences_apart(const test_case *test, tt_device *device, void *memory) {
    if (device->threads < 3) {
        run_instruction(test, device, memory);
        return;
    }
    for (size_t i = 0; i < test->n_sequences; i++) {
        test_case alone = one_sequence(test, i);
        run_instruction(&alone, device, memory);
    }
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
    must(tt_device_finish(device));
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
    double tolerance = test->tolerance * (devices[0]->is_gpu ? SLACK_FOR_A_GPU : 1);
    bool passed = matches(test, devices[0], first, expected, tolerance);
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

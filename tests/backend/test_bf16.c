/* Products of factors that are rounded to bf16. The CPU's own instruction and every set's emulation
 * must agree bit for bit, on any number of threads. */
#include <math.h>
#include <stdio.h>

#include "backend/cpu/cpu.h"
#include "base/random.h"
#include "sets.h"

enum { MOST_DEVICES = 12, MOST_THREADS = 3 };
typedef enum form { PLAIN, TRANSPOSE_B, TRANSPOSE_A, TRANSPOSE_BOTH, N_FORMS } form;

static tt_device *devices[MOST_DEVICES];
static size_t n_devices;

static test_case product_case(size_t m, size_t n, size_t k, form f) {
    bool of_a = f & TRANSPOSE_A, of_b = f & TRANSPOSE_B;
    char what[64];
    snprintf(what, sizeof what, "product of form %d and depth %zu", f, k);
    test_case test = new_case(what, of_a ? k : m, n, 1e-6 * sqrt((double)k));
    test.bf16_factors = true;
    tt_instr *instr = &test.instr;
    *instr = (tt_instr){TT_PRODUCT, .transpose_a = of_a, .transpose_b = of_b};
    instr->a = case_operand(&test, 0, of_a ? m : k, 1);
    instr->b = of_b ? case_operand(&test, n, k, 1) : case_operand(&test, of_a ? 0 : k, n, 1);
    instr->out = case_operand(&test, of_a ? m : 0, n, 1);
    return test;
}

static void check_product(size_t m, size_t n, size_t k, form f, size_t n_slices) {
    test_case test = product_case(m, n, k, f);
    test.n_slices = n_slices;
    if (test.seed % 2) {
        test.instr.n_steps = 1;
        test.instr.steps[0] = (tt_step){TT_ADD, case_operand(&test, 1, n, 1)};
    }
    compare(&test, devices, n_devices);
}

static void check_shapes(form f) {
    for (size_t m = 1; m <= 17; m++)
        for (size_t n = 1 + m % 3; n <= 53; n += 3)
            check_product(m, n, 1 + tt_random(m, n) % 70, f, 0);
    check_product(13, 301, 2077, f, 0); /* these cross every kind of block */
    check_product(2101, 19, 23, f, 0);
}

/* Slices of odd lengths, and empty ones. */
static void check_slices(form f) {
    for (size_t k = 1; k < 90; k += 3)
        check_product(1 + k % 19, 90 - k, k, f, (size_t)2 << k % 4);
    check_product(70, 200, 1031, f, 16);
    check_product(9, 2, MAX_CASE_ROWS - 1, f, 1024);
}

/* Each value is multiplied by one, so the result shows how it was rounded. */
static void check_rounding(form f, bool on_the_left) {
    const double values[] = {0x1.01p0,  0x1.03p0, 0x1.010002p0, 0x1.02fffep0,   -0x1.01p0,
                             -0x1.03p0, 0x1.ffp0, 0x1.ffp127,   0x1.fep127,     0x1p-126,
                             -INFINITY, NAN,      -0.0,         0x1.fffffcp-127};
    for (size_t i = 0; i < TT_COUNT(values); i++) {
        test_case test = product_case(1, 1, 1, f);
        test.tolerance = 1e-37; /* the reference keeps denormals */
        *case_value(&test, test.instr.a, 0, 0) = on_the_left ? values[i] : 1;
        *case_value(&test, test.instr.b, 0, 0) = on_the_left ? 1 : values[i];
        compare(&test, devices, n_devices);
    }
}

static bool open_devices(const tt_kernels *kernels) {
    printf("kernels: %s, %s\n", kernels->name, kernels->has_bf16() ? "native" : "emulated");
    for (int threads = 1; threads <= MOST_THREADS; threads++)
        if (tt_cpu_open(kernels, threads, &devices[n_devices++]) != TUTTI_OK) return false;
    return true;
}

int main(void) {
    tt_device *gpu = open_tested_gpu(1);
    if (gpu) devices[n_devices++] = gpu;
    if (gpu) printf("kernels: %s\n", gpu->kernels);
    for (size_t i = 0; !gpu && tested_set(i); i++)
        if (!open_devices(tested_set(i))) return 1;
    for (form f = 0; f < N_FORMS; f++) {
        check_shapes(f);
        check_rounding(f, true);
        check_rounding(f, false);
        if (f & TRANSPOSE_A) check_slices(f);
    }
    check_product(0, 19, 7, PLAIN, 0); /* a worker with no samples */
    check_product(7, 19, 0, TRANSPOSE_A, 0);
    for (size_t i = 0; i < n_devices; i++)
        tt_device_close(devices[i]);
    return comparison_verdict();
}

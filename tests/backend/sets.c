#include "sets.h"

#include <stdio.h>
#include <string.h>

#include "backend/cpu/cpu.h"

#if defined(WITH_WIDE_SET)
extern const tt_kernels tt_kernels_wide;
static const tt_kernels *const wide_set = &tt_kernels_wide;
#else
static const tt_kernels *const wide_set = NULL;
#endif

const tt_kernels *tested_set(size_t index) {
    if (tt_kernels_available(index)) return tt_kernels_available(index);
    bool has_real_one = strncmp(tt_kernels_available(0)->name, "avx512", strlen("avx512")) == 0;
    return tt_kernels_available(index - 1) && !has_real_one ? wide_set : NULL;
}

static tt_device *devices[3]; /* one set, on 1, 2 and 3 threads */

test_case new_case(const char *what, size_t rows, size_t cols, double tolerance) {
    static uint64_t seed;
    test_case test = {
        .seed = ++seed, .n_rows = rows, .tolerance = tolerance, .run = run_instruction};
    snprintf(test.name, sizeof test.name, "%s, %zu x %zu", what, rows, cols);
    return test;
}

void check(test_case *test) {
    compare(test, devices, TT_COUNT(devices));
}

static bool check_set(const tt_kernels *kernels, void (*check_everything)(void)) {
    printf("kernels: %s\n", kernels->name);
    for (size_t i = 0; i < TT_COUNT(devices); i++)
        if (tt_cpu_open(kernels, (int)i + 1, &devices[i]) != TUTTI_OK) return false;
    check_everything();
    for (size_t i = 0; i < TT_COUNT(devices); i++)
        tt_device_close(devices[i]);
    return true;
}

int check_on_every_set(void (*check_everything)(void)) {
    for (size_t i = 0; tested_set(i); i++)
        if (!check_set(tested_set(i), check_everything)) return 1;
    return comparison_verdict();
}

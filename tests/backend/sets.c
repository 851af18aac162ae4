#include "sets.h"

#include <stdio.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/gpu.h"

#if defined(WITH_WIDE_SET)
extern const tt_kernels tt_kernels_wide;
static const tt_kernels *const wide_set = &tt_kernels_wide;
#else
static const tt_kernels *const wide_set = NULL;
#endif

const tt_kernels *tested_set(size_t index) {
#if defined(WITH_BEST_SET_ONLY)
    if (index > 0) return NULL;
#endif
    if (tt_kernels_available(index)) return tt_kernels_available(index);
    bool has_real_one = strncmp(tt_kernels_available(0)->name, "avx512", strlen("avx512")) == 0;
    return tt_kernels_available(index - 1) && !has_real_one ? wide_set : NULL;
}

tt_device *open_tested_gpu(int threads) {
    const char *index = getenv("TUTTI_TEST_GPU");
    tt_device *gpu = NULL;
    if (!index || !*index) return NULL;
    if (tt_gpu_open((int)strtol(index, NULL, 10), &gpu) != TUTTI_OK) {
        fprintf(stderr, "%s\n", tt_error_message());
        exit(1);
    }
    gpu->threads = threads;
    return gpu;
}

static tt_device *devices[3];
static size_t n_devices;
static uint64_t seed;

test_case new_case(const char *what, size_t rows, size_t cols, double tolerance) {
    test_case test = {
        .seed = ++seed, .n_rows = rows, .tolerance = tolerance, .run = run_instruction};
    snprintf(test.name, sizeof test.name, "%s, %zu x %zu", what, rows, cols);
    return test;
}

tt_device *device_under_test(void) {
    return devices[0];
}

bool is_testing_a_real_gpu(void) {
    return devices[0]->is_gpu && !strstr(devices[0]->title, "stand-in");
}

void check(test_case *test) {
    bool one_is_enough = devices[0]->is_gpu && test->run == run_instruction;
    compare(test, devices, one_is_enough ? 1 : n_devices);
}

static void check_devices(size_t count, void (*check_everything)(void)) {
    printf("kernels: %s\n", devices[0]->kernels);
    n_devices = count;
    seed = 0; /* or a set's cases would depend on which other sets the CPU has */
    check_everything();
    for (size_t i = 0; i < count; i++)
        tt_device_close(devices[i]);
}

int check_on_every_set(void (*check_everything)(void)) {
    devices[0] = open_tested_gpu(1);
    if (devices[0]) {
        devices[1] = open_tested_gpu(3);
        check_devices(2, check_everything);
        return comparison_verdict();
    }
    for (size_t set = 0; tested_set(set); set++) {
        for (size_t i = 0; i < TT_COUNT(devices); i++)
            if (tt_cpu_open(tested_set(set), (int)i + 1, &devices[i]) != TUTTI_OK) return 1;
        check_devices(TT_COUNT(devices), check_everything);
    }
    return comparison_verdict();
}

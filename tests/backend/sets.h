/* Runs a file's cases on every kernel set that this CPU has, each on 1, 2 and 3 threads.
 *
 * With the environment variable TUTTI_TEST_GPU=N they run on GPU N instead. That is a real one, or
 * the stand-in if TUTTI_CUDA_MODULE names it. */
#ifndef TUTTI_TESTS_SETS_H
#define TUTTI_TESTS_SETS_H

#include "backend/cpu/kernels.h"
#include "comparison.h"

/* Those sets, and without AVX-512 one with its shapes; in a cross build, only the first. NULL past
 * the last. */
const tt_kernels *tested_set(size_t index);

/* The GPU that is to be tested, or NULL if none is. It exits if that cannot be opened. The cases
 * that run differently on three threads go by `threads` there too. */
tt_device *open_tested_gpu(int threads);

/* A case for `run_instruction`, with a seed of its own. */
test_case new_case(const char *what, size_t rows, size_t cols, double tolerance);
/* Compares and frees it. */
void check(test_case *test);

/* The first of those that `check` compares at present. */
tt_device *device_under_test(void);
bool is_testing_a_real_gpu(void);

/* Returns the exit status. */
int check_on_every_set(void (*check_everything)(void));

#endif

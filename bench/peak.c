/* Prints the most multiply-adds that this CPU does in registers: bench_peak THREADS */
#include <stdio.h>
#include <stdlib.h>

#if defined(__AVX512F__)
#define TT_LANES 16
#elif defined(__FMA__)
#define TT_LANES 8
#else
#define TT_LANES 4
#endif

#include "backend/cpu/kernels/vector.h"
#include "base/clock.h"

/* Enough independent chains to hide the latency of every multiply-add unit. */
enum { CHAINS = LANES == 8 ? 12 : 24, ROUNDS = 10 * 1000 * 1000, TRIALS = 15 };

static volatile float unknown_to_the_compiler = 0.5F;

static void multiply_and_add(void) {
    vec sums[CHAINS], factor = splat(unknown_to_the_compiler);
    UNROLL for (int i = 0; i < CHAINS; i++) {
        sums[i] = splat((float)i);
    }
    for (int round = 0; round < ROUNDS; round++) {
        UNROLL for (int i = 0; i < CHAINS; i++) {
            sums[i] = multiply_add(sums[i], factor, factor);
        }
    }
    vec total = splat(0);
    UNROLL for (int i = 0; i < CHAINS; i++) {
        total += sums[i];
    }
    if (lane_sum(total) != CHAINS * LANES) abort(); /* each chain converges to 1 */
}

int main(int argc, char **argv) {
    int threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = tt_now();
#pragma omp parallel num_threads(threads)
        multiply_and_add();
        double rate = 2.0 * CHAINS * LANES * ROUNDS * threads / (tt_now() - start);
        best = rate > best ? rate : best;
    }
    printf("{\"gflops\": %.1f}\n", best / 1e9);
    return 0;
}

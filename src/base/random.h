/* Random numbers. A draw is a pure function of a key and a counter, so it cannot depend on which
 * worker or thread makes it, or on what was drawn before. */
#ifndef TUTTI_BASE_RANDOM_H
#define TUTTI_BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

#include "base/anywhere.h"

/* SplitMix64's output function: a bijection in which every input bit reaches every output bit. */
TT_ANYWHERE static inline uint64_t tt_scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}

/* Draw number `counter` of stream `key`. The result also serves as the key of a sub-stream. */
TT_ANYWHERE static inline uint64_t tt_random(uint64_t key, uint64_t counter) {
    return tt_scramble(tt_scramble(key) + (counter + 1) * 0x9E3779B97F4A7C15U);
}

/* From 0 up to, not including, 1. */
TT_ANYWHERE static inline double tt_random_unit(uint64_t key, uint64_t counter) {
    return (double)(tt_random(key, counter) >> 11) * 0x1p-53;
}

TT_ANYWHERE static inline double tt_random_normal(uint64_t key, uint64_t counter) {
    const double full_turn = 6.283185307179586;
    double radius = sqrt(-2 * log(1 - tt_random_unit(key, 2 * counter)));
    return radius * cos(full_turn * tt_random_unit(key, 2 * counter + 1));
}

/* MT19937-64, which is sequential. It is here to repeat CNTK's initial weights and sample order. */
enum { TT_TWISTER_WORDS = 312 };
typedef struct tt_twister {
    uint64_t words[TT_TWISTER_WORDS];
    int next;
} tt_twister;

void tt_twister_seed(tt_twister *twister, uint64_t seed);
uint64_t tt_twister_next(tt_twister *twister);

#endif

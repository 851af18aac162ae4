/* Random permutations, for the orders of frames and of sequences. */
#ifndef TUTTI_DATA_ORDER_SHUFFLE_H
#define TUTTI_DATA_ORDER_SHUFFLE_H

#include "base/random.h"

typedef enum tt_key_use {
    TT_FOR_CHUNKS,
    TT_FOR_SAMPLES,
    TT_FOR_SEGMENTS,
    TT_FOR_SLOTS,
    TT_FOR_POOLS,
    TT_FOR_DRAWS
} tt_key_use;

static inline uint64_t tt_pass_key(uint64_t seed, uint64_t pass, tt_key_use use) {
    return tt_random(tt_random(seed, pass), use);
}

/* Item `i` of a random permutation of `n` that is never stored. */
uint64_t tt_permute(uint64_t key, uint64_t i, uint64_t n);
/* Fills `items` with the permutation that CNTK gives to text data of one chunk. */
void tt_shuffle_as_cntk(uint64_t seed, uint64_t pass, uint32_t *items, uint32_t n);

#endif

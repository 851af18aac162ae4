#include "data/order/shuffle.h"

/* A Feistel network on the next power of two, applied until it lands below n. Under six bits such a
 * network mixes poorly. */
uint64_t tt_permute(uint64_t key, uint64_t i, uint64_t n) {
    int bits = 64 - __builtin_clzll((n - 1) | 63), low_bits = bits / 2;
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t high_mask = (UINT64_C(1) << (bits - low_bits)) - 1;
    do {
        uint64_t low = i & low_mask, high = i >> low_bits;
        for (uint64_t round = 0; round < 6; round += 2) {
            high ^= tt_scramble(key + (low << 3 | round)) & high_mask;
            low ^= tt_scramble(key + (high << 3 | (round + 1))) & low_mask;
        }
        i = high << low_bits | low;
    } while (i >= n);
    return i;
}

void tt_shuffle_as_cntk(uint64_t seed, uint64_t pass, uint32_t *items, uint32_t n) {
    tt_twister twister;
    tt_twister_seed(&twister, seed + pass);
    for (uint32_t i = 0; i < n; i++)
        items[i] = i;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t *other = &items[tt_twister_next(&twister) % n], swapped = *other;
        *other = items[i];
        items[i] = swapped;
    }
}

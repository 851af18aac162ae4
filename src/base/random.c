#include "base/random.h"

void tt_twister_seed(tt_twister *twister, uint64_t seed) {
    uint64_t *words = twister->words;
    words[0] = seed;
    for (int i = 1; i < TT_TWISTER_WORDS; i++)
        words[i] = 6364136223846793005U * (words[i - 1] ^ (words[i - 1] >> 62)) + (uint64_t)i;
    twister->next = TT_TWISTER_WORDS;
}

static void twist(tt_twister *twister) {
    const uint64_t low_bits = 0x7FFFFFFF;
    uint64_t *words = twister->words;
    for (int i = 0; i < TT_TWISTER_WORDS; i++) {
        uint64_t joined = (words[i] & ~low_bits) | (words[(i + 1) % TT_TWISTER_WORDS] & low_bits);
        words[i] = words[(i + TT_TWISTER_WORDS / 2) % TT_TWISTER_WORDS] ^ (joined >> 1) ^
                   ((joined & 1) * 0xB5026F5AA96619E9U);
    }
    twister->next = 0;
}

uint64_t tt_twister_next(tt_twister *twister) {
    if (twister->next == TT_TWISTER_WORDS) twist(twister);
    uint64_t x = twister->words[twister->next++];
    x ^= (x >> 29) & 0x5555555555555555U;
    x ^= (x << 17) & 0x71D67FFFEDA60000U;
    x ^= (x << 37) & 0xFFF7EEE000000000U;
    return x ^ (x >> 43);
}

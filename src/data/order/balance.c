#include "data/order/balance.h"

static void add(uint64_t *tree, size_t lane, uint64_t n_frames) {
    for (size_t node = TT_MOST_LANES + lane; node > 0; node /= 2)
        tree[node] += n_frames;
}

void tt_balance_expect(tt_balance *balance, size_t lane, uint64_t n_frames) {
    add(balance->due, lane, n_frames);
}

void tt_balance_record(tt_balance *balance, size_t lane, uint64_t n_frames) {
    add(balance->done, lane, n_frames);
}

static double progress(const tt_balance *balance, size_t node) {
    return balance->due[node] ? (double)balance->done[node] / (double)balance->due[node] : 1;
}

uint32_t tt_balance_next(const tt_balance *balance) {
    size_t node = 1;
    while (node < TT_MOST_LANES)
        node = 2 * node + (progress(balance, 2 * node + 1) < progress(balance, 2 * node));
    return (uint32_t)(node - TT_MOST_LANES);
}

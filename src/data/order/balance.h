/* Keeps lanes level as sequences are dealt to them, or drawn from them. The lanes are the leaves of
 * a tree, and each turn goes to the half that is further behind. So any run of turns is spread
 * evenly over the halves, the quarters and so on, which is where workers divide it. */
#ifndef TUTTI_DATA_ORDER_BALANCE_H
#define TUTTI_DATA_ORDER_BALANCE_H

#include "data/order/chunks.h"

/* A zeroed balance is ready to use. Node i has the children 2i and 2i + 1. */
typedef struct tt_balance {
    uint64_t due[2 * TT_MOST_LANES], done[2 * TT_MOST_LANES]; /* in frames */
} tt_balance;

void tt_balance_expect(tt_balance *balance, size_t lane, uint64_t n_frames);
void tt_balance_record(tt_balance *balance, size_t lane, uint64_t n_frames);
/* Some lane must have frames due. */
uint32_t tt_balance_next(const tt_balance *balance);

/* Of `n_parts` equal parts of `total`, the one in which the middle of a run lies. */
static inline uint32_t tt_part_at(uint64_t start, uint64_t length, uint64_t total, size_t n_parts) {
    return (uint32_t)((2 * start + length) * n_parts / (2 * total));
}

static inline int tt_compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

#endif

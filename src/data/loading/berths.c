#include "data/loading/berths.h"

#include <string.h>

#include "base/pages.h"

enum { BLOCK_BYTES = 64 << 20 };

static size_t stride_of(const tt_berths *berths) {
    return tt_round_up(tt_max(berths->size, 1), TT_CACHE_LINE);
}

static bool add_block(tt_berths *berths) {
    size_t count = tt_min(tt_divide_up(BLOCK_BYTES, stride_of(berths)), berths->most);
    char *block = tt_pages_alloc(count * stride_of(berths));
    if (!block || TT_PUSH(&berths->blocks, block) != TUTTI_OK) {
        free(block);
        return false;
    }
    berths->unused = block;
    berths->n_unused = count;
    return true;
}

void *tt_berth_take(tt_berths *berths) {
    void *berth = berths->last_given;
    if (berth) {
        memcpy(&berths->last_given, berth, sizeof berth);
        return berth;
    }
    if (berths->n_unused == 0 && !add_block(berths)) return NULL;
    berth = berths->unused;
    berths->unused += stride_of(berths);
    berths->n_unused--;
    return berth;
}

void tt_berth_give(tt_berths *berths, void *berth) {
    if (!berth) return;
    memcpy(berth, &berths->last_given, sizeof berth);
    berths->last_given = berth;
}

void tt_berths_free(tt_berths *berths) {
    for (size_t i = 0; i < berths->blocks.count; i++)
        free(berths->blocks.items[i]);
    TT_RELEASE_ARRAY(&berths->blocks);
}

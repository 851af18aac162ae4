/* How far apart two lists of symbols are. */
#ifndef TUTTI_BASE_EDITS_H
#define TUTTI_BASE_EDITS_H

#include <stddef.h>
#include <stdint.h>

typedef struct tt_symbols {
    const uint32_t *items;
    size_t count;
} tt_symbols;

/* The fewest insertions, deletions and substitutions that turn one into the other. `costs` is room
 * for b.count + 1 values. */
size_t tt_fewest_edits(tt_symbols a, tt_symbols b, uint32_t *costs);

#endif

#include "base/edits.h"

#include "base/array.h"

/* After round i, costs[j] is the distance between the first i symbols of a and the first j of b. */
size_t tt_fewest_edits(tt_symbols a, tt_symbols b, uint32_t *costs) {
    for (size_t j = 0; j <= b.count; j++)
        costs[j] = (uint32_t)j;
    for (size_t i = 1; i <= a.count; i++) {
        size_t diagonal = costs[0], left = i;
        costs[0] = (uint32_t)i;
        for (size_t j = 1; j <= b.count; j++) {
            size_t above = costs[j], substituted = diagonal + (a.items[i - 1] != b.items[j - 1]);
            left = tt_min(tt_min(substituted, above + 1), left + 1);
            costs[j] = (uint32_t)left;
            diagonal = above;
        }
    }
    return costs[b.count];
}

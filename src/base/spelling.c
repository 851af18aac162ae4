#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/array.h"

/* Text beyond this is not compared: no name is that long, and it keeps the table on the stack. */
enum { LONGEST = 255 };

size_t tt_edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    size_t costs[LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        costs[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = costs[0];
        costs[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = tt_min(diagonal + differ, tt_min(costs[j], costs[j - 1]) + 1);
            diagonal = costs[j];
            costs[j] = best;
        }
    }
    return costs[b_length];
}

void tt_suggestion_offer(tt_suggestion *suggestion, const char *candidate) {
    size_t distance = tt_edit_distance(suggestion->word, candidate);
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}

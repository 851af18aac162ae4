#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/edits.h"

/* Text beyond this is not compared: no name is that long, and it keeps the table on the stack. */
enum { LONGEST = 255 };

static tt_symbols in_lower_case(const char *text, uint32_t *letters) {
    size_t length = strnlen(text, LONGEST);
    for (size_t i = 0; i < length; i++)
        letters[i] = (uint32_t)tolower((unsigned char)text[i]);
    return (tt_symbols){letters, length};
}

size_t tt_edit_distance(const char *a, const char *b) {
    uint32_t a_letters[LONGEST], b_letters[LONGEST], costs[LONGEST + 1];
    return tt_fewest_edits(in_lower_case(a, a_letters), in_lower_case(b, b_letters), costs);
}

void tt_suggestion_offer(tt_suggestion *suggestion, const char *candidate) {
    size_t distance = tt_edit_distance(suggestion->word, candidate);
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}

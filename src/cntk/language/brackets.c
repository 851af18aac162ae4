#include "cntk/language/brackets.h"

#include <string.h>

enum { MAX_DEPTH = 100 };

static bool are_pair(char opening, char closing) {
    return (opening == '[' && closing == ']') || (opening == '{' && closing == '}') ||
           (opening == '(' && closing == ')');
}

/* A lost quote turns the rest of the text inside out, and the fault shows far from its cause. So
 * the first string that runs over a line end, if there is one, takes the blame. */
static tt_group unbalanced(const char *long_string, const char *opening, const char *rival) {
    if (long_string)
        return (tt_group){.culprit = long_string, .fault = "is not closed on its line"};
    return (tt_group){.culprit = opening, .fault = "is never closed", .rival = rival};
}

tt_group tt_scan_group(const char *start, const char *limit) {
    const char *open[MAX_DEPTH];
    const char *long_string = NULL;
    size_t depth = 0;
    for (const char *at = start; at < limit; at++) {
        if (*at == '"') {
            const char *closing = memchr(at + 1, '"', (size_t)(limit - at - 1));
            if (!closing) return unbalanced(long_string, at, NULL);
            if (!long_string && memchr(at, '\n', (size_t)(closing - at))) long_string = at;
            at = closing;
        } else if (tt_opens_group(*at)) {
            if (depth == MAX_DEPTH) return (tt_group){.culprit = at, .fault = "nests too deep"};
            open[depth++] = at;
        } else if (depth > 0 && tt_is_closing_bracket(*at) && !are_pair(*open[--depth], *at)) {
            return unbalanced(long_string, open[depth], at);
        }
        if (depth == 0) return (tt_group){.end = at + 1};
    }
    return unbalanced(long_string, depth ? open[depth - 1] : start, NULL);
}

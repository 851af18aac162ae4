/* Groups: text in [ ], { }, ( ) or double quotes. */
#ifndef TUTTI_CNTK_LANGUAGE_BRACKETS_H
#define TUTTI_CNTK_LANGUAGE_BRACKETS_H

#include <stdbool.h>

typedef struct tt_group {
    const char *end;     /* just past the closing character; NULL if the group does not balance */
    const char *culprit; /* then: the character to blame, */
    const char *fault;   /* what is wrong with it, */
    const char *rival;   /* and the bracket of another kind that came instead, if one did */
} tt_group;

static inline bool tt_opens_group(char c) {
    return c == '[' || c == '{' || c == '(' || c == '"';
}

static inline bool tt_is_closing_bracket(char c) {
    return c == ']' || c == '}' || c == ')';
}

/* Scans the group that opens at `start`, no further than `limit`. */
tt_group tt_scan_group(const char *start, const char *limit);

#endif

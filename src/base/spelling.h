/* Finding the name that the user probably meant. Case is ignored. */
#ifndef TUTTI_BASE_SPELLING_H
#define TUTTI_BASE_SPELLING_H

#include <stddef.h>

/* Insertions, deletions and substitutions that turn one into the other. */
size_t tt_edit_distance(const char *a, const char *b);

/* Start with `{.word = typed}`, offer every candidate, then read `nearest`. */
typedef struct tt_suggestion {
    const char *word;
    const char *nearest; /* NULL until a candidate is offered */
    size_t distance;
} tt_suggestion;

void tt_suggestion_offer(tt_suggestion *suggestion, const char *candidate);

#endif

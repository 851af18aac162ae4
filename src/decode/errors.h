/* Substitutions, deletions and insertions between two texts. */
#ifndef TUTTI_DECODE_ERRORS_H
#define TUTTI_DECODE_ERRORS_H

#include "base/text.h"
#include "tutti/decode.h"

/* As tutti_count_errors. */
TT_MUST_USE tutti_status tt_count_errors(const char *reference, const char *text,
                                         tutti_token_unit unit, tutti_error_counts *counts);
void tt_add_errors(tutti_error_counts *sum, tutti_error_counts more);

static inline uint64_t tt_total_errors(tutti_error_counts counts) {
    return counts.substitutions + counts.deletions + counts.insertions;
}

/* Appends the words of a text to those of another, with one space between any two. */
void tt_append_words(tt_text *to, const char *words);

#endif

#include "decode/errors.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/unicode.h"

typedef struct symbol {
    const char *bytes;
    size_t length;
} symbol;

typedef TT_ARRAY(symbol) symbols;

static size_t blank_length(const char *text) {
    return *text && strchr(" \t\r\n", *text) ? 1 : tt_wide_blank_length(text);
}

/* It is empty at the end of the text. */
static symbol next_symbol(const char **text, tutti_token_unit unit) {
    while (blank_length(*text))
        *text += blank_length(*text);
    const char *start = *text;
    while (**text && !blank_length(*text) && (unit == TUTTI_TOKEN_WORDS || *text == start))
        *text += tt_character_length(*text);
    return (symbol){start, (size_t)(*text - start)};
}

void tt_append_words(tt_text *to, const char *words) {
    for (symbol word; (word = next_symbol(&words, TUTTI_TOKEN_WORDS)).length;) {
        if (to->length) tt_text_append(to, " ", 1);
        tt_text_append(to, word.bytes, word.length);
    }
}

static tutti_status split(const char *text, tutti_token_unit unit, symbols *list) {
    for (symbol next; (next = next_symbol(&text, unit)).length;)
        TT_TRY(TT_PUSH(list, next));
    return TUTTI_OK;
}

static bool differ(symbol a, symbol b) {
    return a.length != b.length || memcmp(a.bytes, b.bytes, a.length) != 0;
}

/* An alignment of two prefixes. Its deletions follow from these and the prefixes' lengths. */
typedef struct alignment {
    size_t edits, substitutions;
} alignment;

/* Alignments with as few edits may differ in their kinds. As in Kaldi, a tie goes to an insertion
 * first, then to a deletion. */
static alignment choose(alignment paired, alignment deleted, alignment inserted) {
    if (paired.edits < tt_min(deleted.edits, inserted.edits)) return paired;
    return deleted.edits < inserted.edits ? deleted : inserted;
}

/* After round i, row[j] aligns the first j symbols of the reference with i that were said. */
static alignment align(const symbols *reference, const symbols *said, alignment *row) {
    for (size_t j = 0; j <= reference->count; j++)
        row[j] = (alignment){j};
    for (size_t i = 0; i < said->count; i++) {
        alignment diagonal = row[0];
        row[0].edits++;
        for (size_t j = 1; j <= reference->count; j++) {
            bool is_wrong = differ(said->items[i], reference->items[j - 1]);
            alignment paired = {diagonal.edits + is_wrong, diagonal.substitutions + is_wrong};
            diagonal = row[j];
            row[j] = choose(paired, (alignment){row[j - 1].edits + 1, row[j - 1].substitutions},
                            (alignment){row[j].edits + 1, row[j].substitutions});
        }
    }
    return row[reference->count];
}

static tutti_status count(const symbols *reference, const symbols *said,
                          tutti_error_counts *counts) {
    alignment *row = calloc(reference->count + 1, sizeof *row);
    if (!row) return TT_NO_MEMORY();
    alignment best = align(reference, said, row);
    free(row);
    size_t gaps = best.edits - best.substitutions;
    size_t deletions = (gaps + reference->count - said->count) / 2;
    tt_add_errors(counts, (tutti_error_counts){reference->count, best.substitutions, deletions,
                                               gaps - deletions});
    return TUTTI_OK;
}

tutti_status tt_count_errors(const char *reference, const char *text, tutti_token_unit unit,
                             tutti_error_counts *counts) {
    symbols wanted = {0}, said = {0};
    tutti_status status = split(reference, unit, &wanted);
    if (status == TUTTI_OK) status = split(text, unit, &said);
    if (status == TUTTI_OK) status = count(&wanted, &said, counts);
    free(wanted.items);
    free(said.items);
    return status;
}

void tt_add_errors(tutti_error_counts *sum, tutti_error_counts more) {
    sum->length += more.length;
    sum->substitutions += more.substitutions;
    sum->deletions += more.deletions;
    sum->insertions += more.insertions;
}

#include "data/formats/ctf_line.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"

/* Ends the text at its first bar, and returns what follows that. */
static char *cut_at_bar(char *text) {
    char *bar = strchr(text, '|');
    if (!bar) return NULL;
    *bar = '\0';
    return bar + 1;
}

static void skip_comments(tt_ctf_line *line) {
    while (line->rest && *line->rest == '#')
        line->rest = cut_at_bar(line->rest);
}

tt_ctf_line tt_ctf_split(char *text) {
    tt_ctf_line line = {.rest = cut_at_bar(text)};
    bool has_bar = line.rest;
    line.id = tt_trim(text);
    skip_comments(&line);
    line.is_comment = has_bar && !line.rest;
    return line;
}

tutti_status tt_ctf_check_start(const tt_ctf_line *line, bool allows_words) {
    if (!line->rest)
        return TT_FAIL(TUTTI_ERR_DATA, "expected fields such as '|name 1 2 3', but found '%.60s'",
                       line->id);
    if (allows_words ? !strpbrk(line->id, " \t") : !line->id[strspn(line->id, "0123456789")])
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "expected a sequence %s before the first '|', but found '%.60s'",
                   allows_words ? "key" : "number", line->id);
}

bool tt_ctf_next_field(tt_ctf_line *line, char **name, char **values) {
    while (line->rest) {
        *values = line->rest;
        line->rest = cut_at_bar(line->rest);
        skip_comments(line);
        *name = tt_next_word(values);
        if (*name) return true;
    }
    return false;
}

static tutti_status parse_index(const char *name, char **word, size_t dim, size_t *index) {
    char *colon = strchr(*word, ':');
    uint64_t number = 0;
    if (colon) *colon = '\0';
    if (!colon || !tt_parse_unsigned(*word, &number))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s' is sparse: expected index:value, but found '%.60s%s'", name,
                       *word, colon ? ":..." : "");
    if (number >= dim)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s': expected an index below %zu (its dimension), but found %s",
                       name, dim, *word);
    *index = number;
    *word = colon + 1;
    return TUTTI_OK;
}

static int by_index(const void *left, const void *right) {
    const tt_ctf_value *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static void add_up_repeats(tt_ctf_sample *sample) {
    if (sample->count < 2) return;
    qsort(sample->items, sample->count, sizeof *sample->items, by_index);
    size_t last = 0;
    for (size_t i = 1; i < sample->count; i++) {
        if (sample->items[i].index == sample->items[last].index)
            sample->items[last].value += sample->items[i].value;
        else
            sample->items[++last] = sample->items[i];
    }
    sample->count = last + 1;
}

tutti_status tt_ctf_parse_sample(const char *name, char *text, const tt_field *field,
                                 tt_ctf_sample *sample) {
    bool is_sparse = field->kind == TT_FIELD_SPARSE;
    sample->count = 0;
    for (char *word; (word = tt_next_word(&text));) {
        tt_ctf_value value = {.index = sample->count};
        if (is_sparse) TT_TRY(parse_index(name, &word, field->dim, &value.index));
        if (!tt_parse_decimal(word, &value.value))
            return TT_FAIL(TUTTI_ERR_DATA,
                           "stream '%s': expected a finite number, but found '%.60s'%s", name, word,
                           !is_sparse && strchr(word, ':') ? "; the stream is dense" : "");
        TT_TRY(TT_PUSH(sample, value));
    }
    if (is_sparse) add_up_repeats(sample);
    if (is_sparse || sample->count == field->dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "stream '%s': expected %zu values (its dimension), but found %zu", name,
                   field->dim, sample->count);
}

bool tt_ctf_starts_sequence(const tt_ctf_sequences *sequences, const tt_ctf_line *line) {
    return sequences->count == 0 || sequences->ignores_ids ||
           (*line->id && strcmp(line->id, tt_text_string(&sequences->key)) != 0);
}

tutti_status tt_ctf_begin_sequence(tt_ctf_sequences *sequences, const tt_ctf_line *line) {
    if (!*line->id) sequences->ignores_ids = true;
    tt_text_clear(&sequences->key);
    if (sequences->ignores_ids)
        tt_text_format(&sequences->key, "%" PRIu64, sequences->count);
    else
        tt_text_append(&sequences->key, line->id, strlen(line->id));
    sequences->count++;
    return tt_text_status(&sequences->key);
}

#include "data/formats/ctf_line.h"

#include <math.h>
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

static tutti_status parse_value(const char *name, const char *word, float *value) {
    double number = 0;
    if (tt_parse_decimal(word, &number) && isfinite(*value = (float)number)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "stream '%s': expected a finite number, but found '%.60s'%s",
                   name, word, strchr(word, ':') ? "; the stream is dense, not sparse" : "");
}

static tutti_status parse_dense(const char *name, char *values, size_t dim, tt_frames *frames) {
    size_t n = 0;
    for (const char *word; (word = tt_next_word(&values)); n++) {
        tt_cell cell;
        TT_TRY(parse_value(name, word, &cell.value));
        if (n < dim) TT_TRY(TT_PUSH(&frames->cells, cell));
    }
    if (n == dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "stream '%s': expected %zu values (its dimension), but found %zu", name, dim, n);
}

static tutti_status parse_nonzero(const char *name, char *word, size_t dim, tt_nonzero *nonzero) {
    char *colon = strchr(word, ':');
    uint64_t index = 0;
    if (colon) *colon = '\0';
    if (!colon || !tt_parse_unsigned(word, &index))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s' is sparse: expected index:value, but found '%.60s%s'", name,
                       word, colon ? ":..." : "");
    if (index >= dim)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s': expected an index below %zu (its dimension), but found %s",
                       name, dim, word);
    nonzero->index = (uint32_t)index;
    return parse_value(name, colon + 1, &nonzero->value);
}

static tutti_status parse_sparse(const char *name, char *values, size_t dim, tt_frames *frames) {
    for (char *word; (word = tt_next_word(&values));) {
        tt_nonzero nonzero;
        TT_TRY(parse_nonzero(name, word, dim, &nonzero));
        TT_TRY(TT_PUSH(&frames->nonzeros, nonzero));
    }
    if (frames->nonzeros.count > UINT32_MAX)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "stream '%s' has over 2^32 values in a chunk", name);
    return TT_PUSH(&frames->cells, (tt_cell){.index = (uint32_t)frames->nonzeros.count});
}

tutti_status tt_ctf_parse_sample(const char *name, char *values, const tt_field *field,
                                 tt_frames *frames) {
    return field->kind == TT_FIELD_SPARSE ? parse_sparse(name, values, field->dim, frames)
                                          : parse_dense(name, values, field->dim, frames);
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

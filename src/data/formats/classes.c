#include "data/formats/classes.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/formats/text.h"

tutti_status tt_classes_add(tt_classes *classes, const char *name, uint32_t *earlier) {
    name = tt_arena_string(&classes->arena, name);
    if (!name) return TT_NO_MEMORY();
    TT_TRY(tt_table_add(&classes->by_name, name, (uint32_t)classes->names.count, earlier));
    return TT_PUSH(&classes->names, name);
}

tutti_status tt_classes_adopt(tt_classes *classes, tutti_tokens tokens) {
    *classes = (tt_classes){.are_tokens = true,
                            .path = "the model",
                            .unit = tokens.unit,
                            .end_token = tokens.end_token};
    for (size_t i = 0; i < tokens.n_names; i++)
        TT_TRY(tt_classes_add(classes, tokens.names[i], NULL));
    return TUTTI_OK;
}

static tutti_status take_name(tt_line *line, void *user) {
    tt_classes *classes = user;
    uint32_t earlier = TT_ABSENT;
    TT_TRY(tt_classes_add(classes, line->text, &earlier));
    if (earlier == TT_ABSENT || classes->allows_repeats) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "'%s' is listed twice; it is already class %" PRIu32, line->text,
                   earlier);
}

static tutti_status take_token(tt_line *line, void *user) {
    const tt_classes *classes = user;
    char *rest = line->text;
    line->text = tt_next_word(&rest);
    rest = tt_trim(rest);
    uint64_t id = 0;
    if (!*rest || (tt_parse_unsigned(rest, &id) && id == classes->names.count))
        return take_name(line, user);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "expected nothing after '%s', or its class %zu, but found '%.60s'; list one "
                   "token on each line, in the order of their classes",
                   line->text, classes->names.count, rest);
}

tutti_status tt_classes_read(tt_classes *classes, tutti_path state_list) {
    classes->path = tt_arena_string(&classes->arena, state_list.path);
    if (!classes->path) return TT_NO_MEMORY();
    TT_TRY(tt_each_line(state_list, classes->are_tokens ? take_token : take_name, classes));
    if (classes->names.count > 0) return TUTTI_OK;
    return tt_error_at(state_list.origin,
                       TT_FAIL(TUTTI_ERR_DATA, "%s names no classes", state_list.path));
}

tutti_tokens tt_classes_tokens(const tt_classes *classes) {
    return (tutti_tokens){classes->names.items, classes->names.count, classes->unit,
                          classes->end_token};
}

static tutti_status choose_unit_and_end(tt_classes *classes, const tutti_stream_options *stream) {
    if (stream->token_unit > TUTTI_TOKEN_CHARACTERS)
        return TT_FAIL(TUTTI_ERR_USAGE, "stream '%s' has no known unit of tokens", stream->name);
    classes->unit = stream->token_unit;
    if (!stream->end_token) return TUTTI_OK;
    uint32_t end = tt_table_find(&classes->by_name, stream->end_token);
    if (end == TT_ABSENT || end >= stream->dim)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "the end token '%s' of stream '%s' is not in %s; add it there",
                       stream->end_token, stream->name, classes->path);
    classes->end_token = classes->names.items[end];
    return TUTTI_OK;
}

static tutti_status require_list(const tutti_stream_options *stream) {
    if (stream->state_list.path) return TUTTI_OK;
    return tt_error_at(stream->files[0].origin,
                       TT_FAIL(TUTTI_ERR_USAGE,
                               "stream '%s' needs a list of its tokens (labelMappingFile)",
                               stream->name));
}

tutti_status tt_classes_open(tt_source *source, const tutti_stream_options *stream) {
    tt_classes *classes = source->state;
    source->fields[0] = (tt_field){.kind = TT_FIELD_CLASS, .dim = stream->dim};
    classes->are_tokens = source->format->timing == TT_UNTIMED;
    if (stream->token_unit || stream->end_token) TT_TRY(require_list(stream));
    if (!stream->state_list.path) return TUTTI_OK;
    TT_TRY(tt_classes_read(classes, stream->state_list));
    TT_TRY(tt_error_at(stream->state_list.origin, choose_unit_and_end(classes, stream)));
    if (!stream->target_list.path) source->tokens = tt_classes_tokens(classes);
    return TUTTI_OK;
}

tutti_status tt_classes_open_tokens(tt_source *source, const tutti_stream_options *stream) {
    const tt_classes *classes = source->state;
    TT_TRY(require_list(stream));
    TT_TRY(tt_classes_open(source, stream));
    if (classes->names.count <= stream->dim) return TUTTI_OK;
    return tt_error_at(stream->dim_origin,
                       TT_FAIL(TUTTI_ERR_DATA,
                               "%s lists %zu tokens, but stream '%s' has dimension %zu",
                               classes->path, classes->names.count, stream->name, stream->dim));
}

/* In UTF-8, the combining accents start with the byte 0xCC. */
static const char *hidden_difference(const char *name, const char *nearest) {
    if (tt_find_wide_blank(name, &(size_t){0}) ||
        (nearest && tt_find_wide_blank(nearest, &(size_t){0})))
        return "; a no-break space or another Unicode blank is a part of the name here";
    if (nearest && !strchr(name, '\xCC') != !strchr(nearest, '\xCC'))
        return "; only one of them writes accents as characters of their own, so save both files "
               "in one Unicode form, such as NFC";
    return "";
}

tutti_status tt_classes_find(const tt_classes *classes, const char *name, uint32_t *id) {
    *id = tt_table_find(&classes->by_name, name);
    if (*id != TT_ABSENT) return TUTTI_OK;
    tt_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < classes->names.count; i++)
        tt_suggestion_offer(&suggestion, classes->names.items[i]);
    return TT_FAIL(TUTTI_ERR_DATA, "unknown %s '%s': it is not in %s, whose nearest name is '%s'%s",
                   classes->are_tokens ? "token" : "state", name, classes->path, suggestion.nearest,
                   hidden_difference(name, suggestion.nearest));
}

static tutti_status append(const tt_classes *classes, const char *name, tt_frames *frames) {
    tt_cell cell;
    TT_TRY(tt_classes_find(classes, name, &cell.index));
    return TT_PUSH(&frames->cells, cell);
}

static tutti_status append_space(const tt_classes *classes, tt_frames *transcript) {
    if (tt_table_find(&classes->by_name, TT_SPACE_TOKEN) != TT_ABSENT)
        return append(classes, TT_SPACE_TOKEN, transcript);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s has no token for the space between words; add a line " TT_SPACE_TOKEN,
                   classes->path);
}

static uint32_t find_character(const tt_classes *classes, const char *at) {
    char character[5] = {0};
    memcpy(character, at, tt_character_length(at));
    return tt_table_find(&classes->by_name, character);
}

static tutti_status append_characters(const tt_classes *classes, const char *word,
                                      tt_frames *transcript) {
    for (const char *at = word; *at; at += tt_character_length(at)) {
        tt_cell cell = {.index = find_character(classes, at)};
        if (cell.index == TT_ABSENT)
            return TT_FAIL(TUTTI_ERR_DATA, "the character '%.*s' of '%s' is not in %s",
                           (int)tt_character_length(at), at, word, classes->path);
        TT_TRY(TT_PUSH(&transcript->cells, cell));
    }
    return TUTTI_OK;
}

bool tt_classes_can_write(const tt_classes *classes, const char *word) {
    if (tt_table_find(&classes->by_name, word) != TT_ABSENT) return true;
    if (classes->unit == TUTTI_TOKEN_WORDS) return false;
    while (*word && find_character(classes, word) != TT_ABSENT)
        word += tt_character_length(word);
    return !*word;
}

tutti_status tt_classes_append_word(const tt_classes *classes, const char *word,
                                    tt_frames *transcript) {
    bool is_end = classes->end_token && strcmp(word, classes->end_token) == 0;
    if (classes->unit == TUTTI_TOKEN_WORDS || is_end) return append(classes, word, transcript);
    if (transcript->cells.count > 0) TT_TRY(append_space(classes, transcript));
    bool is_whole = tt_table_find(&classes->by_name, word) != TT_ABSENT;
    return (is_whole ? append : append_characters)(classes, word, transcript);
}

tutti_status tt_classes_end(const tt_classes *classes, tt_frames *transcript) {
    if (!classes->end_token) return TUTTI_OK;
    tt_cell end = {.index = tt_table_find(&classes->by_name, classes->end_token)};
    size_t n = transcript->cells.count;
    bool has_it = n > 0 && transcript->cells.items[n - 1].index == end.index;
    return has_it ? TUTTI_OK : TT_PUSH(&transcript->cells, end);
}

typedef struct target_reader {
    tt_classes *classes;
    size_t dim;
    bool *seen;
} target_reader;

static tutti_status take_targets(tt_line *line, void *user) {
    target_reader *reader = user;
    const char *name = tt_next_word(&line->text);
    uint32_t id = 0;
    TT_TRY(tt_classes_find(reader->classes, name, &id));
    if (reader->seen[id]) return TT_FAIL(TUTTI_ERR_DATA, "'%s' has targets twice", name);
    reader->seen[id] = true;
    size_t n = 0;
    for (const char *at = line->text; *at; at++) {
        if (tt_is_blank(*at)) continue;
        if (*at != '0' && *at != '1')
            return TT_FAIL(TUTTI_ERR_DATA, "the targets of '%s' must be digits 0 and 1", name);
        if (n < reader->dim) reader->classes->targets[id * reader->dim + n] = (float)(*at - '0');
        n++;
    }
    if (n == reader->dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "'%s' has %zu targets, but the target dimension is %zu", name, n,
                   reader->dim);
}

tutti_status tt_classes_read_targets(tt_classes *classes, tutti_path target_list, size_t dim) {
    size_t n_classes = classes->names.count;
    target_reader reader = {classes, dim, TT_ARENA_NEW(&classes->arena, bool, n_classes)};
    classes->targets = tt_arena_alloc(&classes->arena, dim, n_classes * sizeof(float));
    if (!reader.seen || !classes->targets) return TT_NO_MEMORY();
    TT_TRY(tt_each_line(target_list, take_targets, &reader));
    for (size_t i = 0; i < n_classes; i++)
        if (!reader.seen[i])
            return tt_error_at(target_list.origin,
                               TT_FAIL(TUTTI_ERR_DATA, "%s has no targets for the state '%s'",
                                       target_list.path, classes->names.items[i]));
    return TUTTI_OK;
}

void tt_classes_free(tt_classes *classes) {
    tt_table_free(&classes->by_name);
    free(classes->names.items);
    tt_arena_free(&classes->arena);
}

void tt_classes_close(tt_source *source) {
    tt_classes_free(source->state);
}

#include "data/formats/classes.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/formats/text.h"

static tutti_status take_name(tt_line *line, void *user) {
    tt_classes *classes = user;
    const char *name = tt_arena_string(&classes->arena, line->text);
    if (!name) return TT_NO_MEMORY();
    uint32_t earlier = TT_ABSENT;
    TT_TRY(tt_table_add(&classes->by_name, name, (uint32_t)classes->names.count, &earlier));
    if (earlier != TT_ABSENT && !classes->allows_repeats)
        return TT_FAIL(TUTTI_ERR_DATA, "'%s' is listed twice; it is already class %" PRIu32, name,
                       earlier);
    return TT_PUSH(&classes->names, name);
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

tutti_status tt_classes_read_tokens(tt_classes *classes, const tutti_stream_options *stream,
                                    tt_field *field) {
    *field = (tt_field){.kind = TT_FIELD_CLASS, .dim = stream->dim};
    if (!stream->state_list.path)
        return tt_error_at(stream->files[0].origin,
                           TT_FAIL(TUTTI_ERR_USAGE,
                                   "stream '%s' needs a list of its tokens "
                                   "(labelMappingFile)",
                                   stream->name));
    classes->are_tokens = true;
    TT_TRY(tt_classes_read(classes, stream->state_list));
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

tutti_status tt_classes_append(const tt_classes *classes, const char *name, tt_frames *frames) {
    tt_cell cell;
    TT_TRY(tt_classes_find(classes, name, &cell.index));
    return TT_PUSH(&frames->cells, cell);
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

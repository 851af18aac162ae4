#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "data/audio/clips.h"
#include "data/formats/classes.h"
#include "data/formats/runs.h"
#include "data/formats/text.h"
#include "data/formats/tokens.h"

typedef struct indexer {
    tt_source *source;
    const tt_source *leader;
    uint32_t file;
    uint64_t runs;
    tt_frames tokens;
    tt_text other_key;
} indexer;

static void narrow_blanks(char *text) {
    for (size_t length = 0; (text = tt_find_wide_blank(text, &length));)
        memset(text, ' ', length);
}

/* A no-break or other wide space separates tokens too, unless the list has it inside this one. */
static tutti_status append_word(indexer *x, char *word) {
    const tt_classes *classes = x->source->state;
    if (tt_find_wide_blank(word, &(size_t){0}) &&
        tt_table_find(&classes->by_name, word) == TT_ABSENT)
        narrow_blanks(word);
    for (const char *token; (token = tt_next_word(&word));)
        TT_TRY(tt_classes_append_word(classes, token, &x->tokens));
    return TUTTI_OK;
}

static tutti_status find_tokens(indexer *x, char *text) {
    x->tokens.cells.count = 0;
    for (char *word; (word = tt_next_word(&text));)
        TT_TRY(append_word(x, word));
    TT_TRY(tt_classes_end(x->source->state, &x->tokens));
    return tt_runs_append_cells(x->source, x->tokens.cells.items, x->tokens.cells.count);
}

static tutti_status add_entry(indexer *x, tt_entry entry, char *text) {
    tutti_status status = find_tokens(x, text);
    entry.file = x->file;
    entry.n_frames = (uint32_t)x->tokens.cells.count;
    entry.fault = tt_source_fault(x->source, status != TUTTI_OK);
    TT_TRY(tt_runs_add_entry(x->source, entry, &x->runs));
    return status;
}

/* Such a space also comes before a key or ends it, unless the utterance's own key holds it. */
static const char *next_key(const tt_source *leader, char **text) {
    for (size_t length = 0;;) {
        char *key = *text + strspn(*text, " \t"), *end = key + strcspn(key, " \t");
        char *blank = tt_find_wide_blank(key, &length), after = *end;
        *end = '\0';
        bool separates =
            blank && blank < end && (blank == key || !leader || tt_source_glued_key(leader, key));
        *end = after;
        if (!separates) return tt_next_word(text);
        memset(blank, ' ', length);
    }
}

/* Kaldi's keys have no extension, but one that seems to may be the name of an audio file. */
static tutti_status index_line(tt_line *line, void *user) {
    indexer *x = user;
    const char *key = next_key(x->leader, &line->text);
    if (!key) return TUTTI_OK;
    tt_text_clear(&x->other_key);
    size_t length = tt_key_length(key);
    tt_text_append(&x->other_key, key, key[length] ? length : tt_other_key_length(key));
    TT_TRY(tt_text_status(&x->other_key));
    return add_entry(x, (tt_entry){key, line->number, .other_key = tt_text_string(&x->other_key)},
                     line->text);
}

static tutti_status index_clip(const tt_clip *clip, void *user) {
    if (clip->text)
        return add_entry(user, (tt_entry){clip->key, clip->line, .other_key = clip->other_key},
                         clip->text);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "utterance '%s' has no text, and lies in no subfolder of a class", clip->key);
}

static tutti_status rest_on(const char *path, void *user) {
    return tt_source_add_file(((indexer *)user)->source, path, NULL, NULL);
}

static tutti_status index_list(indexer *x, tutti_path list, tt_tolerance *tolerance) {
    TT_TRY(rest_on(list.path, x));
    if (!tt_is_manifest(list.path) && !tt_is_folder(list.path))
        return tt_each_entry_line(list, tolerance, index_line, x);
    return tt_each_clip(&(tt_clip_walk){list, .tolerance = tolerance, .take = index_clip,
                                        .rests_on = rest_on, .user = x, .wants_only_text = true});
}

/* A Kaldi data directory stands for its `text`. */
static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    for (tutti_path *list = source->lists; list < source->lists + source->n_lists; list++) {
        const char *text = tt_arena_format(&source->arena, "%s/text", list->path);
        if (!text) return TT_NO_MEMORY();
        if (tt_file_exists(text) && !tt_is_folder(text)) list->path = text;
    }
    return tt_classes_open_tokens(source, request->streams[0]);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source, request->leader};
    tutti_status status = TUTTI_OK;
    for (; x.file < source->n_lists && status == TUTTI_OK; x.file++)
        status = index_list(&x, source->lists[x.file], request->tolerance);
    tt_frames_free(&x.tokens);
    tt_text_free(&x.other_key);
    return status;
}

const tt_format tt_transcript_format = {.state_size = sizeof(tt_classes),
                                        .holds_labels = true,
                                        .timing = TT_UNTIMED,
                                        .open = open_source,
                                        .index = index_source,
                                        .read = tt_runs_read,
                                        .close = tt_classes_close};

typedef struct walk {
    const tt_visitor *visitor;
    TT_ARRAY(const char *) words;
} walk;

static tutti_status visit_words(walk *w, const char *key, char *text) {
    w->words.count = 0;
    for (const char *word; text && (word = tt_next_word(&text));)
        TT_TRY(TT_PUSH(&w->words, word));
    tt_record record = {key, .n_frames = w->words.count, .names = w->words.items};
    return w->visitor->visit(&record, w->visitor->user);
}

static tutti_status visit_line(tt_line *line, void *user) {
    narrow_blanks(line->text);
    const char *key = tt_next_word(&line->text);
    return key ? visit_words(user, key, line->text) : TUTTI_OK;
}

static tutti_status visit_clip(const tt_clip *clip, void *user) {
    if (clip->text) narrow_blanks(clip->text);
    return visit_words(user, clip->key, clip->text);
}

tutti_status tt_transcript_walk(const char *path, const tt_visitor *visitor) {
    walk w = {visitor};
    tt_clip_walk clips = {{path},
                          .tolerance = &(tt_tolerance){UINT64_MAX},
                          .take = visit_clip,
                          .rests_on = tt_ignore_path,
                          .user = &w,
                          .wants_only_text = true};
    tutti_status status = tt_is_manifest(path) || tt_is_folder(path)
                              ? tt_each_clip(&clips)
                              : tt_each_line((tutti_path){path}, visit_line, &w);
    free(w.words.items);
    return status;
}

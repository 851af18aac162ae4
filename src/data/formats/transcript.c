#include "base/file.h"
#include "base/text.h"
#include "data/audio/clips.h"
#include "data/formats/classes.h"
#include "data/formats/runs.h"
#include "data/formats/text.h"
#include "data/formats/tokens.h"

typedef struct indexer {
    tt_source *source;
    uint32_t file;
    uint64_t runs;
    tt_frames tokens;
    tt_text other_key;
} indexer;

static tutti_status find_tokens(indexer *x, char *text) {
    x->tokens.cells.count = 0;
    for (const char *word; (word = tt_next_word(&text));)
        TT_TRY(tt_classes_append(x->source->state, word, &x->tokens));
    return tt_runs_append_cells(x->source, x->tokens.cells.items, x->tokens.cells.count);
}

static tutti_status add_entry(indexer *x, tt_entry entry, char *text) {
    tutti_status status = find_tokens(x, text);
    entry.file = x->file;
    entry.n_frames = (uint32_t)x->tokens.cells.count;
    entry.is_rejected = status != TUTTI_OK;
    TT_TRY(tt_runs_add_entry(x->source, entry, &x->runs));
    return status;
}

/* Kaldi's keys have no extension, but one that seems to may be the name of an audio file. */
static tutti_status index_line(tt_line *line, void *user) {
    indexer *x = user;
    const char *key = tt_next_word(&line->text);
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
    return tt_classes_read_tokens(source->state, request->streams[0], source->fields);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source};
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

#include "base/text.h"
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

/* Kaldi's keys have no extension, but one that seems to may be the name of an audio file. */
static tutti_status index_line(tt_line *line, void *user) {
    indexer *x = user;
    const char *key = tt_next_word(&line->text);
    tt_text_clear(&x->other_key);
    size_t length = tt_key_length(key);
    tt_text_append(&x->other_key, key, key[length] ? length : tt_other_key_length(key));
    TT_TRY(tt_text_status(&x->other_key));
    tutti_status status = find_tokens(x, line->text);
    tt_entry entry = {key,
                      line->number,
                      .file = x->file,
                      .n_frames = (uint32_t)x->tokens.cells.count,
                      .other_key = tt_text_string(&x->other_key),
                      .is_rejected = status != TUTTI_OK};
    TT_TRY(tt_runs_add_entry(x->source, entry, &x->runs));
    return status;
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    return tt_classes_read_tokens(source->state, request->streams[0], source->fields);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source};
    tutti_status status = TUTTI_OK;
    for (; x.file < source->n_lists && status == TUTTI_OK; x.file++)
        status = tt_each_entry_line(source->lists[x.file], request->tolerance, index_line, &x);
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

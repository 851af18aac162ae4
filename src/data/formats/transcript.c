/* The index keeps only where each line starts. Its tokens are looked up again with its chunk. */
#include "base/text.h"
#include "data/formats/classes.h"
#include "data/formats/text.h"
#include "data/formats/tokens.h"

typedef struct indexer {
    tt_source *source;
    uint32_t file;
    tt_frames tokens;
    tt_text other_key;
} indexer;

static tutti_status append_tokens(const tt_classes *classes, char *text, tt_frames *tokens) {
    for (const char *word; (word = tt_next_word(&text));)
        TT_TRY(tt_classes_append(classes, word, tokens));
    return TUTTI_OK;
}

/* Kaldi's keys have no extension, but one that seems to may be the name of an audio file. */
static tutti_status index_line(tt_line *line, void *user) {
    indexer *x = user;
    const char *key = tt_next_word(&line->text);
    x->tokens.cells.count = 0;
    TT_TRY(append_tokens(x->source->state, line->text, &x->tokens));
    tt_text_clear(&x->other_key);
    size_t length = tt_key_length(key);
    tt_text_append(&x->other_key, key, key[length] ? length : tt_other_key_length(key));
    TT_TRY(tt_text_status(&x->other_key));
    return tt_source_add(x->source, (tt_entry){key, line->number, line->offset, x->file,
                                               (uint32_t)x->tokens.cells.count,
                                               tt_text_string(&x->other_key)});
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    TT_TRY(tt_classes_read_tokens(source->state, request->streams[0], source->fields));
    indexer x = {source};
    tutti_status status = TUTTI_OK;
    for (; x.file < source->n_lists && status == TUTTI_OK; x.file++)
        status = tt_each_line(source->lists[x.file], index_line, &x);
    tt_frames_free(&x.tokens);
    tt_text_free(&x.other_key);
    return status;
}

static tutti_status read_entry(tt_source *source, const tt_entry *entry, tt_rereader *text,
                               tt_frames *tokens) {
    size_t end = tokens->cells.count + entry->n_frames;
    tt_next_word(&text->line.text);
    tutti_status status = append_tokens(source->state, text->line.text, tokens);
    return tt_check_reread(source, entry, status, tokens->cells.count == end);
}

const tt_format tt_transcript_format = {.state_size = sizeof(tt_classes),
                                        .holds_labels = true,
                                        .timing = TT_UNTIMED,
                                        .open = open_source,
                                        .read = tt_reread_entries,
                                        .read_entry = read_entry,
                                        .close = tt_classes_close,
                                        .further_file = tt_classes_file};

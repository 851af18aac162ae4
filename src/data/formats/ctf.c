/* Indexing parses every line, so that a fault shows before training and the count of samples is
 * exact. The index keeps only where each sequence starts, and how long its streams are. */
#include "data/formats/ctf.h"

#include "data/formats/ctf_parser.h"
#include "data/hash.h"

typedef struct indexer {
    tt_source *source;
    const tt_source_request *request;
    tt_frames *scratch;
    tt_ctf_sequences sequences;
    tt_ctf_parser parser;
} indexer;

/* Lines that alternate between streams are likelier a fault than a way to write them. */
static tutti_status check_line_count(const indexer *x, tt_entry *entry) {
    const tt_ctf_stream *streams = x->parser.streams;
    for (size_t i = 0; i < x->source->n_fields; i++)
        if (streams[i].length == entry->n_frames || x->request->streams[i]->is_counted)
            return TUTTI_OK;
    tutti_status status =
        TT_BAD_LINE(x->source->lists[0].path, entry->line,
                    "sequence %s has %" PRIu32 " lines, but no stream is on all of them; put the "
                    "streams side by side, or say which is counted (definesMBSize)",
                    tt_text_string(&x->sequences.key), entry->n_frames);
    entry->n_frames = 0;
    return tt_tolerate(x->request->tolerance, status);
}

static tutti_status end_sequence(const indexer *x) {
    tt_source *source = x->source;
    if (source->entries.count == 0) return TUTTI_OK;
    const tt_ctf_stream *streams = x->parser.streams;
    tt_entry *entry = &source->entries.items[source->entries.count - 1];
    for (size_t i = 0; i < source->n_fields; i++) {
        TT_TRY(TT_PUSH(&source->lengths, streams[i].length));
        if (streams[i].length > 0 || entry->n_frames == 0) continue;
        entry->n_frames = 0;
        TT_TRY(
            tt_reject(x->request->tolerance,
                      TT_BAD_LINE(source->lists[0].path, entry->line,
                                  "expected a field '|%s', but this sequence has none; names are "
                                  "case-sensitive, and an alias gives a stream another",
                                  streams[i].name)));
    }
    if (entry->n_frames == 0) return TUTTI_OK;
    return check_line_count(x, entry);
}

static tutti_status begin_sequence(indexer *x, const tt_line *text, const tt_ctf_line *line) {
    TT_TRY(end_sequence(x));
    TT_TRY(tt_ctf_begin_sequence(&x->sequences, line));
    tt_ctf_reset_lengths(&x->parser);
    bool needs_key = x->request->is_joined || !x->sequences.ignores_ids;
    const char *key = needs_key ? tt_text_string(&x->sequences.key) : NULL;
    return tt_source_add(x->source, (tt_entry){key, text->number, text->offset});
}

static tutti_status count_line(indexer *x, uint64_t line) {
    tt_source *source = x->source;
    for (size_t i = 0; i < source->n_fields; i++) {
        tt_frames *frames = &x->scratch[i];
        tt_ctf_cover_last_frame(&source->fields[i], frames);
        source->digest = tt_hash_bytes(source->digest, frames->cells.items,
                                       frames->cells.count * sizeof(tt_cell));
        source->digest = tt_hash_bytes(source->digest, frames->nonzeros.items,
                                       frames->nonzeros.count * sizeof(tt_nonzero));
        frames->cells.count = frames->nonzeros.count = 0;
    }
    if (++source->entries.items[source->entries.count - 1].n_frames < INT32_MAX) return TUTTI_OK;
    return TT_BAD_LINE(source->lists[0].path, line, "the sequence has %d lines or more", INT32_MAX);
}

static tutti_status index_line(indexer *x, const tt_line *text) {
    tt_source *source = x->source;
    tt_ctf_line line = tt_ctf_split(text->text);
    if (line.is_comment) return TUTTI_OK;
    size_t at_fault = SIZE_MAX;
    tutti_status status = tt_ctf_check_start(&line, ((tt_ctf *)source->state)->allows_words);
    if (status == TUTTI_OK) {
        if (tt_ctf_starts_sequence(&x->sequences, &line)) TT_TRY(begin_sequence(x, text, &line));
        status = tt_ctf_take_samples(&x->parser, &line, x->scratch, &at_fault);
    }
    if (status == TUTTI_OK) return count_line(x, text->number);
    tt_error_at_line(source->lists[0].path, text->number, status);
    /* When a file fails from its start, the setting is likelier at fault than the data. */
    if (at_fault != SIZE_MAX && x->sequences.count == 1)
        tt_error_at(x->request->streams[at_fault]->dim_origin, status);
    return tt_tolerate(x->request->tolerance, status);
}

static tutti_status index_lines(indexer *x, tt_lines *lines) {
    for (;;) {
        tt_line text;
        TT_TRY(tt_next_filled_line(lines, &text));
        x->source->text_bytes = text.offset;
        if (!text.text) return end_sequence(x);
        TT_TRY(index_line(x, &text));
    }
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    tt_ctf *c = source->state;
    c->allows_words = request->is_joined || request->options->skip_sequence_ids;
    c->names = TT_ARENA_NEW(&source->arena, const char *, source->n_fields);
    if (!c->names) return TT_NO_MEMORY();
    for (size_t i = 0; i < source->n_fields; i++) {
        const tutti_stream_options *given = request->streams[i];
        bool is_sparse = given->format == TUTTI_STREAM_CTF_SPARSE;
        source->fields[i] = (tt_field){is_sparse ? TT_FIELD_SPARSE : TT_FIELD_DENSE, given->dim,
                                       .is_one_hot = is_sparse};
        c->names[i] = tt_arena_string(&source->arena, given->alias ? given->alias : given->name);
        if (!c->names[i]) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source, request, TT_ARENA_NEW(&source->arena, tt_frames, source->n_fields),
                 .sequences.ignores_ids = request->options->skip_sequence_ids};
    if (!x.scratch) return TT_NO_MEMORY();
    tt_lines *lines = NULL;
    TT_TRY(tt_error_at(source->lists[0].origin, tt_lines_open(source->lists[0].path, &lines)));
    tutti_status status = tt_ctf_parser_open(&x.parser, source);
    if (status == TUTTI_OK) status = index_lines(&x, lines);
    tt_ctf_parser_close(&x.parser);
    tt_lines_close(lines);
    tt_text_free(&x.sequences.key);
    for (size_t i = 0; i < source->n_fields; i++)
        tt_frames_free(&x.scratch[i]);
    return status;
}

const tt_format tt_ctf_format = {.state_size = sizeof(tt_ctf),
                                 .shares_files = true,
                                 .timing = TT_TIMED_IN_FRAME_MODE,
                                 .open = open_source,
                                 .index = index_source,
                                 .read = tt_ctf_read};

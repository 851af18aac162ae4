/* Opening parses every line, so that a fault shows before training and the count of samples is
 * exact. The index keeps only where each sequence starts, and how long its streams are. */
#include "data/formats/ctf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/formats/ctf_line.h"

typedef struct stream {
    const char *name;           /* in the file */
    size_t n_cells, n_nonzeros; /* in its frames before the current line */
    bool is_on_line;
    uint32_t length; /* in the current sequence, so far */
} stream;

typedef struct ctf {
    stream *streams;
    bool allows_words; /* as sequence ids */
    tt_text copy;
    tt_ctf_sample sample;
} ctf;

static tutti_status append_sample(const char *name, const tt_ctf_sample *sample, bool is_sparse,
                                  tt_frames *frames) {
    for (size_t i = 0; i < sample->count; i++) {
        tt_nonzero item = {(uint32_t)sample->items[i].index, (float)sample->items[i].value};
        if (!isfinite(item.value))
            return TT_FAIL(TUTTI_ERR_DATA, "stream '%s': %g is too large for a 32-bit float", name,
                           sample->items[i].value);
        TT_TRY(is_sparse ? TT_PUSH(&frames->nonzeros, item)
                         : TT_PUSH(&frames->cells, (tt_cell){item.value}));
    }
    if (!is_sparse) return TUTTI_OK;
    if (frames->nonzeros.count > UINT32_MAX)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "stream '%s' has over 2^32 values in a chunk", name);
    return TT_PUSH(&frames->cells, (tt_cell){.index = (uint32_t)frames->nonzeros.count});
}

/* Two streams may read the same field, so each parses a copy. */
static tutti_status take_field(const tt_source *source, const char *name, const char *values,
                               tt_frames *fields, size_t *at_fault) {
    ctf *c = source->state;
    for (size_t i = 0; i < source->n_fields; i++) {
        if (strcmp(c->streams[i].name, name) != 0) continue;
        if (c->streams[i].is_on_line)
            return TT_FAIL(TUTTI_ERR_DATA, "stream '%s' has two samples on one line", name);
        c->streams[i].is_on_line = true;
        tt_text_clear(&c->copy);
        tt_text_append(&c->copy, values, strlen(values));
        TT_TRY(tt_text_status(&c->copy));
        const tt_field *field = &source->fields[i];
        tutti_status status = tt_ctf_parse_sample(name, c->copy.bytes, field, &c->sample);
        if (status != TUTTI_OK) *at_fault = i;
        TT_TRY(status);
        TT_TRY(append_sample(name, &c->sample, field->kind == TT_FIELD_SPARSE, &fields[i]));
    }
    return TUTTI_OK;
}

static tutti_status take_fields(const tt_source *source, tt_ctf_line *line, tt_frames *fields,
                                size_t *at_fault) {
    const ctf *c = source->state;
    char *name = NULL, *values = NULL;
    while (tt_ctf_next_field(line, &name, &values))
        TT_TRY(take_field(source, name, values, fields, at_fault));
    for (size_t i = 0; i < source->n_fields; i++)
        if (c->streams[i].is_on_line) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "expected a field '|%s', but found '|%.60s'; names are case-sensitive, and an "
                   "alias gives a stream another",
                   c->streams[0].name, name ? name : "");
}

/* Appends the line's samples: all of them or, on failure, none. */
static tutti_status take_samples(const tt_source *source, tt_ctf_line *line, tt_frames *fields,
                                 size_t *at_fault) {
    stream *streams = ((ctf *)source->state)->streams;
    for (size_t i = 0; i < source->n_fields; i++) {
        streams[i].n_cells = fields[i].cells.count;
        streams[i].n_nonzeros = fields[i].nonzeros.count;
        streams[i].is_on_line = false;
    }
    tutti_status status = take_fields(source, line, fields, at_fault);
    for (size_t i = 0; i < source->n_fields; i++) {
        streams[i].length += status == TUTTI_OK && streams[i].is_on_line;
        if (status == TUTTI_OK) continue;
        fields[i].cells.count = streams[i].n_cells;
        fields[i].nonzeros.count = streams[i].n_nonzeros;
    }
    return status;
}

static void reset_lengths(const tt_source *source) {
    for (size_t i = 0; i < source->n_fields; i++)
        ((ctf *)source->state)->streams[i].length = 0;
}

/* Widens the description of a sparse field to cover its last frame. */
static void cover_last_frame(tt_field *field, const tt_frames *frames) {
    if (field->kind != TT_FIELD_SPARSE || frames->cells.count == 0) return;
    tt_range range = tt_frame_nonzeros(frames, frames->cells.count - 1);
    size_t count = range.end - range.begin;
    field->most_nonzeros = tt_max(field->most_nonzeros, count);
    field->is_one_hot &= count == 1 && frames->nonzeros.items[range.begin].value == 1;
}

typedef struct indexer {
    tt_source *source;
    const tt_source_request *request;
    tt_frames *scratch;
    tt_ctf_sequences sequences;
} indexer;

/* Lines that alternate between streams are likelier a fault than a way to write them. */
static tutti_status check_line_count(const indexer *x, tt_entry *entry) {
    const stream *streams = ((ctf *)x->source->state)->streams;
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
    const stream *streams = ((ctf *)source->state)->streams;
    tt_entry *entry = &source->entries.items[source->entries.count - 1];
    for (size_t i = 0; i < source->n_fields; i++) {
        if (streams[i].length == 0 && entry->n_frames > 0)
            return TT_BAD_LINE(source->lists[0].path, entry->line,
                               "expected a field '|%s', but this sequence has none; names are "
                               "case-sensitive, and an alias gives a stream another",
                               streams[i].name);
        TT_TRY(TT_PUSH(&source->lengths, streams[i].length));
    }
    return check_line_count(x, entry);
}

static tutti_status begin_sequence(indexer *x, const tt_line *text, const tt_ctf_line *line) {
    TT_TRY(end_sequence(x));
    TT_TRY(tt_ctf_begin_sequence(&x->sequences, line));
    reset_lengths(x->source);
    bool needs_key = x->request->is_joined || !x->sequences.ignores_ids;
    const char *key = needs_key ? tt_text_string(&x->sequences.key) : NULL;
    return tt_source_add(x->source, (tt_entry){key, text->number, text->offset});
}

static tutti_status count_line(indexer *x, uint64_t line) {
    tt_source *source = x->source;
    for (size_t i = 0; i < source->n_fields; i++) {
        cover_last_frame(&source->fields[i], &x->scratch[i]);
        x->scratch[i].cells.count = x->scratch[i].nonzeros.count = 0;
    }
    if (++source->entries.items[source->entries.count - 1].n_frames < INT32_MAX) return TUTTI_OK;
    return TT_BAD_LINE(source->lists[0].path, line, "the sequence has %d lines or more", INT32_MAX);
}

static tutti_status index_line(indexer *x, const tt_line *text) {
    tt_source *source = x->source;
    tt_ctf_line line = tt_ctf_split(text->text);
    if (line.is_comment) return TUTTI_OK;
    size_t at_fault = SIZE_MAX;
    tutti_status status = tt_ctf_check_start(&line, ((ctf *)source->state)->allows_words);
    if (status == TUTTI_OK) {
        if (tt_ctf_starts_sequence(&x->sequences, &line)) TT_TRY(begin_sequence(x, text, &line));
        status = take_samples(source, &line, x->scratch, &at_fault);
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

static tutti_status declare_streams(tt_source *source, const tt_source_request *request) {
    ctf *c = source->state;
    c->allows_words = request->is_joined || request->options->skip_sequence_ids;
    c->streams = TT_ARENA_NEW(&source->arena, stream, source->n_fields);
    if (!c->streams) return TT_NO_MEMORY();
    for (size_t i = 0; i < source->n_fields; i++) {
        const tutti_stream_options *given = request->streams[i];
        bool is_sparse = given->format == TUTTI_STREAM_CTF_SPARSE;
        source->fields[i] = (tt_field){is_sparse ? TT_FIELD_SPARSE : TT_FIELD_DENSE, given->dim,
                                       .is_one_hot = is_sparse};
        c->streams[i].name =
            tt_arena_string(&source->arena, given->alias ? given->alias : given->name);
        if (!c->streams[i].name) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    TT_TRY(declare_streams(source, request));
    indexer x = {source, request, TT_ARENA_NEW(&source->arena, tt_frames, source->n_fields),
                 .sequences.ignores_ids = request->options->skip_sequence_ids};
    if (!x.scratch) return TT_NO_MEMORY();
    tt_lines *lines = NULL;
    TT_TRY(tt_error_at(source->lists[0].origin, tt_lines_open(source->lists[0].path, &lines)));
    tutti_status status = index_lines(&x, lines);
    tt_lines_close(lines);
    tt_text_free(&x.sequences.key);
    for (size_t i = 0; i < source->n_fields; i++)
        tt_frames_free(&x.scratch[i]);
    return status;
}

static bool are_as_indexed(const tt_source *source, const tt_frames *fields) {
    for (size_t i = 0; i < source->n_fields; i++) {
        tt_field field = source->fields[i];
        cover_last_frame(&field, &fields[i]);
        if (field.most_nonzeros > source->fields[i].most_nonzeros ||
            field.is_one_hot != source->fields[i].is_one_hot)
            return false;
    }
    return true;
}

static tutti_status check_lengths(const tt_source *source, const tt_entry *entry) {
    const stream *streams = ((ctf *)source->state)->streams;
    for (size_t i = 0; i < source->n_fields; i++)
        if (streams[i].length !=
            tt_source_length(source, (size_t)(entry - source->entries.items), i))
            return tt_fail_changed(source, entry);
    return TUTTI_OK;
}

/* Malformed lines were counted and reported when the file was indexed. */
static tutti_status read_entry(tt_source *source, const tt_entry *entry, tt_rereader *text,
                               tt_frames *fields) {
    const ctf *c = source->state;
    reset_lengths(source);
    for (uint32_t n_read = 0; text->line.text;) {
        tt_ctf_line line = tt_ctf_split(text->line.text);
        size_t at_fault = 0;
        tutti_status status = tt_ctf_check_start(&line, c->allows_words);
        if (status == TUTTI_OK) status = take_samples(source, &line, fields, &at_fault);
        if (status != TUTTI_OK && status != TUTTI_ERR_DATA) return status;
        if (!are_as_indexed(source, fields)) break;
        if (status == TUTTI_OK && ++n_read == entry->n_frames) return check_lengths(source, entry);
        TT_TRY(tt_next_filled_line(text->lines, &text->line));
        if (entry + 1 < source->entries.items + source->entries.count &&
            text->line.offset >= entry[1].offset)
            break;
    }
    return tt_fail_changed(source, entry);
}

static void close_source(tt_source *source) {
    ctf *c = source->state;
    tt_text_free(&c->copy);
    free(c->sample.items);
}

const tt_format tt_ctf_format = {.state_size = sizeof(ctf),
                                 .shares_files = true,
                                 .timing = TT_TIMED_IN_FRAME_MODE,
                                 .open = open_source,
                                 .read = tt_reread_entries,
                                 .read_entry = read_entry,
                                 .close = close_source};

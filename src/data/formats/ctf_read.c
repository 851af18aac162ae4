/* Parses sequences again when their chunk is loaded, and notices a file that has changed since. */
#include "data/formats/ctf_parser.h"

/* Reading this far is cheaper than a seek, which drops the buffer. */
enum { NEAR_BYTES = 32 * 1024 };

typedef struct rereader {
    tt_ctf_parser parser;
    tt_lines *lines;
    tt_line line; /* the last one read */
} rereader;

static tutti_status fail_changed(const rereader *r, const tt_entry *entry) {
    return TT_BAD_LINE(r->parser.source->lists[0].path, entry->line,
                       "the file has changed since the reader opened it");
}

static tutti_status go_to(rereader *r, const tt_entry *entry) {
    tt_line *line = &r->line;
    if (!line->text || entry->offset <= line->offset || entry->offset > line->offset + NEAR_BYTES)
        TT_TRY(tt_lines_seek(r->lines, entry->offset, entry->line));
    do
        TT_TRY(tt_next_filled_line(r->lines, line));
    while (line->text && line->offset < entry->offset);
    return line->text && line->offset == entry->offset ? TUTTI_OK : fail_changed(r, entry);
}

static bool are_as_indexed(const tt_source *source, const tt_frames *fields) {
    for (size_t i = 0; i < source->n_fields; i++) {
        tt_field field = source->fields[i];
        tt_ctf_cover_last_frame(&field, &fields[i]);
        if (field.most_nonzeros > source->fields[i].most_nonzeros ||
            field.is_one_hot != source->fields[i].is_one_hot)
            return false;
    }
    return true;
}

static tutti_status check_lengths(const rereader *r, const tt_entry *entry) {
    for (size_t i = 0; i < r->parser.source->n_fields; i++)
        if (r->parser.streams[i].length != entry->lengths[i]) return fail_changed(r, entry);
    return TUTTI_OK;
}

/* Malformed lines were counted and reported when the file was indexed. */
static tutti_status read_entry(rereader *r, const tt_entry *entry, uint64_t end,
                               tt_frames *fields) {
    const tt_source *source = r->parser.source;
    TT_TRY(go_to(r, entry));
    tt_ctf_reset_lengths(&r->parser);
    for (uint32_t n_read = 0; r->line.text && r->line.offset < end;) {
        tt_ctf_line line = tt_ctf_split(r->line.text);
        tutti_status status = tt_ctf_check_start(&line, ((tt_ctf *)source->state)->allows_words);
        if (status == TUTTI_OK)
            status = tt_ctf_take_samples(&r->parser, &line, fields, &(size_t){0});
        if (status != TUTTI_OK && status != TUTTI_ERR_DATA) return status;
        if (!are_as_indexed(source, fields)) break;
        if (status == TUTTI_OK && ++n_read == entry->n_frames) return check_lengths(r, entry);
        TT_TRY(tt_next_filled_line(r->lines, &r->line));
    }
    return fail_changed(r, entry);
}

tutti_status tt_ctf_read(const tt_source *source, const tt_entry *entries, size_t n_entries,
                         tt_frames *fields, tt_notifier notifier) {
    (void)notifier;
    rereader r = {0};
    tutti_status status = tt_ctf_parser_open(&r.parser, source);
    if (status == TUTTI_OK) status = tt_lines_open(source->lists[0].path, &r.lines);
    for (size_t i = 0; i < n_entries && status == TUTTI_OK; i++) {
        bool has_later = i + 1 < n_entries && entries[i + 1].offset > entries[i].offset;
        status =
            read_entry(&r, &entries[i], has_later ? entries[i + 1].offset : UINT64_MAX, fields);
    }
    tt_lines_close(r.lines);
    tt_ctf_parser_close(&r.parser);
    return status;
}

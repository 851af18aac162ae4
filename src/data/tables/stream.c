#include "data/tables/stream.h"

#include "data/hash.h"
#include "data/io/location.h"
#include "data/tables/format.h"
#include "data/tables/layout.h"
#include "data/tables/specifier.h"

/* Between two entries lie a key and a header. Reading through that much is cheaper than a seek. */
enum { LARGEST_GAP = 4096 };

tutti_status tt_name_table(tt_source *source) {
    tutti_path *list = source->lists;
    if (source->n_lists > 1)
        return tt_error_at(list->origin, TT_FAIL(TUTTI_ERR_USAGE, "a stream takes one table"));
    tt_specifier table;
    TT_TRY(tt_error_at(list->origin, tt_specifier_parse(list->path, &source->arena, &table)));
    const char *location = tt_table_location(table.location, &source->arena);
    if (!location) return TT_NO_MEMORY();
    list->path = location;
    return TUTTI_OK;
}

tt_table_walk tt_indexing_walk(tt_source *source, const tt_source_request *request, void *user) {
    return (tt_table_walk){request->streams[0]->files[0], request->options->allow_commands, source,
                           request, .user = user};
}

static tutti_status hash_path(const char *path, void *hash) {
    *(uint64_t *)hash = tt_hash_text(*(uint64_t *)hash, path);
    return TUTTI_OK;
}

/* A wildcard in a command may come to match more files, which no stamp would show. */
uint64_t tt_table_fingerprint(uint64_t hash, const tutti_stream_options *stream) {
    const char *const texts[] = {stream->files[0].path, stream->key_list.path,
                                 stream->cmvn.stats.path, stream->cmvn.speakers.path};
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        hash = tt_hash_text(hash, texts[i]);
        if (texts[i] && tt_location_kind_of(texts[i]) == TT_LOCATION_COMMAND &&
            tt_command_each_file(texts[i], hash_path, &hash) != TUTTI_OK)
            break;
    }
    return tt_hash_number(tt_hash_number(hash, stream->cmvn.kind), stream->label_delay);
}

tt_matrix tt_stored_matrix(const tt_source *source, const tt_entry *entry) {
    tt_matrix matrix;
    memcpy(&matrix, source->store.items + entry->offset, sizeof matrix);
    return matrix;
}

tutti_status tt_fail_changed_table(void) {
    return TT_FAIL(TUTTI_ERR_DATA, "the file has changed since the reader opened it");
}

tutti_status tt_reread_object(tt_table_reader *reader, uint64_t offset) {
    reader->scanner.encoding = TT_UTF8;
    if (!tt_scanner_seek(&reader->scanner, offset)) return tt_fail_changed_table();
    return tt_object_read(&reader->object, &reader->scanner);
}

static tt_span span_of(const tt_source *source, const tt_entry *entry) {
    tt_matrix matrix = tt_stored_matrix(source, entry);
    return tt_matrix_span(&matrix);
}

/* Ranges of one matrix may overlap. Entries that are in no file do not end a run. */
static tt_span find_run(const tt_source *source, const tt_entry *first, const tt_entry *end,
                        const tt_entry **after) {
    tt_span run = span_of(source, first);
    for (*after = first + 1; *after < end; ++*after) {
        if ((*after)->file == TT_ABSENT) continue;
        tt_span next = span_of(source, *after);
        if ((*after)->file != first->file || next.begin < run.begin ||
            next.begin > run.end + LARGEST_GAP)
            break;
        run.end = tt_max(run.end, next.end);
    }
    return run;
}

static tutti_status load_run(tt_table_reader *reader, uint32_t *open_file, uint32_t file,
                             tt_span run) {
    tt_scanner *scanner = &reader->scanner;
    if (file != *open_file) {
        tt_scanner_close(scanner);
        *open_file = file;
        TT_TRY(tt_scanner_open(scanner, tt_source_file(reader->source, file)));
    }
    if (tt_scanner_seek(scanner, run.begin) && tt_scanner_look(scanner, run.end - run.begin))
        return TUTTI_OK;
    TT_TRY(tt_scanner_status(scanner));
    return tt_fail_changed_table();
}

static tutti_status at_entry(const tt_source *source, const tt_entry *entry, tutti_status status) {
    if (status == TUTTI_OK || entry->file == TT_ABSENT) return status;
    tt_error_set("'%s' in %s: %s", entry->key, tt_source_file(source, entry->file),
                 tt_error_message());
    return tt_error_at_line(tt_source_list(source, entry), entry->line, status);
}

tutti_status tt_read_table(const tt_source *source, const tt_entry *entries, size_t n_entries,
                           tt_frames *frames, tt_entry_appender *append) {
    tt_table_reader reader = {source, frames};
    const tt_entry *end = entries + n_entries, *loaded_end = entries;
    uint32_t open_file = TT_ABSENT;
    tutti_status status = TUTTI_OK;
    for (const tt_entry *entry = entries; entry < end && status == TUTTI_OK; entry++) {
        if (entry >= loaded_end && entry->file != TT_ABSENT)
            status = load_run(&reader, &open_file, entry->file,
                              find_run(source, entry, end, &loaded_end));
        if (status == TUTTI_OK) status = append(&reader, entry);
        status = at_entry(source, entry, status);
    }
    tt_scanner_close(&reader.scanner);
    tt_object_free(&reader.object);
    return status;
}

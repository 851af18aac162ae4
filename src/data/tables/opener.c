#include "data/tables/opener.h"

#include <string.h>

static tutti_status record(tt_opener *opener, const char *path, uint32_t *file) {
    *file = tt_table_find(&opener->recorded, path);
    if (*file != TT_ABSENT) return TUTTI_OK;
    const char *copy = tt_arena_string(&opener->arena, path);
    if (!copy) return TT_NO_MEMORY();
    TT_TRY(tt_source_add_file(opener->source, path, NULL, file));
    return tt_table_add(&opener->recorded, copy, *file, NULL);
}

static tutti_status record_origin(const char *path, void *opener) {
    return record(opener, path, &(uint32_t){0});
}

tutti_status tt_opener_prepare(tt_opener *opener, const char *location, const char **path,
                               uint32_t *file) {
    *path = location;
    *file = TT_ABSENT;
    if (!opener->source) return TUTTI_OK;
    TT_TRY(tt_location_each_file(location, record_origin, opener));
    if (!opener->spooler.folder && !opener->needs_files && !tt_location_is_plain(location))
        return TUTTI_OK;
    TT_TRY(tt_spool(&opener->spooler, location, &opener->arena, path));
    return record(opener, *path, file);
}

static tutti_status open_location(tt_opener *opener, const char *list, const char *written) {
    const char *location = list ? tt_locate(&opener->arena, list, written) : written, *path = NULL;
    if (!location) return TT_NO_MEMORY();
    TT_TRY(tt_opener_prepare(opener, location, &path, &opener->file));
    if (opener->file != TT_ABSENT || tt_location_is_plain(path))
        return tt_scanner_open(&opener->scanner, path);
    TT_TRY(tt_input_open(path, opener->spooler.allow_commands, &opener->input));
    tt_scanner_borrow(&opener->scanner, tt_input_stream(opener->input));
    if (!list || tt_location_kind_of(path) != TT_LOCATION_COMMAND) return TUTTI_OK;
    /* It writes one entry, which counts only if it then succeeds. */
    tt_scanner_swallow(&opener->scanner);
    tutti_status status = tt_input_close(opener->input, TUTTI_OK);
    opener->input = NULL;
    return status;
}

tutti_status tt_opener_go(tt_opener *opener, const char *list, const char *location,
                          uint64_t offset) {
    tt_scanner *scanner = &opener->scanner;
    scanner->encoding = TT_UTF8;
    bool is_open = strcmp(tt_text_string(&opener->location), location) == 0;
    if (!is_open || !tt_scanner_seek(scanner, offset)) {
        TT_TRY(tt_opener_leave(opener, TUTTI_OK));
        TT_TRY(open_location(opener, list, location));
        tt_text_append(&opener->location, location, strlen(location));
        TT_TRY(tt_text_status(&opener->location));
    }
    if (tt_scanner_seek(scanner, offset) && tt_scanner_look(scanner, 1)) return TUTTI_OK;
    TT_TRY(tt_scanner_status(scanner));
    if (offset == 0 && tt_location_kind_of(location) == TT_LOCATION_STANDARD_INPUT)
        return TT_FAIL(TUTTI_ERR_DATA, "standard input holds no data; it reaches only one worker, "
                                       "so with several name a file or a command");
    if (offset == 0) return TT_FAIL(TUTTI_ERR_DATA, "%s holds no data", location);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s ends before byte %" PRIu64 "; it is cut short, or the script is another's",
                   location, offset);
}

tutti_status tt_opener_leave(tt_opener *opener, tutti_status status) {
    /* Only a command's end says whether what it wrote can be trusted. */
    if (opener->input && status == TUTTI_OK &&
        tt_location_kind_of(tt_text_string(&opener->location)) == TT_LOCATION_COMMAND)
        tt_scanner_seek(&opener->scanner, UINT64_MAX);
    tt_scanner_close(&opener->scanner);
    tt_text_clear(&opener->location);
    status = tt_input_close(opener->input, status);
    opener->input = NULL;
    return status;
}

void tt_opener_free(tt_opener *opener) {
    tt_text_free(&opener->location);
    tt_table_free(&opener->recorded);
    tt_arena_free(&opener->arena);
}

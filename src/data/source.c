#include "data/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "data/audio/format.h"
#include "data/formats/ctf.h"
#include "data/formats/foreign.h"
#include "data/formats/mlf.h"
#include "data/formats/scp.h"
#include "data/formats/tokens.h"
#include "data/io/location.h"
#include "data/tables/format.h"

const tt_format *tt_format_of(tutti_stream_format format) {
    static const tt_format *const formats[] = {
        [TUTTI_STREAM_HTK] = &tt_scp_format,
        [TUTTI_STREAM_MLF] = &tt_mlf_format,
        [TUTTI_STREAM_CTF_DENSE] = &tt_ctf_format,
        [TUTTI_STREAM_CTF_SPARSE] = &tt_ctf_format,
        [TUTTI_STREAM_MLF_TOKENS] = &tt_mlf_token_format,
        [TUTTI_STREAM_TRANSCRIPT] = &tt_transcript_format,
        [TUTTI_STREAM_TABLE] = &tt_table_format,
        [TUTTI_STREAM_TABLE_LABELS] = &tt_table_label_format,
        [TUTTI_STREAM_TABLE_TOKENS] = &tt_table_token_format,
        [TUTTI_STREAM_AUDIO] = &tt_audio_format,
    };
    return (size_t)format < TT_COUNT(formats) ? formats[format] : NULL;
}

static tutti_status copy_lists(tt_source *source, const tutti_stream_options *stream) {
    source->lists = TT_ARENA_NEW(&source->arena, tutti_path, stream->n_files);
    if (!source->lists) return TT_NO_MEMORY();
    source->n_lists = stream->n_files;
    for (size_t i = 0; i < stream->n_files; i++) {
        tutti_path given = stream->files[i], *list = &source->lists[i];
        list->path = tt_arena_string(&source->arena, given.path);
        list->origin = given.origin ? tt_arena_string(&source->arena, given.origin) : NULL;
        if (!list->path || (given.origin && !list->origin)) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status index_keys(tt_source *source) {
    for (uint32_t i = 0; i < source->entries.count; i++) {
        const char *key = source->entries.items[i].key, *other = source->entries.items[i].other_key;
        TT_TRY(tt_table_add(&source->by_key, key, i, NULL));
        if (tt_table_find(&source->by_key, key) == i)
            TT_TRY(tt_table_add(&source->by_base_name, tt_base_name(key), i, NULL));
        if (!other) continue;
        TT_TRY(tt_table_add(&source->by_other_key, other, i, NULL));
        if (tt_table_find(&source->by_other_key, other) == i)
            TT_TRY(tt_table_add(&source->by_base_name, tt_base_name(other), i, NULL));
    }
    return TUTTI_OK;
}

static tutti_status fail_glued(const char *word) {
    return TT_FAIL(TUTTI_ERR_DATA,
                   "a no-break space or another Unicode blank does not end the key in '%s'; put a "
                   "plain space or a tab there",
                   word);
}

tutti_status tt_check_key_ends(const char *key, const char *rest) {
    bool is_alone = !rest[strspn(rest, " \t")];
    return is_alone && tt_find_wide_blank(key, &(size_t){0}) ? fail_glued(key) : TUTTI_OK;
}

size_t tt_source_glued_key(const tt_source *leader, const char *word) {
    const char *blank = tt_find_wide_blank(word, &(size_t){0});
    if (!blank || tt_source_find(leader, word) != TT_ABSENT) return 0;
    char *key = strndup(word, (size_t)(blank - word));
    bool is_key = key && tt_source_find(leader, key) != TT_ABSENT;
    free(key);
    return is_key ? (size_t)(blank - word) : 0;
}

/* Such an utterance would otherwise be skipped as missing, for no visible reason. */
static tutti_status refuse_glued_keys(const tt_source *source, const tt_source_request *request) {
    for (size_t i = 0; request->leader && i < source->entries.count; i++) {
        const tt_entry *entry = &source->entries.items[i];
        if (!entry->key || !tt_source_glued_key(request->leader, entry->key)) continue;
        TT_TRY(
            tt_reject(request->tolerance, tt_error_at_line(tt_source_list(source, entry),
                                                           entry->line, fail_glued(entry->key))));
    }
    return TUTTI_OK;
}

tutti_status tt_source_open(tt_source *source, const tt_source_request *request) {
    const tt_format *format = tt_format_of(request->streams[0]->format);
    *source = (tt_source){
        .format = format, .cache_folder = request->cache_folder, .n_fields = request->n_streams};
    source->state = tt_arena_alloc(&source->arena, 1, format->state_size);
    source->facts = tt_arena_alloc(&source->arena, 1, format->facts_size);
    source->fields = TT_ARENA_NEW(&source->arena, tt_field, source->n_fields);
    if (!source->state || !source->facts || !source->fields) return TT_NO_MEMORY();
    TT_TRY(copy_lists(source, request->streams[0]));
    return format->open ? format->open(source, request) : TUTTI_OK;
}

tutti_status tt_source_index(tt_source *source, const tt_source_request *request) {
    const tutti_path *list = source->lists;
    tutti_status status = source->format->index(source, request);
    TT_TRY(tt_explain_foreign(*list, request->streams[0], status));
    if (source->entries.count == 0)
        return tt_error_at(source->lists[0].origin,
                           TT_FAIL(TUTTI_ERR_DATA, "%s holds no data", source->lists[0].path));
    TT_TRY(refuse_glued_keys(source, request));
    return request->is_joined ? index_keys(source) : TUTTI_OK;
}

void tt_source_end_joining(tt_source *source) {
    tt_table_free(&source->by_key);
    tt_table_free(&source->by_other_key);
    tt_table_free(&source->by_base_name);
    TT_RELEASE_ARRAY(&source->entries);
    TT_RELEASE_ARRAY(&source->lengths);
    tt_arena_free(&source->keys);
}

void tt_source_close(tt_source *source) {
    if (source->state && source->format->close) source->format->close(source);
    tt_source_end_joining(source);
    TT_RELEASE_ARRAY(&source->files.all);
    TT_RELEASE_ARRAY(&source->files.paths);
    TT_RELEASE_ARRAY(&source->details);
    TT_RELEASE_ARRAY(&source->store);
    tt_arena_free(&source->arena);
}

tutti_status tt_source_add(tt_source *source, tt_entry entry) {
    if (source->entries.count == TT_ABSENT)
        return TT_BAD_LINE(tt_source_list(source, &entry), entry.line,
                           "more than %" PRIu32 " utterances or sequences", TT_ABSENT);
    if (entry.key) {
        entry.key = tt_arena_string(&source->keys, entry.key);
        if (!entry.key) return TT_NO_MEMORY();
    }
    bool has_other = entry.other_key && *entry.other_key;
    entry.other_key = has_other ? tt_arena_string(&source->keys, entry.other_key) : NULL;
    if (has_other && !entry.other_key) return TT_NO_MEMORY();
    return TT_PUSH(&source->entries, entry);
}

tutti_status tt_source_add_file(tt_source *source, const char *path, const void *details,
                                uint32_t *index) {
    size_t size = source->format->details_size, start = source->details.count;
    if (index) *index = (uint32_t)source->files.all.count;
    TT_TRY(TT_RESERVE(&source->details, start + size + 1));
    if (details)
        memcpy(source->details.items + start, details, size);
    else
        memset(source->details.items + start, 0, size);
    source->details.count += size;
    return tt_files_add(&source->files, path, source->cache_folder);
}

/* A file may yet appear in either place where it is sought. Whether a command still fails shows
 * only by running it, so that index is not kept. */
tutti_status tt_source_await(tt_source *source, const char *list, const char *location) {
    if (tt_location_kind_of(location) == TT_LOCATION_COMMAND) {
        source->files.settled_at = INFINITY;
        return TUTTI_OK;
    }
    TT_TRY(tt_source_add_file(source, location, NULL, NULL));
    if (*location == '/') return TUTTI_OK;
    const char *beside =
        tt_arena_format(&source->keys, "%.*s%s", (int)(tt_base_name(list) - list), list, location);
    return beside ? tt_source_add_file(source, beside, NULL, NULL) : TT_NO_MEMORY();
}

const char *tt_source_list(const tt_source *source, const tt_entry *entry) {
    return source->lists[source->n_lists > 1 ? entry->file : 0].path;
}

uint32_t tt_source_find(const tt_source *source, const char *key) {
    uint32_t exact = tt_table_find(&source->by_key, key);
    if (exact != TT_ABSENT) return exact;
    const char *base = tt_base_name(key);
    if (tt_table_find_repeat(&source->by_base_name, base) != TT_ABSENT) return TT_ABSENT;
    return tt_table_find(&source->by_base_name, base);
}

const char *tt_source_fault(tt_source *source, bool is_faulty) {
    if (!is_faulty) return NULL;
    const char *copy = tt_arena_string(&source->keys, tt_error_message());
    return copy ? copy : "it is unreadable";
}

tutti_status tt_reject(tt_tolerance *tolerance, tutti_status status) {
    bool is_fault = status == TUTTI_ERR_DATA || status == TUTTI_ERR_UNSUPPORTED;
    if (!is_fault || !tolerance->lists_all) return status;
    tolerance->n_listed++;
    tt_warn(tolerance->notifier, "%s", tt_error_message());
    return TUTTI_OK;
}

tutti_status tt_tolerate(tt_tolerance *tolerance, tutti_status status) {
    if (tolerance->lists_all) return tt_reject(tolerance, status);
    if (status != TUTTI_ERR_DATA || tolerance->allowed == 0) return status;
    if (tolerance->used == tolerance->allowed)
        return TT_FAIL(status,
                       "%s; that is one error more than the %" PRIu64 " allowed (maxErrors)",
                       tt_error_message(), tolerance->allowed);
    if (++tolerance->used <= TT_MOST_NAMED)
        tt_warn(tolerance->notifier, "%s; skipped", tt_error_message());
    return TUTTI_OK;
}

/* In a message that quotes it, such a blank looks like any other. */
static const char *remark_on_blanks(const char *message) {
    bool is_hidden = tt_find_wide_blank(message, &(size_t){0}) && !strstr(message, "no-break");
    return is_hidden ? "; the quoted text holds a no-break space or another Unicode blank" : "";
}

tutti_status tt_error_at_line(const char *path, uint64_t line, tutti_status status) {
    if (status != TUTTI_OK && line)
        tt_error_set("%s:%" PRIu64 ": %s%s", path, line, tt_error_message(),
                     remark_on_blanks(tt_error_message()));
    return status;
}

/* Adding 1 to an exponent of all ones carries into the sign. */
bool tt_cells_are_finite(const tt_cell *cells, size_t n) {
    uint32_t carries = 0;
#pragma omp simd reduction(| : carries)
    for (size_t i = 0; i < n; i++)
        carries |= (cells[i].index & 0x7F800000) + 0x00800000;
    return carries >> 31 == 0;
}

void tt_frames_clear(tt_frames *frames) {
    frames->cells.count = frames->nonzeros.count = frames->take_starts.count = 0;
    if (frames->takes) frames->takes->cells.count = 0;
}

void tt_frames_free(tt_frames *frames) {
    TT_RELEASE_ARRAY(&frames->cells);
    TT_RELEASE_ARRAY(&frames->nonzeros);
    if (frames->takes) free(frames->takes->cells.items);
    free(frames->takes);
    frames->takes = NULL;
    TT_RELEASE_ARRAY(&frames->take_starts);
    TT_RELEASE_ARRAY(&frames->means);
}

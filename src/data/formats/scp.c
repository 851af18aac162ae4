#include "data/formats/scp.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "data/formats/htk.h"
#include "data/formats/text.h"
#include "data/io/location.h"

/* Cuts a final `[first,last]` off the text. */
static tutti_status cut_range(char *text, tt_scp_line *line) {
    char *open = strrchr(tt_base_name(text), '['), *end = text + strlen(text) - 1;
    char *comma = open ? strchr(open, ',') : NULL;
    line->has_range = open && (*end == ']' || (comma && !strchr(open, ']')));
    if (!line->has_range) return TUTTI_OK;
    bool is_whole = comma && *end == ']';
    if (is_whole) *open = *comma = *end = '\0';
    if (!is_whole || !tt_parse_unsigned(tt_trim(open + 1), &line->first) ||
        !tt_parse_unsigned(tt_trim(comma + 1), &line->last))
        return TT_FAIL(TUTTI_ERR_DATA, "the range must be [first,last], two frame numbers from 0");
    if (line->first <= line->last) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "the range [%" PRIu64 ",%" PRIu64 "] ends before it starts",
                   line->first, line->last);
}

static void append_folder_of(tt_text *text, const char *path) {
    const char *slash = strrchr(path, '/');
    tt_text_append(text, slash ? path : ".", slash ? (size_t)(slash - path) : 1);
}

static void expand_path(tt_text *path, const char *written, const char *script,
                        const char *prefix) {
    const char *dots = strstr(written, "...");
    tt_text_clear(path);
    if (prefix) {
        tt_text_format(path, "%s/", prefix);
    } else if (dots) {
        tt_text_append(path, written, (size_t)(dots - written));
        append_folder_of(path, script);
        written = dots + strlen("...");
    }
    tt_text_append(path, written, strlen(written));
}

tutti_status tt_scp_parse(char *text, const char *script, const char *prefix, tt_scp_line *line) {
    if (prefix && !*prefix) prefix = NULL;
    TT_TRY(cut_range(text, line));
    char *equals = strchr(text, '=');
    if (equals) *equals = '\0';
    const char *logical = tt_trim(text), *physical = equals ? tt_trim(equals + 1) : logical;
    if (!*logical || !*physical)
        return TT_FAIL(TUTTI_ERR_DATA, "expected name=path[first,last], name=path or a path");
    expand_path(&line->path, physical, script, prefix);
    TT_TRY(tt_text_status(&line->path));
    if (!equals && !prefix) logical = tt_text_string(&line->path);
    tt_text_clear(&line->key);
    tt_text_append(&line->key, logical, tt_key_length(logical));
    tt_text_clear(&line->other_key);
    tt_text_append(&line->other_key, logical, tt_other_key_length(logical));
    TT_TRY(tt_text_status(&line->other_key));
    return tt_text_status(&line->key);
}

void tt_scp_line_free(tt_scp_line *line) {
    tt_text_free(&line->key);
    tt_text_free(&line->other_key);
    tt_text_free(&line->path);
}

/* A script and the distinct files that it has named so far. */
typedef struct script {
    const char *path, *prefix;
    tt_arena arena;
    TT_ARRAY(tt_htk_file) files;
    tt_table by_path;
    tt_scp_line line;
} script;

static void free_script(script *s) {
    tt_scp_line_free(&s->line);
    tt_table_free(&s->by_path);
    free(s->files.items);
    tt_arena_free(&s->arena);
}

static tutti_status find_file(script *s, uint32_t *index) {
    *index = tt_table_find(&s->by_path, tt_text_string(&s->line.path));
    if (*index != TT_ABSENT) return TUTTI_OK;
    const char *written = tt_arena_string(&s->arena, tt_text_string(&s->line.path));
    const char *path = written ? tt_locate(&s->arena, s->path, written) : NULL;
    if (!path) return TT_NO_MEMORY();
    tt_htk_file file;
    TT_TRY(tt_htk_describe(path, &file));
    *index = (uint32_t)s->files.count;
    TT_TRY(TT_PUSH(&s->files, file));
    return tt_table_add(&s->by_path, written, *index, NULL);
}

/* The entry's key is valid until the next line. */
static tutti_status parse_entry(script *s, tt_line *line, tt_entry *entry) {
    TT_TRY(tt_scp_parse(line->text, s->path, s->prefix, &s->line));
    *entry = (tt_entry){.key = tt_text_string(&s->line.key),
                        .line = line->number,
                        .other_key = tt_text_string(&s->line.other_key)};
    TT_TRY(find_file(s, &entry->file));
    const tt_htk_file *file = &s->files.items[entry->file];
    entry->n_frames = file->n_frames;
    if (!s->line.has_range) return TUTTI_OK;
    if (s->line.last >= file->n_frames)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "utterance '%s' takes frames %" PRIu64 " to %" PRIu64
                       ", but %s has only %" PRIu32 " frames, counted from 0",
                       entry->key, s->line.first, s->line.last, file->path, file->n_frames);
    entry->offset = s->line.first;
    entry->n_frames = (uint32_t)(s->line.last - s->line.first + 1);
    return TUTTI_OK;
}

static bool are_alike(const tt_htk_file *a, const tt_htk_file *b) {
    return a->dim == b->dim && a->period == b->period && a->kind == b->kind;
}

/* One of the majority, so that an odd first file does not put all others in the wrong. */
static const tt_htk_file *typical_file(const script *s) {
    const tt_htk_file *typical = s->files.items;
    for (size_t i = 0, lead = 0; i < s->files.count; i++) {
        if (lead == 0) typical = &s->files.items[i];
        lead = are_alike(&s->files.items[i], typical) ? lead + 1 : lead - 1;
    }
    return typical;
}

static tutti_status check_agreement(const tt_htk_file *file, const tt_htk_file *typical) {
    const char *what[] = {"dimension", "frame period", "HTK kind"};
    uint32_t found[] = {file->dim, file->period, file->kind};
    uint32_t expected[] = {typical->dim, typical->period, typical->kind};
    for (size_t i = 0; i < TT_COUNT(what); i++)
        if (found[i] != expected[i])
            return TT_FAIL(TUTTI_ERR_DATA,
                           "%s has %s %" PRIu32 ", but %s has %" PRIu32
                           "; the files of one stream must agree",
                           file->path, what[i], found[i], typical->path, expected[i]);
    return TUTTI_OK;
}

typedef struct indexer {
    script script;
    tt_source *source;
} indexer;

static tutti_status index_line(tt_line *line, void *user) {
    indexer *x = user;
    tt_entry entry = {0};
    tutti_status status = parse_entry(&x->script, line, &entry);
    if (status != TUTTI_OK)
        entry = (tt_entry){entry.key, entry.line, .other_key = entry.other_key,
                           .fault = tt_source_fault(x->source, true)};
    if (entry.key) TT_TRY(tt_source_add(x->source, entry));
    return status;
}

static tutti_status reject_odd_files(tt_source *source, const script *s, tt_tolerance *tolerance) {
    const tt_htk_file *typical = typical_file(s);
    if (!typical) return TUTTI_OK;
    source->fields[0] = (tt_field){.kind = TT_FIELD_DENSE, .dim = typical->dim};
    source->frame_period = typical->period;
    for (size_t i = 0; i < source->entries.count; i++) {
        tt_entry *entry = &source->entries.items[i];
        if (entry->fault) continue;
        tutti_status status = check_agreement(&s->files.items[entry->file], typical);
        entry->fault = tt_source_fault(source, status != TUTTI_OK);
        TT_TRY(tt_reject(tolerance, tt_error_at_line(s->path, entry->line, status)));
    }
    return TUTTI_OK;
}

static tutti_status record_files(tt_source *source, const script *s) {
    for (size_t i = 0; i < s->files.count; i++) {
        tt_htk_file details = s->files.items[i];
        details.path = NULL;
        TT_TRY(tt_source_add_file(source, s->files.items[i].path, &details, NULL));
    }
    return TUTTI_OK;
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {{source->lists[0].path, request->streams[0]->path_prefix}, source};
    tutti_status status = tt_each_entry_line(source->lists[0], request->tolerance, index_line, &x);
    if (status == TUTTI_OK) status = reject_odd_files(source, &x.script, request->tolerance);
    if (status == TUTTI_OK) status = record_files(source, &x.script);
    free_script(&x.script);
    return status;
}

/* How many of these entries lie end to end in one file, and so can be read at once. */
static size_t count_adjacent(const tt_entry *entries, size_t n_entries, size_t *n_frames) {
    size_t n = 0;
    for (*n_frames = 0; n < n_entries; *n_frames += entries[n++].n_frames)
        if (entries[n].file != entries->file || entries[n].offset != entries->offset + *n_frames)
            break;
    return n;
}

static tutti_status read_source(const tt_source *source, const tt_entry *entries, size_t n_entries,
                                tt_frames *frames, tt_notifier notifier) {
    for (size_t i = 0, n_read = 0, cell = frames->cells.count; i < n_entries; i++) {
        const tt_entry *entry = &entries[i];
        tt_htk_file file = *(const tt_htk_file *)tt_source_details(source, entry->file);
        file.path = tt_source_file(source, entry->file);
        tutti_status status = TUTTI_OK;
        if (i == n_read) {
            size_t n_frames = 0;
            n_read += count_adjacent(entry, n_entries - i, &n_frames);
            status = tt_htk_read(&file, entry->offset, n_frames, frames, notifier);
        }
        if (status == TUTTI_OK)
            status = tt_htk_check_finite(&file, entry->key, entry->offset, entry->n_frames,
                                         frames->cells.items + cell);
        TT_TRY(tt_error_at_line(source->lists[0].path, entry->line, status));
        cell += (size_t)entry->n_frames * file.dim;
    }
    return TUTTI_OK;
}

const tt_format tt_scp_format = {.details_size = sizeof(tt_htk_file),
                                 .has_context = true,
                                 .index = index_source,
                                 .read = read_source};

typedef struct walk {
    script script;
    const tt_visitor *visitor;
} walk;

static tutti_status visit_entry(tt_line *line, void *user) {
    walk *w = user;
    tt_entry entry;
    TT_TRY(parse_entry(&w->script, line, &entry));
    return tt_htk_visit(&w->script.files.items[entry.file], entry.key, entry.offset, entry.n_frames,
                        w->visitor);
}

tutti_status tt_scp_walk(const char *path, const tt_visitor *visitor) {
    walk w = {.script.path = path, .visitor = visitor};
    tutti_status status = tt_each_line((tutti_path){path}, visit_entry, &w);
    free_script(&w.script);
    return status;
}

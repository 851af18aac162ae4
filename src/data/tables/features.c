/* The index keeps each matrix's header, so reading fetches only the values that it needs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "data/cmvn.h"
#include "data/tables/format.h"
#include "data/tables/stream.h"

typedef struct record {
    tt_matrix matrix;
    uint64_t transform;
} record;

typedef struct indexer {
    tt_source *source;
    const tutti_stream_options *stream;
    tt_tolerance *tolerance;
    tt_cmvn cmvn;
    tt_keyed_list chosen;
    tt_entry *by_choice; /* for each line of that; without a key until it is found */
} indexer;

static tutti_status default_file(tt_source *source, const char *folder, const char *name,
                                 tutti_path *file) {
    if (file->path) return TUTTI_OK;
    *file =
        (tutti_path){tt_arena_format(&source->arena, "%s/%s", folder, name), source->lists->origin};
    return file->path ? TUTTI_OK : TT_NO_MEMORY();
}

/* A data directory has its own statistics and speakers. The state's paths serve only indexing. */
static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    tutti_cmvn *cmvn = source->state;
    *cmvn = request->streams[0]->cmvn;
    TT_TRY(tt_name_table(source));
    const char *folder = request->streams[0]->files[0].path;
    source->has_cmvn_stats = cmvn->kind && (cmvn->stats.path || tt_is_folder(folder));
    if (!tt_is_folder(folder)) return TUTTI_OK;
    if (cmvn->kind != TUTTI_CMVN_NONE) {
        if (!cmvn->stats.path) TT_TRY(default_file(source, folder, "utt2spk", &cmvn->speakers));
        return default_file(source, folder, "cmvn.scp", &cmvn->stats);
    }
    tutti_path unused = {0};
    TT_TRY(default_file(source, folder, "cmvn.scp", &unused));
    if (tt_file_exists(unused.path))
        tt_note(request->notifier, "%s is not applied; set cmvn = mean to apply it", unused.path);
    return TUTTI_OK;
}

static bool is_chosen(const char *key, void *user) {
    return tt_keyed_list_find(&((const indexer *)user)->chosen, key);
}

/* 0 for an entry without values. */
static size_t dim_of(const tt_source *source, const tt_entry *entry) {
    return entry->n_frames ? tt_stored_matrix(source, entry).columns : 0;
}

/* One of the majority, so that an odd first entry does not put all others in the wrong. */
static const tt_entry *typical_entry(const tt_source *source) {
    const tt_entry *typical = NULL;
    for (size_t i = 0, lead = 0; i < source->entries.count; i++) {
        const tt_entry *entry = &source->entries.items[i];
        if (!entry->n_frames) continue;
        if (lead == 0) typical = entry;
        lead = dim_of(source, entry) == dim_of(source, typical) ? lead + 1 : lead - 1;
    }
    return typical;
}

static tutti_status settle_dim(const indexer *x) {
    tt_source *source = x->source;
    const tt_entry *typical = typical_entry(source);
    if (!typical)
        return tt_error_at(source->lists->origin,
                           TT_FAIL(TUTTI_ERR_DATA, "%s holds no frames", source->lists->path));
    size_t dim = dim_of(source, typical);
    source->fields[0] = (tt_field){.kind = TT_FIELD_DENSE, .dim = dim};
    for (size_t i = 0; i < source->entries.count; i++) {
        tt_entry *entry = &source->entries.items[i];
        if (!entry->n_frames || dim_of(source, entry) == dim) continue;
        tutti_status status = TT_BAD_LINE(source->lists->path, entry->line,
                                          "'%s': a frame has %zu values, but %zu on line %" PRIu64
                                          "; the entries of one stream must agree",
                                          entry->key, dim_of(source, entry), dim, typical->line);
        entry->fault = tt_source_fault(source, true);
        TT_TRY(tt_reject(x->tolerance, status));
    }
    return TUTTI_OK;
}

/* A vector is one frame, such as an i-vector, unless a frame is one value. */
static tutti_status describe(indexer *x, const tt_item *item, tt_entry *entry) {
    const tt_object *object = item->object;
    if (object->kind != TT_OBJECT_MATRIX && object->kind != TT_OBJECT_VECTOR)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "expected a matrix or a vector, but found %s; read labels "
                       "as a labelTable",
                       object->kind == TT_OBJECT_INTEGERS ? "integers" : "a posterior");
    record r;
    memset(&r, 0, sizeof r); /* its padding goes into the cache too */
    r.matrix = object->matrix;
    if (tt_matrix_size(&r.matrix) == 0) return TUTTI_OK;
    if (object->kind == TT_OBJECT_VECTOR && x->stream->dim == 1) tt_matrix_transpose(&r.matrix);
    TT_TRY(tt_cmvn_find(&x->cmvn, item->key, r.matrix.columns, &r.transform));
    entry->n_frames = r.matrix.rows;
    entry->file = item->file;
    return tt_source_store(x->source, &r, sizeof r, &entry->offset);
}

static tutti_status take_item(tt_item *item, void *user) {
    indexer *x = user;
    tt_entry entry = {item->key, item->line, .file = TT_ABSENT,
                      .fault = tt_source_fault(x->source, !item->object)};
    if (item->object) TT_TRY(describe(x, item, &entry));
    if (!x->by_choice) return tt_source_add(x->source, entry);
    const tt_keyed_line *choice = tt_keyed_list_find(&x->chosen, item->key);
    if (!choice) return TUTTI_OK;
    entry.key = choice->key;
    x->by_choice[choice - x->chosen.lines.items] = entry;
    return TUTTI_OK;
}

static tutti_status check_choice(const indexer *x, const tt_keyed_line *choice,
                                 const tt_entry *entry) {
    const char *list = x->stream->key_list.path, *table = x->source->lists->path;
    uint64_t n_frames = 0;
    if (*choice->rest && !tt_parse_unsigned(choice->rest, &n_frames))
        return TT_BAD_LINE(list, choice->number,
                           "expected a key and its number of frames, as feat-to-len writes them; "
                           "a Kaldi script belongs in the rspecifier (rx)");
    if (!entry->key)
        return TT_BAD_LINE(list, choice->number, "'%s' is not in %s", choice->key, table);
    if (!*choice->rest || entry->fault || n_frames == entry->n_frames) return TUTTI_OK;
    return TT_BAD_LINE(list, choice->number,
                       "'%s' has %" PRIu64 " frames here, but %" PRIu32 " at %s:%" PRIu64,
                       choice->key, n_frames, entry->n_frames, table, entry->line);
}

static tutti_status add_chosen(indexer *x) {
    for (size_t i = 0; i < x->chosen.lines.count; i++) {
        const tt_keyed_line *choice = &x->chosen.lines.items[i];
        tutti_status status = check_choice(x, choice, &x->by_choice[i]);
        TT_TRY(tt_tolerate(x->tolerance, status));
        tt_entry rejected = {choice->key, choice->number, .file = TT_ABSENT,
                             .fault = tt_source_fault(x->source, status != TUTTI_OK)};
        TT_TRY(tt_source_add(x->source, status == TUTTI_OK ? x->by_choice[i] : rejected));
    }
    return TUTTI_OK;
}

static tutti_status fill_index(indexer *x, const tt_source_request *request) {
    TT_TRY(tt_cmvn_index(&x->cmvn, *(tutti_cmvn *)x->source->state, x->source, request));
    tt_table_walk walk = tt_indexing_walk(x->source, request, x);
    walk.needs_files = true;
    walk.take = take_item;
    if (x->stream->key_list.path) {
        TT_TRY(tt_keyed_list_index(&x->chosen, x->stream->key_list, x->source, request));
        x->by_choice = TT_ARENA_NEW(&x->chosen.arena, tt_entry, x->chosen.lines.count + 1);
        if (!x->by_choice) return TT_NO_MEMORY();
        walk.wants = is_chosen;
    }
    TT_TRY(tt_walk_table(&walk));
    TT_TRY(add_chosen(x));
    return settle_dim(x);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source, request->streams[0], request->tolerance};
    tutti_status status = fill_index(&x, request);
    tt_cmvn_free(&x.cmvn);
    tt_keyed_list_free(&x.chosen);
    return status;
}

static tutti_status fetch(tt_table_reader *reader, const tt_matrix *m, const uint8_t **bytes) {
    if (m->coding == TT_CODING_TEXT) {
        TT_TRY(tt_reread_object(reader, m->start));
        size_t last = m->first / sizeof(double) + (size_t)(m->rows - 1) * m->row_step +
                      (size_t)(m->columns - 1) * m->column_step;
        if (last >= reader->object.numbers.count) return tt_fail_changed_table();
    }
    reader->object.matrix = *m;
    return tt_object_fetch(&reader->object, &reader->scanner, bytes);
}

static tutti_status append_entry(tt_table_reader *reader, const tt_entry *entry) {
    if (entry->n_frames == 0) return TUTTI_OK;
    record r;
    memcpy(&r, reader->source->store.items + entry->offset, sizeof r);
    const uint8_t *bytes = NULL;
    TT_TRY(fetch(reader, &r.matrix, &bytes));
    size_t start = reader->frames->cells.count, dim = r.matrix.columns;
    TT_TRY(TT_RESERVE(&reader->frames->cells, start + tt_matrix_size(&r.matrix)));
    float *values = &reader->frames->cells.items[start].value;
    tt_matrix_to_floats(&r.matrix, bytes, values);
    TT_TRY(tt_check_finite_frames(values, r.matrix.rows, dim));
    reader->frames->cells.count += entry->n_frames * dim; /* it may have been shortened */
    const tutti_cmvn *cmvn = reader->source->state;
    return tt_cmvn_apply(cmvn->kind, reader->source, r.transform, values, r.matrix.rows, dim);
}

static tutti_status read_source(const tt_source *source, const tt_entry *entries, size_t n_entries,
                                tt_frames *frames, tt_notifier notifier) {
    (void)notifier;
    return tt_read_table(source, entries, n_entries, frames, append_entry);
}

const tt_format tt_table_format = {.state_size = sizeof(tutti_cmvn),
                                   .has_context = true,
                                   .open = open_source,
                                   .index = index_source,
                                   .read = read_source};

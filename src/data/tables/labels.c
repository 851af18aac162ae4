/* Alignments and hard posteriors go into the cache as runs. Soft posteriors may be larger than the
 * features, so they stay in their files, and make the whole stream sparse. */
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "data/formats/classes.h"
#include "data/formats/runs.h"
#include "data/hash.h"
#include "data/tables/format.h"
#include "data/tables/stream.h"

typedef struct labels {
    tt_classes classes; /* first, for tt_classes_close */
    bool lists_numbers; /* the list's names are the table's numbers, in the order of classes */
    size_t n_classes, delay;
} labels;

typedef struct indexer {
    tt_source *source;
    const tt_source_request *request;
    uint64_t runs;
    tt_frames frames;
} indexer;

static bool are_numbers(const tt_classes *classes) {
    for (size_t i = 0; i < classes->names.count; i++)
        if (!tt_parse_unsigned(classes->names.items[i], &(uint64_t){0})) return false;
    return classes->names.count > 0;
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    const tutti_stream_options *stream = request->streams[0];
    labels *l = source->state;
    TT_TRY(tt_classes_open(source, stream));
    l->lists_numbers = are_numbers(&l->classes);
    l->n_classes = stream->dim;
    l->delay = stream->label_delay;
    return tt_name_table(source);
}

static tutti_status find_class(const labels *l, double number, size_t frame, uint32_t *id) {
    *id = number < 0 ? TT_ABSENT : (uint32_t)number;
    if (l->lists_numbers) {
        char name[16];
        snprintf(name, sizeof name, "%" PRIu32, *id);
        *id = tt_table_find(&l->classes.by_name, name);
    }
    if (*id < l->n_classes) return TUTTI_OK;
    const char *hint =
        number < 0 || l->classes.are_tokens
            ? ""
            : "; Kaldi's aligners write transition ids, so ali-to-pdf is probably needed";
    if (*id == TT_ABSENT && l->lists_numbers)
        return TT_FAIL(TUTTI_ERR_DATA, "frame %zu has the label %.0f, which is not in %s%s", frame,
                       number, l->classes.path, hint);
    return TT_FAIL(TUTTI_ERR_DATA, "frame %zu has the label %.0f, but the classes are 0 to %zu%s",
                   frame, number, l->n_classes - 1, hint);
}

static size_t count_frames(const tt_object *object) {
    return object->kind == TT_OBJECT_POSTERIOR ? object->frame_ends.count : object->numbers.count;
}

static size_t delayed(const labels *l, size_t frame) {
    return frame - tt_min(frame, l->delay);
}

static tutti_status append_hard(const labels *l, const tt_object *object, tt_frames *frames) {
    size_t n = count_frames(object), step = object->kind == TT_OBJECT_POSTERIOR ? 2 : 1;
    TT_TRY(TT_RESERVE(&frames->cells, n));
    for (size_t t = 0; t < n; t++)
        TT_TRY(find_class(l, object->numbers.items[step * delayed(l, t)], delayed(l, t),
                          &frames->cells.items[frames->cells.count++].index));
    return TUTTI_OK;
}

static tutti_status end_frame(tt_frames *frames) {
    if (frames->nonzeros.count > UINT32_MAX) return TT_NO_MEMORY();
    return TT_PUSH(&frames->cells, (tt_cell){.index = (uint32_t)frames->nonzeros.count});
}

static tutti_status append_soft(const labels *l, const tt_object *object, size_t n_frames,
                                tt_frames *frames) {
    const size_t *ends = object->frame_ends.items;
    for (size_t t = 0; t < n_frames; t++) {
        size_t from = delayed(l, t);
        for (size_t i = from ? ends[from - 1] : 0; i < ends[from]; i += 2) {
            tt_nonzero pair = {.value = (float)object->numbers.items[i + 1]};
            TT_TRY(find_class(l, object->numbers.items[i], from, &pair.index));
            if (!isfinite(pair.value))
                return TT_FAIL(TUTTI_ERR_DATA, "frame %zu has a weight that is not finite", from);
            TT_TRY(TT_PUSH(&frames->nonzeros, pair));
        }
        TT_TRY(end_frame(frames));
    }
    return TUTTI_OK;
}

static size_t most_in_a_frame(const tt_frames *frames) {
    size_t most = 0;
    for (size_t t = 0; t < frames->cells.count; t++)
        most = tt_max(most, tt_frame_nonzeros(frames, t).end - tt_frame_nonzeros(frames, t).begin);
    return most;
}

static tutti_status add_soft(indexer *x, const tt_item *item, tt_entry entry) {
    tt_source *source = x->source;
    if (source->format->timing == TT_UNTIMED)
        return TT_FAIL(TUTTI_ERR_DATA, "expected tokens, but found a soft posterior");
    if (item->file == TT_ABSENT)
        return TT_FAIL(TUTTI_ERR_USAGE, "soft posteriors from a command or gzip need a cache "
                                        "folder to be spooled into; set cacheDir");
    TT_TRY(append_soft(source->state, item->object, entry.n_frames, &x->frames));
    source->fields->kind = TT_FIELD_SPARSE;
    source->fields->most_nonzeros =
        tt_max(tt_max(source->fields->most_nonzeros, 1), most_in_a_frame(&x->frames));
    source->digest += tt_hash_bytes(tt_hash_text(0, entry.key), x->frames.nonzeros.items,
                                    x->frames.nonzeros.count * sizeof(tt_nonzero));
    tt_matrix place; /* like text, it is parsed again from its start */
    memset(&place, 0, sizeof place);
    place.coding = TT_CODING_TEXT;
    place.start = item->object->span.begin;
    place.text_end = item->object->span.end;
    entry.file = item->file;
    TT_TRY(tt_source_store(source, &place, sizeof place, &entry.offset));
    x->runs = source->store.count;
    return tt_source_add(source, entry);
}

static tutti_status take_item(tt_item *item, void *user) {
    indexer *x = user;
    tt_entry entry = {item->key, item->line, .file = TT_ABSENT,
                      .fault = tt_source_fault(x->source, !item->object)};
    x->frames.cells.count = x->frames.nonzeros.count = 0;
    if (item->object) {
        TT_TRY(tt_object_to_labels(item->object, item->scanner));
        if (count_frames(item->object) > INT32_MAX)
            return TT_FAIL(TUTTI_ERR_DATA, "the entry has too many frames");
        entry.n_frames = (uint32_t)count_frames(item->object);
        if (tt_object_is_soft(item->object)) return add_soft(x, item, entry);
        TT_TRY(append_hard(x->source->state, item->object, &x->frames));
        TT_TRY(tt_classes_end(x->source->state, &x->frames));
        entry.n_frames = (uint32_t)x->frames.cells.count;
    }
    TT_TRY(tt_runs_append_cells(x->source, x->frames.cells.items, x->frames.cells.count));
    return tt_runs_add_entry(x->source, entry, &x->runs);
}

/* A single array has a row for each sequence, or a label for each, or those of one sequence. */
static bool has_many_sequences(const tt_object *object, void *user) {
    const tt_source *leader = ((const indexer *)user)->request->leader;
    const tt_matrix *m = &object->matrix;
    if (tt_min(m->rows, m->columns) > 1) return true;
    return leader && leader->entries.count > 1 && leader->entries.count == tt_matrix_size(m);
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    indexer x = {source, request};
    tt_table_walk walk = tt_indexing_walk(source, request, &x);
    walk.take = take_item;
    walk.splits = has_many_sequences;
    tutti_status status = tt_walk_table(&walk);
    tt_frames_free(&x.frames);
    return status;
}

static tutti_status append_runs_as_sparse(tt_table_reader *reader, const tt_entry *entry) {
    tt_frames *frames = reader->frames;
    size_t start = frames->cells.count;
    TT_TRY(tt_runs_read(reader->source, entry, 1, frames, (tt_notifier){0}));
    for (size_t t = start; t < frames->cells.count; t++) {
        TT_TRY(TT_PUSH(&frames->nonzeros, (tt_nonzero){frames->cells.items[t].index, 1}));
        frames->cells.items[t].index = (uint32_t)frames->nonzeros.count;
    }
    return TUTTI_OK;
}

static tutti_status append_sparse(tt_table_reader *reader, const tt_entry *entry) {
    if (entry->file == TT_ABSENT) return append_runs_as_sparse(reader, entry);
    const tt_object *object = &reader->object;
    TT_TRY(tt_reread_object(reader, tt_stored_matrix(reader->source, entry).start));
    TT_TRY(tt_object_to_labels(&reader->object, &reader->scanner));
    if (object->frame_ends.count < entry->n_frames) return tt_fail_changed_table();
    for (size_t t = 0, start = 0; t < entry->n_frames; start = object->frame_ends.items[t++])
        if (object->frame_ends.items[t] - start > 2 * reader->source->fields->most_nonzeros &&
            t + ((const labels *)reader->source->state)->delay < entry->n_frames)
            return tt_fail_changed_table();
    return append_soft(reader->source->state, object, entry->n_frames, reader->frames);
}

static tutti_status read_source(const tt_source *source, const tt_entry *entries, size_t n_entries,
                                tt_frames *frames, tt_notifier notifier) {
    if (source->fields->kind == TT_FIELD_CLASS)
        return tt_runs_read(source, entries, n_entries, frames, notifier);
    return tt_read_table(source, entries, n_entries, frames, append_sparse);
}

#define LABEL_FORMAT                                                                               \
    .state_size = sizeof(labels), .holds_labels = true, .open = open_source,                       \
    .index = index_source, .read = read_source, .close = tt_classes_close

const tt_format tt_table_label_format = {LABEL_FORMAT};
const tt_format tt_table_token_format = {LABEL_FORMAT, .timing = TT_UNTIMED};

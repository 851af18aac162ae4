#include "data/formats/mlf.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "data/formats/classes.h"
#include "data/formats/mlf_entry.h"
#include "data/formats/runs.h"

/* A shorter period in an HTK header is a placeholder or a sample rate, not a frame shift. */
enum { SHORTEST_PERIOD = 10000 };

typedef struct indexer {
    tt_source *source;
    const tt_source_request *request;
    uint32_t period;
    bool knows_period;
    uint32_t file;
    uint64_t runs;
    tt_table keys;
} indexer;

/* The classes have no names if there is no state list. */
static tutti_status find_class(const tt_classes *classes, const tt_mlf_entry *entry,
                               const tt_mlf_segment *segment, uint32_t *id) {
    const char *state = tt_mlf_state(entry, segment);
    if (classes->names.count) return tt_classes_find(classes, state, id);
    uint64_t number = segment->id;
    if (number == TT_ABSENT && !(tt_parse_unsigned(state, &number) && number < TT_ABSENT))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "the state '%s' has no class: give a state list (labelMappingFile), or "
                       "write the lines as 'start end name class'",
                       state);
    *id = (uint32_t)number;
    return TUTTI_OK;
}

/* Sets the `id` of each segment to its class. */
static tutti_status find_classes(const indexer *x, tt_mlf_entry *entry) {
    const tutti_stream_options *stream = x->request->streams[0];
    for (size_t i = 0; i < entry->segments.count; i++) {
        tt_mlf_segment *segment = &entry->segments.items[i];
        tutti_status status = find_class(x->source->state, entry, segment, &segment->id);
        TT_TRY(tt_error_at_line(entry->path, segment->line, status));
        if (segment->id >= stream->dim)
            return tt_error_at(stream->dim_origin,
                               TT_BAD_LINE(entry->path, segment->line,
                                           "the state '%s' is class %" PRIu32
                                           " (from 0), but the label dimension is %zu",
                                           tt_mlf_state(entry, segment), segment->id, stream->dim));
    }
    return TUTTI_OK;
}

/* Labels follow the period of the features. Those written for CNTK count 10 ms for a frame of any
 * period, which shows in the first utterance whose length fits one of the two. */
static void learn_period(indexer *x, const tt_mlf_entry *entry) {
    const tt_source *leader = x->request->leader;
    uint32_t match = tt_source_find(leader, tt_mlf_key(entry));
    if (match == TT_ABSENT) match = tt_source_find(leader, tt_text_string(&entry->other_key));
    if (match == TT_ABSENT || entry->segments.count == 0) return;
    double n_frames = leader->entries.items[match].n_frames;
    double end = entry->segments.items[entry->segments.count - 1].end;
    bool fits = round(end / x->period) == n_frames;
    bool fits_usual = round(end / TT_MLF_USUAL_PERIOD) == n_frames;
    x->knows_period = fits != fits_usual;
    if (x->knows_period && fits_usual) x->period = TT_MLF_USUAL_PERIOD;
}

static tutti_status check_new_key(indexer *x) {
    const tt_source *source = x->source;
    uint32_t last = (uint32_t)source->entries.count - 1, earlier = TT_ABSENT;
    const tt_entry *entry = &source->entries.items[last];
    TT_TRY(tt_table_add(&x->keys, entry->key, last, &earlier));
    if (earlier == TT_ABSENT) return TUTTI_OK;
    const tt_entry *first = &source->entries.items[earlier];
    return TT_BAD_LINE(tt_source_list(source, entry), entry->line,
                       "'%s' already has labels, at %s:%" PRIu64, entry->key,
                       tt_source_list(source, first), first->line);
}

static tutti_status store_segments(indexer *x, tt_mlf_entry *parsed, tt_entry *entry) {
    if (!x->knows_period) learn_period(x, parsed);
    tutti_status status = tt_mlf_count_frames(parsed, x->period, &entry->n_frames);
    entry->fault =
        tt_source_fault(x->source, status != TUTTI_OK && x->request->tolerance->lists_all);
    if (status != TUTTI_OK) return tt_tolerate(x->request->tolerance, status);
    for (size_t i = 0; i < parsed->segments.count; i++)
        TT_TRY(tt_runs_append(x->source, parsed->segments.items[i].id,
                              parsed->segments.items[i].n_frames));
    return TUTTI_OK;
}

static tutti_status index_entry(tt_mlf_entry *parsed, void *user) {
    indexer *x = user;
    tt_tolerance *tolerance = x->request->tolerance;
    tt_entry entry = tt_mlf_index_entry(parsed, x->file);
    tutti_status status = find_classes(x, parsed);
    entry.fault = tt_source_fault(x->source, status != TUTTI_OK);
    TT_TRY(entry.fault ? tt_reject(tolerance, status) : store_segments(x, parsed, &entry));
    TT_TRY(tt_runs_add_entry(x->source, entry, &x->runs));
    status = check_new_key(x);
    x->source->entries.count -= status != TUTTI_OK;
    return tt_reject(tolerance, status);
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    const tutti_stream_options *stream = request->streams[0];
    tt_classes *classes = source->state;
    TT_TRY(tt_classes_open(source, stream));
    if (!stream->target_list.path) return TUTTI_OK;
    if (!stream->state_list.path || stream->target_dim == 0)
        return tt_error_at(stream->target_list.origin,
                           TT_FAIL(TUTTI_ERR_USAGE,
                                   "the targets of stream '%s' need a state list and a dimension",
                                   stream->name));
    TT_TRY(tt_classes_read_targets(classes, stream->target_list, stream->target_dim));
    source->fields[0].dim = stream->target_dim;
    source->fields[0].targets = classes->targets;
    return TUTTI_OK;
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    uint32_t period = request->leader ? request->leader->frame_period : 0;
    if (period < SHORTEST_PERIOD) period = TT_MLF_USUAL_PERIOD;
    indexer x = {source, request, period, .knows_period = period == TT_MLF_USUAL_PERIOD};
    tt_mlf_entry parsed = {0};
    tutti_status status = TUTTI_OK;
    for (; x.file < source->n_lists && status == TUTTI_OK; x.file++)
        status = tt_mlf_each_entry(source->lists[x.file], &parsed, index_entry, &x);
    tt_mlf_entry_free(&parsed);
    tt_table_free(&x.keys);
    return status;
}

const tt_format tt_mlf_format = {.state_size = sizeof(tt_classes),
                                 .holds_labels = true,
                                 .open = open_source,
                                 .index = index_source,
                                 .read = tt_runs_read,
                                 .close = tt_classes_close};

static tutti_status append_ids(const tt_mlf_entry *entry, size_t n_frames, tt_frames *frames) {
    TT_TRY(TT_RESERVE(&frames->cells, frames->cells.count + n_frames));
    for (size_t i = 0; i < entry->segments.count; i++)
        for (uint32_t t = 0; t < entry->segments.items[i].n_frames; t++)
            frames->cells.items[frames->cells.count++].index = entry->segments.items[i].id;
    return TUTTI_OK;
}

typedef struct walk {
    const tt_visitor *visitor;
    tt_frames ids;
    TT_ARRAY(const char *) names;
} walk;

static bool gives_ids(const tt_mlf_entry *entry) {
    for (size_t i = 0; i < entry->segments.count; i++)
        if (entry->segments.items[i].id == TT_ABSENT) return false;
    return true;
}

static tutti_status visit_entry(tt_mlf_entry *entry, void *user) {
    walk *w = user;
    uint32_t n_frames = 0;
    TT_TRY(tt_mlf_count_frames(entry, TT_MLF_USUAL_PERIOD, &n_frames));
    tt_record record = {.key = tt_mlf_key(entry), .n_frames = n_frames};
    w->ids.cells.count = w->names.count = 0;
    if (gives_ids(entry)) {
        TT_TRY(append_ids(entry, n_frames, &w->ids));
        record.ids = (const uint32_t *)w->ids.cells.items;
    } else {
        for (size_t i = 0; i < entry->segments.count; i++)
            for (uint32_t t = 0; t < entry->segments.items[i].n_frames; t++)
                TT_TRY(TT_PUSH(&w->names, tt_mlf_state(entry, &entry->segments.items[i])));
        record.names = w->names.items;
    }
    return w->visitor->visit(&record, w->visitor->user);
}

tutti_status tt_mlf_walk(const char *path, const tt_visitor *visitor) {
    walk w = {.visitor = visitor};
    tt_mlf_entry entry = {0};
    tutti_status status = tt_mlf_each_entry((tutti_path){path}, &entry, visit_entry, &w);
    tt_mlf_entry_free(&entry);
    tt_frames_free(&w.ids);
    free(w.names.items);
    return status;
}

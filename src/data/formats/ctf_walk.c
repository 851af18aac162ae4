/* Without a config, a first pass over the file learns its streams and a second visits them. */
#include <stdlib.h>
#include <string.h>

#include "data/formats/ctf.h"
#include "data/formats/ctf_line.h"

/* A record is dense, so one stray index must not make it take gigabytes. */
enum { LARGEST_SPARSE_DIM = 1 << 24 };

typedef struct stream {
    const char *name;
    tt_field field;
    bool has_values;

    /* Of this sequence. */
    size_t n_frames;
    TT_ARRAY(double) rows;
    TT_ARRAY(tt_record_weight) weights; /* instead, if it is sparse */
} stream;

typedef struct walk {
    const tt_visitor *visitor;
    tt_arena arena;
    TT_ARRAY(stream) streams;
    tt_table by_name;
    tt_ctf_sequences sequences;
    tt_ctf_sample sample;
} walk;

static tutti_status find_stream(walk *w, const char *name, stream **found) {
    uint32_t index = tt_table_find(&w->by_name, name);
    if (index == TT_ABSENT) {
        index = (uint32_t)w->streams.count;
        name = tt_arena_string(&w->arena, name);
        if (!name) return TT_NO_MEMORY();
        TT_TRY(TT_PUSH(&w->streams, (stream){name, {TT_FIELD_SPARSE, .dim = 1}}));
        TT_TRY(tt_table_add(&w->by_name, name, index, NULL));
    }
    *found = &w->streams.items[index];
    return TUTTI_OK;
}

/* The first sample with values tells whether a stream is dense, and then its dimension. */
static tutti_status survey_sample(walk *w, stream *s, char *values) {
    if (!s->has_values && *values) {
        s->has_values = true;
        if (!strchr(values, ':')) s->field = (tt_field){.kind = TT_FIELD_DENSE};
        while (s->field.kind == TT_FIELD_DENSE && tt_next_word(&values))
            s->field.dim++;
    }
    if (s->field.kind == TT_FIELD_DENSE) return TUTTI_OK;
    tt_field widest = {TT_FIELD_SPARSE, LARGEST_SPARSE_DIM};
    TT_TRY(tt_ctf_parse_sample(s->name, values, &widest, &w->sample));
    for (size_t i = 0; i < w->sample.count; i++)
        s->field.dim = tt_max(s->field.dim, w->sample.items[i].index + 1);
    return TUTTI_OK;
}

static int by_place(const void *left, const void *right) {
    const tt_record_weight *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static tutti_status take_sample(walk *w, stream *s, char *values) {
    TT_TRY(tt_ctf_parse_sample(s->name, values, &s->field, &w->sample));
    size_t first = s->weights.count;
    for (size_t i = 0; i < w->sample.count; i++) {
        tt_record_weight item = {s->n_frames, w->sample.items[i].index, w->sample.items[i].value};
        TT_TRY(s->field.kind == TT_FIELD_DENSE ? TT_PUSH(&s->rows, item.value)
                                               : TT_PUSH(&s->weights, item));
    }
    if (s->weights.count > first)
        qsort(s->weights.items + first, w->sample.count, sizeof *s->weights.items, by_place);
    s->n_frames++;
    return TUTTI_OK;
}

static tutti_status each_sample(walk *w, tt_ctf_line *line,
                                tutti_status (*take)(walk *, stream *, char *)) {
    TT_TRY(tt_ctf_check_start(line, true));
    for (char *name = NULL, *values = NULL; tt_ctf_next_field(line, &name, &values);) {
        stream *s = NULL;
        TT_TRY(find_stream(w, name, &s));
        TT_TRY(take(w, s, tt_trim(values)));
    }
    return TUTTI_OK;
}

static tutti_status survey_line(tt_line *text, void *user) {
    tt_ctf_line line = tt_ctf_split(text->text);
    return line.is_comment ? TUTTI_OK : each_sample(user, &line, survey_sample);
}

static tutti_status end_sequence(walk *w) {
    for (size_t i = 0; i < w->streams.count; i++) {
        stream *s = &w->streams.items[i];
        tt_record record = {tt_text_string(&w->sequences.key),
                            s->name,
                            s->n_frames,
                            s->field.dim,
                            .doubles = s->rows.items,
                            .is_sparse = s->field.kind == TT_FIELD_SPARSE,
                            .weights = s->weights.items,
                            .n_weights = s->weights.count};
        if (record.n_frames) TT_TRY(w->visitor->visit(&record, w->visitor->user));
        s->n_frames = s->rows.count = s->weights.count = 0;
    }
    return TUTTI_OK;
}

static tutti_status take_line(tt_line *text, void *user) {
    walk *w = user;
    tt_ctf_line line = tt_ctf_split(text->text);
    if (line.is_comment) return TUTTI_OK;
    if (tt_ctf_starts_sequence(&w->sequences, &line)) {
        TT_TRY(end_sequence(w));
        TT_TRY(tt_ctf_begin_sequence(&w->sequences, &line));
    }
    return each_sample(w, &line, take_sample);
}

tutti_status tt_ctf_walk(const char *path, const tt_visitor *visitor) {
    walk w = {.visitor = visitor};
    tutti_status status = tt_each_line((tutti_path){path}, survey_line, &w);
    if (status == TUTTI_OK) status = tt_each_line((tutti_path){path}, take_line, &w);
    if (status == TUTTI_OK) status = end_sequence(&w);
    for (size_t i = 0; i < w.streams.count; i++) {
        free(w.streams.items[i].rows.items);
        free(w.streams.items[i].weights.items);
    }
    free(w.streams.items);
    free(w.sample.items);
    tt_text_free(&w.sequences.key);
    tt_table_free(&w.by_name);
    tt_arena_free(&w.arena);
    return status;
}

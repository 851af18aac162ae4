#include "data/index/survey.h"

#include <stdlib.h>

#include "data/hash.h"

/* Shorter utterances may hold the same values by chance. */
enum { TELLING_FRAMES = 10 };

typedef struct surveyor {
    tt_corpus *corpus;
    tt_survey *survey;
    tt_frames *fields; /* of all members, for the utterance at hand */
    tt_table keys;
    TT_ARRAY(uint32_t) faulty;
} surveyor;

/* Where the leading list names an utterance. */
typedef struct mention {
    const char *list;
    uint64_t line;
} mention;

static mention mention_of(const tt_corpus *corpus, size_t utterance) {
    const tt_listing *place = &corpus->members->places.items[utterance];
    return (mention){tt_source_list(&corpus->members->source, &(tt_entry){.file = place->file}),
                     place->line};
}

static tutti_status check_key(surveyor *s, uint32_t utterance) {
    const char *key = tt_utterance_key(s->corpus, utterance);
    uint32_t earlier = TT_ABSENT;
    if (key) TT_TRY(tt_table_add(&s->keys, key, utterance, &earlier));
    if (earlier == TT_ABSENT) return TUTTI_OK;
    mention here = mention_of(s->corpus, utterance);
    return tt_reject(&s->corpus->tolerance,
                     TT_BAD_LINE(here.list, here.line,
                                 "the key '%s' is repeated; it is also on line %" PRIu64, key,
                                 mention_of(s->corpus, earlier).line));
}

static tutti_status read_members(const surveyor *s, size_t utterance, bool *is_sound) {
    tt_corpus *corpus = s->corpus;
    for (size_t i = 0; i < corpus->n_columns; i++)
        tt_frames_clear(&s->fields[i]);
    *is_sound = true;
    for (const tt_member *m = corpus->members; m < corpus->members + corpus->n_members; m++) {
        tutti_status status =
            tt_member_read(corpus, m, (tt_range){utterance, utterance + 1},
                           s->fields + m->first_field, corpus->tolerance.notifier);
        *is_sound &= status == TUTTI_OK;
        TT_TRY(tt_reject(&corpus->tolerance, status));
    }
    return TUTTI_OK;
}

static void take_stock(const surveyor *s, size_t utterance) {
    const tt_corpus *corpus = s->corpus;
    const tt_frames *leading = s->fields;
    uint64_t hash = tt_hash_bytes(0, leading->cells.items, leading->cells.count * sizeof(tt_cell));
    s->survey->contents[corpus->numbers.items[utterance]] =
        tt_hash_bytes(hash, leading->nonzeros.items, leading->nonzeros.count * sizeof(tt_nonzero));
    for (size_t i = 0; i < corpus->n_columns; i++) {
        const tt_column *column = &corpus->columns[i];
        uint64_t *counts = s->survey->class_counts[i];
        for (size_t t = 0; counts && t < tt_frames_between(column, utterance, utterance + 1); t++)
            counts[tt_frame_class(column->field, &s->fields[column->field_index], t)]++;
    }
}

static tutti_status allocate(surveyor *s) {
    const tt_corpus *corpus = s->corpus;
    tt_survey *survey = s->survey;
    s->fields = TT_ARENA_NEW(&survey->arena, tt_frames, corpus->n_columns);
    survey->class_counts = TT_ARENA_NEW(&survey->arena, uint64_t *, corpus->n_columns);
    survey->contents = TT_ARENA_NEW(&survey->arena, uint64_t, corpus->n_listed);
    if (!s->fields || !survey->class_counts || !survey->contents) return TT_NO_MEMORY();
    for (size_t i = 0; i < corpus->n_columns; i++) {
        if (!corpus->infos[i].holds_classes) continue;
        survey->class_counts[i] = TT_ARENA_NEW(&survey->arena, uint64_t, corpus->infos[i].dim);
        if (!survey->class_counts[i]) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

static tutti_status visit_all(surveyor *s) {
    tt_corpus *corpus = s->corpus;
    TT_TRY(allocate(s));
    for (uint32_t utterance = 0; utterance < corpus->n_utterances; utterance++) {
        bool is_sound = false;
        TT_TRY(check_key(s, utterance));
        TT_TRY(read_members(s, utterance, &is_sound));
        if (is_sound)
            take_stock(s, utterance);
        else
            TT_TRY(TT_PUSH(&s->faulty, utterance));
    }
    if (s->faulty.count == corpus->n_utterances)
        return TT_FAIL(TUTTI_ERR_DATA, "%s: no utterance is sound", mention_of(corpus, 0).list);
    return s->faulty.count ? tt_corpus_remove(corpus, s->faulty.items, s->faulty.count) : TUTTI_OK;
}

tutti_status tt_survey_corpus(tt_corpus *corpus, tt_survey *survey) {
    surveyor s = {corpus, survey};
    tutti_status status = visit_all(&s);
    for (size_t i = 0; s.fields && i < corpus->n_columns; i++)
        tt_frames_free(&s.fields[i]);
    tt_table_free(&s.keys);
    free(s.faulty.items);
    return status;
}

void tt_survey_free(tt_survey *survey) {
    tt_arena_free(&survey->arena);
    *survey = (tt_survey){0};
}

/* Two utterances are the same if they share either text. A mere number, which any other file may
 * use too, counts only together with the values. */
typedef struct identity {
    const char *name, *by_name, *by_values; /* the last may be NULL */
} identity;

static tutti_status identify(const tt_corpus *corpus, const tt_survey *survey, size_t utterance,
                             tt_arena *arena, identity *id) {
    uint64_t contents = survey->contents[corpus->numbers.items[utterance]];
    const char *name = tt_utterance_name(corpus, utterance, arena);
    const char *values = tt_arena_format(arena, "\n%" PRIx64, contents);
    if (!name || !values) return TT_NO_MEMORY();
    bool is_number = name[strspn(name, "0123456789")] == '\0';
    bool values_tell = corpus->members->source.fields->kind == TT_FIELD_DENSE &&
                       corpus->members->places.items[utterance].n_frames >= TELLING_FRAMES;
    *id = (identity){name, is_number ? tt_arena_format(arena, "%s%s", name, values) : name,
                     values_tell ? values : NULL};
    return id->by_name ? TUTTI_OK : TT_NO_MEMORY();
}

typedef struct register_of_utterances {
    const tt_corpus *corpus;
    tt_arena arena;
    tt_table table;
} register_of_utterances;

static tutti_status enter_all(register_of_utterances *known, const tt_survey *survey) {
    for (uint32_t utterance = 0; utterance < known->corpus->n_utterances; utterance++) {
        identity id;
        TT_TRY(identify(known->corpus, survey, utterance, &known->arena, &id));
        TT_TRY(tt_table_add(&known->table, id.by_name, utterance, NULL));
        if (id.by_values) TT_TRY(tt_table_add(&known->table, id.by_values, utterance, NULL));
    }
    return TUTTI_OK;
}

static void warn_if_known(const register_of_utterances *known, identity id, mention here,
                          tt_notifier notifier) {
    uint32_t namesake = tt_table_find(&known->table, id.by_name), twin = namesake;
    if (twin == TT_ABSENT && id.by_values) twin = tt_table_find(&known->table, id.by_values);
    if (twin == TT_ABSENT) return;
    mention there = mention_of(known->corpus, twin);
    tt_warn(notifier,
            "%s:%" PRIu64 ": utterance '%s' is also in the training data%s, at %s:%" PRIu64,
            here.list, here.line, id.name, namesake == TT_ABSENT ? " under another name" : "",
            there.list, there.line);
}

tutti_status tt_survey_overlap(const tt_corpus *training, const tt_survey *of_training,
                               const tt_corpus *held_out, const tt_survey *of_held_out,
                               tt_notifier notifier) {
    register_of_utterances known = {training};
    tutti_status status = enter_all(&known, of_training);
    for (size_t utterance = 0; utterance < held_out->n_utterances && status == TUTTI_OK;
         utterance++) {
        identity id;
        status = identify(held_out, of_held_out, utterance, &known.arena, &id);
        if (status == TUTTI_OK)
            warn_if_known(&known, id, mention_of(held_out, utterance), notifier);
    }
    tt_table_free(&known.table);
    tt_arena_free(&known.arena);
    return status;
}

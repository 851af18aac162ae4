#include "data/index/screen.h"

#include <stdlib.h>

#include "base/text.h"
#include "data/loading/augment.h"

enum { UTTERANCES_AT_ONCE = 256 };

typedef struct screening {
    tt_corpus *corpus;
    const tt_column *column;
    bool holds_classes; /* or else nothing is read */
    tt_screen *check;
    void *user;

    tt_arena arena, names;
    tt_frames *fields; /* of the column's source */
    uint32_t *lengths, *least_lengths;
    TT_ARRAY(int32_t) classes;
    TT_ARRAY(uint32_t) failed; /* ascending */
    tt_failure first_failures[TT_MOST_NAMED];
} screening;

static tutti_status take_classes(screening *s, size_t utterance, size_t first_frame) {
    const tt_column *column = s->column;
    const tt_source *source = &column->member->source;
    size_t length = tt_column_length(column, utterance);
    TT_TRY(TT_RESERVE(&s->classes, length + 1));
    for (size_t t = 0; t < length; t++)
        s->classes.items[t] = tt_frame_class(
            column->field, &s->fields[column->field - source->fields], first_frame + t);
    return TUTTI_OK;
}

static tutti_status check_one(screening *s, size_t utterance, size_t first_frame) {
    const tt_corpus *corpus = s->corpus;
    const tt_member *member = s->column->member;
    for (size_t i = 0; i < corpus->n_columns; i++) {
        s->lengths[i] = tt_column_length(&corpus->columns[i], utterance);
        s->least_lengths[i] = (uint32_t)tt_least_length(corpus, &corpus->columns[i], utterance);
    }
    if (s->holds_classes) TT_TRY(take_classes(s, utterance, first_frame));
    const char *name = tt_utterance_name(corpus, utterance, &s->names);
    if (!name) return TT_NO_MEMORY();
    tutti_status status =
        s->check(&(tt_screened){name, s->lengths, s->classes.items, s->least_lengths}, s->user);
    if (status != TUTTI_ERR_DATA) return status;
    tt_error_at_utterance(member, utterance, status);
    if (corpus->tolerance.lists_all) tt_warn(corpus->tolerance.notifier, "%s", tt_error_message());
    if (s->failed.count < TT_MOST_NAMED)
        tt_failure_capture(&s->first_failures[s->failed.count], status);
    return TT_PUSH(&s->failed, (uint32_t)utterance);
}

static tutti_status check_all(screening *s) {
    tt_member *member = s->column->member;
    tt_source *source = &member->source;
    for (size_t first = 0; first < s->corpus->n_utterances; first += UTTERANCES_AT_ONCE) {
        size_t n = tt_min(UTTERANCES_AT_ONCE, s->corpus->n_utterances - first);
        for (size_t i = 0; i < source->n_fields; i++)
            tt_frames_clear(&s->fields[i]);
        tt_arena_free(&s->names);
        if (s->holds_classes)
            TT_TRY(tt_member_read(s->corpus, member, (tt_range){first, first + n}, s->fields,
                                  s->corpus->tolerance.notifier));
        for (size_t u = first; u < first + n; u++)
            TT_TRY(check_one(s, u, tt_frames_between(s->column, first, u)));
    }
    return TUTTI_OK;
}

static tutti_status refuse(const screening *s) {
    size_t n = s->failed.count;
    tt_text text = {0};
    for (size_t i = 0; i < tt_min(n, TT_MOST_NAMED); i++)
        tt_text_format(&text, "%s%s", i ? "\n  " : "", s->first_failures[i].message);
    if (n > TT_MOST_NAMED) tt_text_format(&text, "\n  and %zu more", n - TT_MOST_NAMED);
    if (n == s->corpus->n_utterances)
        tt_text_format(&text, "\n  no utterance is left");
    else
        tt_text_format(&text, "\n  mend the data, or skip %s with maxErrors = %" PRIu64,
                       n == 1 ? "it" : "them", s->corpus->tolerance.used + n);
    tt_error_set("%s", tt_text_string(&text));
    tt_text_free(&text);
    return TUTTI_ERR_DATA;
}

static tutti_status leave_out(const screening *s) {
    tt_corpus *corpus = s->corpus;
    tt_tolerance *tolerance = &corpus->tolerance;
    size_t n = s->failed.count;
    if (tolerance->lists_all)
        return n < corpus->n_utterances ? tt_corpus_remove(corpus, s->failed.items, n)
                                        : TT_FAIL(TUTTI_ERR_DATA, "%s: no utterance is left",
                                                  corpus->members->source.lists->path);
    if (n > tolerance->allowed - tolerance->used || n == corpus->n_utterances) return refuse(s);
    tolerance->used += n;
    for (size_t i = 0; i < tt_min(n, TT_MOST_NAMED); i++)
        tt_warn(tolerance->notifier, "%s; skipped", s->first_failures[i].message);
    if (n > TT_MOST_NAMED) tt_warn(tolerance->notifier, "skipped %zu such utterances in all", n);
    return tt_corpus_remove(corpus, s->failed.items, n);
}

tutti_status tt_corpus_screen(tt_corpus *corpus, size_t column, tt_screen *check, void *user) {
    screening s = {corpus, &corpus->columns[column], corpus->infos[column].holds_classes, check,
                   user};
    size_t n_fields = s.column->member->source.n_fields;
    s.fields = TT_ARENA_NEW(&s.arena, tt_frames, n_fields);
    s.lengths = TT_ARENA_NEW(&s.arena, uint32_t, corpus->n_columns);
    s.least_lengths = TT_ARENA_NEW(&s.arena, uint32_t, corpus->n_columns);
    tutti_status status = s.fields && s.lengths && s.least_lengths ? check_all(&s) : TT_NO_MEMORY();
    if (status == TUTTI_OK && s.failed.count) status = leave_out(&s);
    for (size_t i = 0; s.fields && i < n_fields; i++)
        tt_frames_free(&s.fields[i]);
    free(s.classes.items);
    free(s.failed.items);
    tt_arena_free(&s.names);
    tt_arena_free(&s.arena);
    return status;
}

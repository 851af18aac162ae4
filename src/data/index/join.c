/* An utterance that another stream lacks, or has in another length though both are timed, is
 * skipped. Losing more than half of them that way is an error. Nothing is padded, and only a small
 * difference from features that tutti computes is trimmed, as Kaldi does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "data/index/corpus.h"

typedef enum verdict { KEPT, UNMATCHED, UNEQUAL, TOO_LONG, EMPTY, N_VERDICTS } verdict;

enum { MOST_TRIMMED = 2 };

typedef struct joiner {
    tt_corpus *corpus;
    const tt_source *leader;
    const tutti_reader_options *options;
    tt_notifier notifier;
    const tt_member *clock; /* the first that is timed; NULL if none is */
    uint32_t *partners;     /* each member's entry for the utterance at hand */
    size_t counts[N_VERDICTS];
    size_t n_by_base_name, n_trimmed, n_off_by_two;
    char first_mismatch[TT_MESSAGE_SIZE];
} joiner;

/* Where several entries have this other key, only lists that run in step can be paired. */
static uint32_t find_other_key(const tt_source *leader, const tt_source *source, uint32_t index,
                               const char *key) {
    if (tt_table_find_repeat(&source->by_other_key, key) == TT_ABSENT)
        return tt_table_find(&source->by_other_key, key);
    if (source->entries.count != leader->entries.count) return TT_ABSENT;
    const char *in_step = source->entries.items[index].other_key;
    return in_step && strcmp(in_step, key) == 0 ? index : TT_ABSENT;
}

/* Tries both readings of each side's name, the likelier first. */
static uint32_t find_by_name(const tt_source *leader, const tt_source *source, uint32_t index) {
    const tt_entry *entry = &leader->entries.items[index];
    const char *other = entry->other_key;
    uint32_t found = tt_table_find(&source->by_key, entry->key);
    if (found == TT_ABSENT && other) found = tt_table_find(&source->by_key, other);
    if (found == TT_ABSENT) found = find_other_key(leader, source, index, entry->key);
    if (found != TT_ABSENT || !other) return found;
    /* sp0.9-a and sp0.9-b share "sp0", but neither takes what belongs to the other. */
    found = find_other_key(leader, source, index, other);
    bool is_free = found != TT_ABSENT &&
                   tt_table_find(&leader->by_key, source->entries.items[found].key) == TT_ABSENT;
    return is_free ? found : TT_ABSENT;
}

/* A base name stands in for a key only if no other key on either side has it. */
static uint32_t find_by_base_name(const tt_source *leader, const tt_source *source,
                                  const char *key) {
    if (tt_table_find_repeat(&leader->by_base_name, tt_base_name(key)) != TT_ABSENT)
        return TT_ABSENT;
    return tt_source_find(source, key);
}

static uint32_t find_partner(const tt_source *leader, const tt_source *source, uint32_t index) {
    const tt_entry *entry = &leader->entries.items[index];
    uint32_t found = find_by_name(leader, source, index);
    if (found == TT_ABSENT) found = find_by_base_name(leader, source, entry->key);
    if (found != TT_ABSENT || !entry->other_key) return found;
    found = find_by_base_name(leader, source, entry->other_key);
    bool is_key = found != TT_ABSENT && strcmp(tt_base_name(source->entries.items[found].key),
                                               tt_base_name(entry->other_key)) == 0;
    return is_key ? found : TT_ABSENT;
}

static tutti_status check_some_match(const tt_source *leader, const tt_source *source) {
    for (uint32_t i = 0; i < leader->entries.count; i++)
        if (find_partner(leader, source, i) != TT_ABSENT) return TUTTI_OK;
    const tt_entry *ours = leader->entries.items, *theirs = source->entries.items;
    return tt_error_at(source->lists[0].origin,
                       TT_FAIL(TUTTI_ERR_DATA,
                               "no key matches: %s:%" PRIu64 " has '%s', but %s:%" PRIu64
                               " has '%s'; keys must be equal without their extensions, or have "
                               "the same unique base name",
                               tt_source_list(leader, ours), ours->line, ours->key,
                               tt_source_list(source, theirs), theirs->line, theirs->key));
}

/* Lists that run in step may repeat a key. Otherwise a repeated key is ambiguous. */
static tutti_status match(joiner *j, const tt_source *source, uint32_t index, uint32_t *partner) {
    *partner = find_partner(j->leader, source, index);
    if (*partner == TT_ABSENT) return TUTTI_OK;
    const tt_entry *entries = source->entries.items, *first = &entries[*partner];
    j->n_by_base_name += find_by_name(j->leader, source, index) == TT_ABSENT;
    uint32_t repeat = tt_table_find_repeat(&source->by_key, first->key);
    if (repeat == TT_ABSENT) return TUTTI_OK;
    *partner = index;
    if (source->entries.count == j->leader->entries.count &&
        strcmp(entries[index].key, first->key) == 0)
        return TUTTI_OK;
    return TT_BAD_LINE(tt_source_list(source, &entries[repeat]), entries[repeat].line,
                       "the key '%s' is also on line %" PRIu64 ", so it is unclear which to use",
                       first->key, first->line);
}

/* Counts and reports an utterance whose reason is this thread's message. */
static verdict skip(joiner *j, const tt_entry *entry, verdict why) {
    tt_error_at_line(tt_source_list(j->leader, entry), entry->line, TUTTI_ERR_DATA);
    if ((why == UNMATCHED || why == UNEQUAL) && !*j->first_mismatch)
        snprintf(j->first_mismatch, sizeof j->first_mismatch, "%s", tt_error_message());
    if (j->corpus->tolerance.lists_all) /* a limit on length is the user's wish, and no fault */
        (why == TOO_LONG ? tt_note : tt_warn)(j->notifier, "%s", tt_error_message());
    else if (j->counts[why] < TT_MOST_NAMED)
        tt_warn(j->notifier, "%s; skipped", tt_error_message());
    return why;
}

static bool is_timed(const joiner *j, const tt_member *member) {
    tt_timing timing = member->source.format->timing;
    return timing == TT_TIMED || (timing == TT_TIMED_IN_FRAME_MODE && j->options->frame_mode);
}

static const tt_entry *partner_in(const joiner *j, const tt_member *member) {
    return &member->source.entries.items[j->partners[member - j->corpus->members]];
}

static bool is_nearly_as_long(const joiner *j, const tt_member *member, int64_t excess) {
    if (!j->clock) return false;
    bool is_computed = member->source.front_end || j->clock->source.front_end;
    return is_computed && llabs(excess) <= MOST_TRIMMED &&
           member->source.format->timing == TT_TIMED && j->clock->source.format->timing == TT_TIMED;
}

static verdict compare(joiner *j, const tt_entry *entry, const tt_member *member,
                       uint32_t partner) {
    const tt_source *source = &member->source;
    if (partner == TT_ABSENT) {
        tt_error_set("utterance '%s' is not in %s%s", entry->key, source->lists[0].path,
                     source->n_lists > 1 ? " or the files after it" : "");
        return skip(j, entry, UNMATCHED);
    }
    const tt_entry *other = &source->entries.items[partner];
    if (other->fault) return EMPTY;
    if (!is_timed(j, member) || member == j->clock)
        return other->n_frames || source->format->timing == TT_UNTIMED ? KEPT : EMPTY;
    uint32_t n_frames = (member->repeats || !j->clock ? entry : partner_in(j, j->clock))->n_frames;
    if (other->n_frames == (member->repeats ? 1 : n_frames)) return KEPT;
    if (!member->repeats && other->n_frames &&
        is_nearly_as_long(j, member, (int64_t)other->n_frames - n_frames))
        return KEPT;
    tt_error_set("utterance '%s' has %" PRIu32 " frames, but %" PRIu32 " at %s:%" PRIu64 "%s",
                 entry->key, n_frames, other->n_frames, tt_source_list(source, other), other->line,
                 member->repeats ? ", where a single one should serve them all" : "");
    return skip(j, entry, UNEQUAL);
}

static verdict judge_length(joiner *j, const tt_entry *entry) {
    if (entry->fault) return EMPTY;
    if (entry->n_frames == 0) {
        if (!j->leader->format->has_context) return EMPTY; /* its malformed lines have been named */
        tt_error_set("utterance '%s' has no frames", entry->key);
        return skip(j, entry, EMPTY);
    }
    uint64_t longest = j->options->max_sequence_size;
    if (!longest || entry->n_frames <= longest) return KEPT;
    tt_error_set("utterance '%s' has %" PRIu32 " frames, more than the limit of %" PRIu64,
                 entry->key, entry->n_frames, longest);
    return skip(j, entry, TOO_LONG);
}

static verdict judge_count(joiner *j, const tt_entry *entry) {
    const tt_column *counted = j->corpus->counted;
    if (!counted) return KEPT;
    const tt_source *source = &counted->member->source;
    if (tt_source_length(source, j->partners[counted->member - j->corpus->members],
                         (size_t)(counted->field - source->fields)) > 0)
        return KEPT;
    tt_error_set("utterance '%s' is empty in the stream whose samples are counted", entry->key);
    return skip(j, entry, EMPTY);
}

/* Cuts the ends off the timed entries of the last utterance, where they differ. */
static void trim_utterance(joiner *j) {
    tt_member *members = j->corpus->members, *end = members + j->corpus->n_members;
    size_t last = j->corpus->numbers.count - 1, least = UINT32_MAX, most = 0;
    for (const tt_member *m = members; m < end; m++) {
        if (!is_timed(j, m) || m->repeats) continue;
        least = tt_min(least, m->places.items[last].n_frames);
        most = tt_max(most, m->places.items[last].n_frames);
    }
    for (tt_member *m = members; m < end; m++)
        if (is_timed(j, m) && !m->repeats) m->places.items[last].n_frames = (uint32_t)least;
    j->n_trimmed += most > least;
    j->n_off_by_two += most == least + 2;
}

static tutti_status keep_utterance(const joiner *j) {
    tt_corpus *corpus = j->corpus;
    for (size_t i = 0; i < corpus->n_members; i++) {
        tt_member *member = &corpus->members[i];
        const tt_entry *entry = partner_in(j, member);
        TT_TRY(TT_PUSH(&member->places,
                       (tt_listing){entry->line, entry->offset, entry->file, entry->n_frames}));
        for (size_t f = 0; member->source.lengths.count && f < member->source.n_fields; f++)
            TT_TRY(TT_PUSH(&member->lengths, tt_source_length(&member->source, j->partners[i], f)));
    }
    return TT_PUSH(&corpus->numbers, j->partners[0]);
}

static tutti_status join_entry(joiner *j, uint32_t index) {
    tt_corpus *corpus = j->corpus;
    const tt_entry *entry = &j->leader->entries.items[index];
    verdict result = judge_length(j, entry);
    j->partners[0] = index;
    for (size_t i = 1; i < corpus->n_members && result == KEPT; i++) {
        const tt_member *member = &corpus->members[i];
        tutti_status status = match(j, &member->source, index, &j->partners[i]);
        TT_TRY(tt_reject(&corpus->tolerance, status));
        result = status == TUTTI_OK ? compare(j, entry, member, j->partners[i]) : EMPTY;
    }
    if (result == KEPT) result = judge_count(j, entry);
    j->counts[result]++;
    if (result != KEPT) return TUTTI_OK;
    TT_TRY(keep_utterance(j));
    trim_utterance(j);
    return TUTTI_OK;
}

static tutti_status keep_names(tt_corpus *corpus, const tt_source *leader) {
    corpus->n_listed = leader->entries.count;
    for (size_t i = 0; i < leader->entries.count && leader->entries.items[0].key; i++) {
        const char *key = leader->entries.items[i].key;
        uint64_t start = 0;
        TT_TRY(tt_pool_add(&corpus->names, key, strlen(key) + 1, &start));
        TT_TRY(TT_PUSH(&corpus->name_starts, start));
    }
    return TUTTI_OK;
}

static void describe_skipped(const joiner *j, tt_text *text) {
    static const char *const reasons[] = {[UNMATCHED] = "missing from another stream",
                                          [UNEQUAL] = "of unequal lengths",
                                          [TOO_LONG] = "too long",
                                          [EMPTY] = "empty or malformed"};
    size_t n = j->leader->entries.count;
    tt_text_format(text, "%s: skipped %zu of %zu utterances", j->leader->lists[0].path,
                   n - j->counts[KEPT], n);
    const char *separator = ":";
    for (size_t why = UNMATCHED; why < N_VERDICTS; why++) {
        if (!j->counts[why]) continue;
        tt_text_format(text, "%s %zu %s", separator, j->counts[why], reasons[why]);
        separator = ",";
    }
}

/* Snipping costs two frames, or one or three where the last frame is cut short. */
static void report_trimming(const joiner *j) {
    bool is_systematic = j->n_trimmed == j->counts[KEPT] && 2 * j->n_off_by_two > j->n_trimmed;
    (is_systematic ? tt_warn : tt_note)(
        j->notifier,
        "%s: trimmed %zu of %zu utterances, whose labels and features differ by 1 or 2 frames%s",
        j->leader->lists[0].path, j->n_trimmed, j->counts[KEPT],
        is_systematic ? "; all are off, so the labels were likely made with other edge snipping: "
                        "change snip-edges in the front end"
                      : "");
}

static tutti_status report(const joiner *j) {
    size_t n = j->leader->entries.count;
    if (j->n_trimmed) report_trimming(j);
    if (j->n_by_base_name)
        tt_note(j->notifier, "%s: %zu keys were matched by their base names",
                j->leader->lists[0].path, j->n_by_base_name);
    if (j->counts[KEPT] == n) return TUTTI_OK;
    tt_text text = {0};
    describe_skipped(j, &text);
    tutti_status status = TUTTI_OK;
    if (j->corpus->tolerance.lists_all && j->counts[KEPT] > 0)
        tt_note(j->notifier, "%s", tt_text_string(&text));
    else if (j->counts[UNMATCHED] + j->counts[UNEQUAL] > n / 2)
        status = TT_FAIL(TUTTI_ERR_DATA, "%s; that is more than half. The first is %s",
                         tt_text_string(&text), j->first_mismatch);
    else if (j->counts[KEPT] == 0)
        status = TT_FAIL(TUTTI_ERR_DATA, "%s; nothing is left", tt_text_string(&text));
    else
        tt_warn(j->notifier, "%s", tt_text_string(&text));
    tt_text_free(&text);
    return status;
}

tutti_status tt_corpus_join(tt_corpus *corpus, const tutti_reader_options *options) {
    joiner j = {corpus, &corpus->members[0].source, options, corpus->tolerance.notifier};
    j.partners = TT_ARENA_NEW(&corpus->arena, uint32_t, corpus->n_members);
    if (!j.partners) return TT_NO_MEMORY();
    for (size_t i = 0; i < corpus->n_members; i++) {
        if (!j.clock && !corpus->members[i].repeats && is_timed(&j, &corpus->members[i]))
            j.clock = &corpus->members[i];
        if (i > 0) TT_TRY(check_some_match(j.leader, &corpus->members[i].source));
    }
    for (uint32_t i = 0; i < j.leader->entries.count; i++)
        TT_TRY(join_entry(&j, i));
    TT_TRY(report(&j));
    return keep_names(corpus, j.leader);
}

/* Naming, reading and removing the utterances of an index. */
#include <stdlib.h>

#include "data/hash.h"
#include "data/index/corpus.h"

const char *tt_utterance_name(const tt_corpus *corpus, size_t utterance, tt_arena *arena) {
    const char *key = tt_utterance_key(corpus, utterance);
    return key ? key : tt_arena_format(arena, "%" PRIu32, corpus->numbers.items[utterance]);
}

tutti_status tt_error_at_utterance(const tt_member *member, size_t utterance, tutti_status status) {
    const tt_listing *place = &member->places.items[utterance];
    return tt_error_at_line(tt_source_list(&member->source, &(tt_entry){.file = place->file}),
                            place->line, status);
}

static tt_entry entry_of(const tt_corpus *corpus, const tt_member *member, size_t utterance) {
    const tt_listing *place = &member->places.items[utterance];
    tt_entry entry = {tt_utterance_key(corpus, utterance), place->line, place->offset, place->file,
                      place->n_frames};
    if (member->lengths.count)
        entry.lengths = member->lengths.items + utterance * member->source.n_fields;
    return entry;
}

tutti_status tt_member_read(const tt_corpus *corpus, const tt_member *member, tt_range utterances,
                            tt_frames *fields, tt_notifier notifier) {
    enum { MOST_AT_ONCE = 4096 };
    tt_entry *entries =
        calloc(tt_min(utterances.end - utterances.begin, MOST_AT_ONCE) + 1, sizeof *entries);
    tutti_status status = entries ? TUTTI_OK : TT_NO_MEMORY();
    for (size_t first = utterances.begin; first < utterances.end && status == TUTTI_OK;
         first += MOST_AT_ONCE) {
        size_t n = tt_min(utterances.end - first, MOST_AT_ONCE);
        for (size_t i = 0; i < n; i++)
            entries[i] = entry_of(corpus, member, first + i);
        status = member->source.format->read(&member->source, entries, n, fields, notifier);
    }
    free(entries);
    return status;
}

/* For a table with a row for each utterance, or with none at all. */
static void close_gaps(void *table, size_t *count, size_t row_items, size_t item_size,
                       const uint32_t *gaps, size_t n_gaps) {
    size_t n_rows = *count / row_items, row_size = row_items * item_size;
    if (n_rows == 0) return;
    for (size_t i = 0; i < n_gaps; i++) {
        size_t first = gaps[i] + 1, end = i + 1 < n_gaps ? gaps[i + 1] : n_rows;
        memmove((char *)table + (first - i - 1) * row_size, (char *)table + first * row_size,
                (end - first) * row_size);
    }
    *count -= n_gaps * row_items;
}

tutti_status tt_corpus_remove(tt_corpus *corpus, const uint32_t *utterances, size_t n) {
    close_gaps(corpus->numbers.items, &corpus->numbers.count, 1, sizeof(uint32_t), utterances, n);
    for (tt_member *m = corpus->members; m < corpus->members + corpus->n_members; m++) {
        close_gaps(m->places.items, &m->places.count, 1, sizeof(tt_listing), utterances, n);
        close_gaps(m->lengths.items, &m->lengths.count, m->source.n_fields, sizeof(uint32_t),
                   utterances, n);
    }
    corpus->digest = tt_hash_bytes(corpus->digest, utterances, n * sizeof *utterances);
    return tt_corpus_measure(corpus);
}

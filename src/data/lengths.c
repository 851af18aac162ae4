/* How long each utterance is: in the samples that are counted, and in each stream. */
#include "data/corpus.h"

static uint32_t stored_length(const tt_column *column, size_t utterance) {
    const tt_source *source = &column->member->source;
    return tt_source_length(source, column->member->entries[utterance],
                            (size_t)(column->field - source->fields));
}

uint32_t tt_corpus_count(const tt_corpus *corpus, size_t utterance) {
    return corpus->counted ? stored_length(corpus->counted, utterance)
                           : tt_member_entry(corpus->members, utterance)->n_frames;
}

/* The first utterance in which a column has other rows than are counted, or n_utterances. */
static size_t find_difference(const tt_corpus *corpus, const tt_column *column) {
    size_t u = column->member->repeats ? corpus->n_utterances : 0;
    while (u < corpus->n_utterances && stored_length(column, u) == tt_utterance_length(corpus, u))
        u++;
    return u;
}

static tutti_status measure_column(tt_corpus *corpus, tt_column *column, tt_column_info *info) {
    info->has_own_length = find_difference(corpus, column) < corpus->n_utterances;
    column->starts = corpus->starts;
    if (!info->has_own_length) return TUTTI_OK;
    uint64_t *starts = TT_ARENA_NEW(&corpus->arena, uint64_t, corpus->n_utterances + 1);
    if (!starts) return TT_NO_MEMORY();
    for (size_t u = 0; u < corpus->n_utterances; u++)
        starts[u + 1] = starts[u] + stored_length(column, u);
    column->starts = starts;
    return TUTTI_OK;
}

tutti_status tt_corpus_measure(tt_corpus *corpus) {
    for (size_t u = 0; u < corpus->n_utterances; u++)
        corpus->starts[u + 1] = corpus->starts[u] + tt_corpus_count(corpus, u);
    corpus->n_samples = corpus->starts[corpus->n_utterances];
    for (size_t i = 0; i < corpus->n_columns; i++)
        TT_TRY(measure_column(corpus, &corpus->columns[i], &corpus->infos[i]));
    return TUTTI_OK;
}

tutti_status tt_corpus_check_equal_lengths(const tt_corpus *corpus, const char *remedy) {
    for (size_t i = 0; i < corpus->n_columns; i++) {
        if (!corpus->infos[i].has_own_length) continue;
        const tt_column *column = &corpus->columns[i];
        size_t u = find_difference(corpus, column);
        const tt_entry *entry = tt_member_entry(column->member, u);
        return TT_BAD_LINE(tt_source_list(&column->member->source, entry), entry->line,
                           "stream '%s' has length %" PRIu32 " in a sequence of length %" PRIu32
                           "; %s",
                           corpus->infos[i].name, stored_length(column, u),
                           tt_utterance_length(corpus, u), remedy);
    }
    return TUTTI_OK;
}

/* How long each utterance is: in the samples that are counted, and in each stream. */
#include <stdlib.h>

#include "data/index/corpus.h"

static uint32_t stored_length(const tt_column *column, size_t utterance) {
    const tt_member *member = column->member;
    if (member->lengths.count == 0) return member->places.items[utterance].n_frames;
    size_t field = (size_t)(column->field - member->source.fields);
    return member->lengths.items[utterance * member->source.n_fields + field];
}

static uint32_t counted_length(const tt_corpus *corpus, size_t utterance) {
    return corpus->counted ? stored_length(corpus->counted, utterance)
                           : corpus->members->places.items[utterance].n_frames;
}

/* The first utterance in which a column has other rows than are counted, or n_utterances. */
static size_t find_difference(const tt_corpus *corpus, const tt_column *column) {
    size_t n = corpus->numbers.count, u = column->member->repeats ? n : 0;
    while (u < n && stored_length(column, u) == counted_length(corpus, u))
        u++;
    return u;
}

static tutti_status measure_column(const tt_corpus *corpus, tt_column *column) {
    size_t n = corpus->numbers.count;
    TT_RELEASE_ARRAY(&column->own_starts);
    if (find_difference(corpus, column) == n) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&column->own_starts, n + 1));
    for (uint64_t u = 0, start = 0; u <= n; start += u < n ? stored_length(column, u) : 0, u++)
        TT_TRY(TT_PUSH(&column->own_starts, start));
    return TUTTI_OK;
}

tutti_status tt_corpus_measure(tt_corpus *corpus) {
    size_t n = corpus->numbers.count;
    TT_RELEASE_ARRAY(&corpus->sample_starts);
    TT_TRY(TT_RESERVE(&corpus->sample_starts, n + 1));
    for (uint64_t u = 0, start = 0; u <= n; start += u < n ? counted_length(corpus, u) : 0, u++)
        TT_TRY(TT_PUSH(&corpus->sample_starts, start));
    for (size_t i = 0; i < corpus->n_columns; i++)
        TT_TRY(measure_column(corpus, &corpus->columns[i]));
    tt_corpus_adopt_starts(corpus);
    return TUTTI_OK;
}

void tt_corpus_adopt_starts(tt_corpus *corpus) {
    corpus->n_utterances = corpus->numbers.count;
    corpus->starts = corpus->sample_starts.items;
    corpus->n_samples = corpus->starts[corpus->n_utterances];
    for (size_t i = 0; i < corpus->n_columns; i++) {
        tt_column *column = &corpus->columns[i];
        corpus->infos[i].has_own_length = column->own_starts.count > 0;
        column->starts = column->own_starts.count ? column->own_starts.items : corpus->starts;
    }
}

tutti_status tt_corpus_check_equal_lengths(const tt_corpus *corpus, const char *remedy) {
    for (size_t i = 0; i < corpus->n_columns; i++) {
        if (!corpus->infos[i].has_own_length) continue;
        const tt_column *column = &corpus->columns[i];
        size_t u = find_difference(corpus, column);
        tt_error_set("stream '%s' has length %" PRIu32 " in a sequence of length %" PRIu32 "; %s",
                     corpus->infos[i].name, stored_length(column, u),
                     tt_utterance_length(corpus, u), remedy);
        return tt_error_at_utterance(column->member, u, TUTTI_ERR_DATA);
    }
    return TUTTI_OK;
}

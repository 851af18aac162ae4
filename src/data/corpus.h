/* The index of a corpus: its sources, joined by key into one list of utterances. A sample's id is
 * its place among the frames of those utterances, in file order. */
#ifndef TUTTI_DATA_CORPUS_H
#define TUTTI_DATA_CORPUS_H

#include "data/batch.h"
#include "data/source.h"

typedef struct tt_member {
    tt_source source;
    size_t first_field; /* its fields' place among those of all members */
    bool repeats;       /* an entry is one frame, which serves the whole utterance */
    uint32_t *entries;  /* for each utterance */
} tt_member;

/* How a stream's rows are made from a field's frames. */
typedef struct tt_column {
    const tt_field *field;
    size_t field_index; /* among those of all members */
    size_t left, right; /* frames of context */
    bool repeats;
} tt_column;

typedef struct tt_corpus {
    tt_arena arena;
    tt_member *members; /* the first decides which utterances exist */
    size_t n_members;

    tt_column *columns;
    tt_column_info *infos;
    size_t n_columns; /* and as many fields */

    uint64_t *starts; /* each utterance's first sample, then the count of samples */
    size_t n_utterances;
    uint64_t n_samples;
} tt_corpus;

/* Close the corpus whatever this returns. */
TT_MUST_USE tutti_status tt_corpus_open(tt_corpus *corpus, const tutti_reader_options *options,
                                        tt_notifier notifier);
void tt_corpus_close(tt_corpus *corpus);

/* Lists the utterances that every member has, in equal lengths, and reports the rest. */
TT_MUST_USE tutti_status tt_corpus_join(tt_corpus *corpus, uint64_t longest, tt_notifier notifier);

/* The last of `n` ascending starts that is at most `position`. */
static inline size_t tt_find_start(const uint64_t *starts, size_t n, uint64_t position) {
    size_t first = 0;
    for (; n > 1; n -= n / 2)
        first += starts[first + n / 2] <= position ? n / 2 : 0;
    return first;
}

#endif

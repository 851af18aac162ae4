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
    tt_member *member;
    const tt_field *field;
    size_t field_index;     /* among those of all members */
    size_t left, right;     /* frames of context */
    const uint64_t *starts; /* each utterance's first row, then the count of rows */
} tt_column;

typedef struct tt_corpus {
    tt_arena arena;
    tt_member *members; /* the first decides which utterances exist */
    size_t n_members;

    tt_column *columns;
    tt_column_info *infos;
    size_t n_columns;         /* and as many fields */
    const tt_column *counted; /* whose rows are the samples; if NULL, the first member's frames */
    tt_tolerance tolerance;

    uint64_t *starts; /* each utterance's first sample, then the count of samples */
    size_t n_utterances;
    uint64_t n_samples;
} tt_corpus;

/* Close the corpus whatever this returns. */
TT_MUST_USE tutti_status tt_corpus_open(tt_corpus *corpus, const tutti_reader_options *options,
                                        tt_notifier notifier);
void tt_corpus_close(tt_corpus *corpus);

/* Lists the utterances that every member has, in equal lengths where they are timed, and reports
 * the rest. */
TT_MUST_USE tutti_status tt_corpus_join(tt_corpus *corpus, const tutti_reader_options *options);
/* The samples of an utterance whose entries are listed. */
uint32_t tt_corpus_count(const tt_corpus *corpus, size_t utterance);
/* Works out all starts and lengths from those lists. */
TT_MUST_USE tutti_status tt_corpus_measure(tt_corpus *corpus);
/* Fails, with the place and the remedy, if some stream has its own length. */
TT_MUST_USE tutti_status tt_corpus_check_equal_lengths(const tt_corpus *corpus, const char *remedy);

/* Its key, or else its number as text in the arena. NULL if memory runs out. */
const char *tt_utterance_name(const tt_corpus *corpus, size_t utterance, tt_arena *arena);

static inline const tt_entry *tt_member_entry(const tt_member *member, size_t utterance) {
    return &member->source.entries.items[member->entries[utterance]];
}

static inline uint32_t tt_utterance_length(const tt_corpus *corpus, size_t utterance) {
    return (uint32_t)(corpus->starts[utterance + 1] - corpus->starts[utterance]);
}

static inline uint32_t tt_column_length(const tt_column *column, size_t utterance) {
    return (uint32_t)(column->starts[utterance + 1] - column->starts[utterance]);
}

/* How many frames a column stores for the utterances from `first` up to `end`. */
static inline size_t tt_frames_between(const tt_column *column, size_t first, size_t end) {
    return column->member->repeats ? end - first : column->starts[end] - column->starts[first];
}

/* The last of `n` ascending starts that is at most `position`. */
static inline size_t tt_find_start(const uint64_t *starts, size_t n, uint64_t position) {
    size_t first = 0;
    for (; n > 1; n -= n / 2)
        first += starts[first + n / 2] <= position ? n / 2 : 0;
    return first;
}

#endif

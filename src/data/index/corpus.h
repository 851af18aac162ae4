/* The index of a corpus: its sources, joined by key into one list of utterances. A sample's id is
 * its place among the frames of those utterances, in file order. */
#ifndef TUTTI_DATA_INDEX_CORPUS_H
#define TUTTI_DATA_INDEX_CORPUS_H

#include "data/batch.h"
#include "data/io/cache.h"
#include "data/source.h"

/* What is kept of an entry. */
typedef struct tt_listing {
    uint64_t line, offset;
    uint32_t file, n_frames;
} tt_listing;

typedef struct tt_member {
    tt_source source;
    size_t first_field;          /* its fields' place among those of all members */
    bool repeats;                /* an entry is one frame, which serves the whole utterance */
    TT_ARRAY(tt_listing) places; /* for each utterance */
    TT_ARRAY(uint32_t) lengths;  /* likewise, of each field; empty if all have `n_frames` */
} tt_member;

/* How a stream's rows are made from a field's frames. */
typedef struct tt_column {
    tt_member *member;
    const tt_field *field;
    size_t field_index;            /* among those of all members */
    size_t left, right;            /* frames of context */
    const uint64_t *starts;        /* each utterance's first row, then the count of rows */
    TT_ARRAY(uint64_t) own_starts; /* those, unless they are the corpus's */
    tutti_mask_options masks;
} tt_column;

/* What training does to the data (augment.h). */
typedef struct tt_augmentation {
    bool is_on; /* there are speeds or masks */
    uint64_t seed;
    const double *speeds;
    size_t n_speeds;
    const tt_column *audio; /* the first such; NULL without speeds */
} tt_augmentation;

typedef struct tt_corpus {
    tt_arena arena;
    tt_member *members; /* the first decides which utterances exist */
    size_t n_members;

    tt_column *columns;
    tt_column_info *infos;
    size_t n_columns;         /* and as many fields */
    const tt_column *counted; /* whose rows are the samples; if NULL, the first member's frames */
    tt_tolerance tolerance;
    tt_augmentation augmentation;

    const char *cache_folder; /* NULL if there is none */
    tt_mapping mapping;       /* of the cache file that the tables lie in, if they do */
    tt_files lists;           /* and whatever else the options name */
    tt_pool notices;          /* what indexing had to say */
    uint64_t identity;        /* of options and files, if the index is fit for the cache; or 0 */
    uint64_t digest;          /* of names, lengths and labels, wherever the files lie */

    size_t n_listed;                /* entries of the first member, skipped ones counted */
    TT_ARRAY(uint32_t) numbers;     /* of each utterance, among those */
    TT_ARRAY(uint64_t) name_starts; /* for each of those; empty if they have only numbers */
    tt_pool names;
    TT_ARRAY(uint64_t) sample_starts;
    const uint64_t *starts; /* those: each utterance's first sample, then the count of samples */
    size_t n_utterances;
    uint64_t n_samples;
} tt_corpus;

/* Takes the index from the cache, or builds it. With `lists_all` it goes on after any fault of an
 * entry (see tt_tolerance), and always builds. Close the corpus whatever this returns. */
TT_MUST_USE tutti_status tt_corpus_open(tt_corpus *corpus, const tutti_reader_options *options,
                                        tt_notifier notifier, bool lists_all);
void tt_corpus_close(tt_corpus *corpus);

/* Appends one member's frames of these utterances to its `fields`. Any thread may call it. */
TT_MUST_USE tutti_status tt_member_read(const tt_corpus *corpus, const tt_member *member,
                                        tt_range utterances, tt_frames *fields,
                                        tt_notifier notifier);
/* Puts the list and the line that name this utterance before the message of a failure. */
tutti_status tt_error_at_utterance(const tt_member *member, size_t utterance, tutti_status status);

/* Lists the utterances that every member has, in equal lengths where they are timed, and reports
 * the rest. */
TT_MUST_USE tutti_status tt_corpus_join(tt_corpus *corpus, const tutti_reader_options *options);
/* Takes these utterances, which ascend, out of the corpus. */
TT_MUST_USE tutti_status tt_corpus_remove(tt_corpus *corpus, const uint32_t *utterances, size_t n);
/* Works out all starts from the members' places. */
TT_MUST_USE tutti_status tt_corpus_measure(tt_corpus *corpus);
/* Sets what follows from those starts, once they have been worked out or loaded. */
void tt_corpus_adopt_starts(tt_corpus *corpus);
/* Fails, with the place and the remedy, if some stream has its own length. */
TT_MUST_USE tutti_status tt_corpus_check_equal_lengths(const tt_corpus *corpus, const char *remedy);

/* Its key, or else its number as text in the arena. NULL if memory runs out. */
const char *tt_utterance_name(const tt_corpus *corpus, size_t utterance, tt_arena *arena);

/* NULL if it has only a number. */
static inline const char *tt_utterance_key(const tt_corpus *corpus, size_t utterance) {
    if (corpus->name_starts.count == 0) return NULL;
    return corpus->names.items + corpus->name_starts.items[corpus->numbers.items[utterance]];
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

/* One worker's share of a minibatch: a column of rows for each stream.
 *
 * In a batch of *frames*, every column has the same rows, and each stands alone. In a batch of
 * *sequences*, a column holds one sequence after another, without padding, and each column has its
 * own lengths. Lengths 3, 1, 2 give the rows  a0 a1 a2 | b0 | c0 c1  and the starts 0, 3, 4, 6. */
#ifndef TUTTI_DATA_BATCH_H
#define TUTTI_DATA_BATCH_H

#include "base/arena.h"
#include "base/error.h"
#include "base/slices.h"
#include "tutti/reader.h"

typedef struct tt_column_info {
    const char *name;
    size_t dim;             /* values in a row, or classes */
    bool holds_classes;     /* a row is one int32_t class, not `dim` floats */
    const char *dim_origin; /* where the user gave the dimension; may be NULL */
    /* Unless 0, a row is so many indices and then as many values, all floats. Unused ones are 0. */
    size_t n_nonzeros;
    bool has_own_length; /* in some sequence it has other rows than the samples that are counted */
    size_t context_left, context_right;
    tutti_cmvn_kind cmvn;
    const char *front_end; /* of audio: every setting that bears on the features; else NULL */
    const char *policies;  /* and those that say which files it accepts, if any */
    bool holds_features;   /* frames in time order, of audio, a table or HTK files */
    bool has_cmvn_stats;   /* which are not each utterance's own */
    tutti_tokens tokens;   /* without names unless a list gives them */
} tt_column_info;

/* A whole utterance or, under truncation, the part of one that falls into this minibatch. */
typedef struct tt_sequence {
    const char *name;     /* for messages and writers */
    uint64_t number;      /* its place in the script or file, from 0, skipped ones counted */
    uint64_t key;         /* a function of pass and utterance alone; it keys dropout */
    uint32_t first_frame; /* of the utterance; if not 0, it goes on from its slot's last sequence */
    uint32_t slot;        /* among this worker's, ascending; 0 without truncation */
    uint32_t slice;       /* among this worker's, ascending; 0 without slices */
} tt_sequence;

typedef struct tt_batch {
    size_t n_rows;                  /* the samples that are counted, here; may be 0 */
    size_t n_global_rows;           /* on all workers; 0 only after the last minibatch */
    const void *const *columns;     /* one for each stream */
    const uint64_t *row_keys;       /* of frames: a function of pass and sample id, for dropout */
    const uint32_t *row_utterances; /* of frames that a reader gives, in this corpus */
    const struct tt_corpus *corpus;
    tt_slices slices; /* if the plan asks for any; sequences say which is theirs */

    const uint32_t *const *starts; /* for each column, n_sequences + 1; NULL in a batch of frames */
    const tt_sequence *sequences;
    size_t n_sequences;
    size_t n_slots;                    /* this worker's, which stay the same throughout a plan */
    size_t first_slot, n_global_slots; /* where they stand among those of all workers */
} tt_batch;

/* The name of the utterance that a frame is from, maybe in the arena; NULL if it has none. */
const char *tt_row_utterance(const tt_batch *batch, size_t row, tt_arena *arena);

static inline size_t tt_column_row_bytes(const tt_column_info *column) {
    if (column->holds_classes) return sizeof(int32_t);
    return (column->n_nonzeros ? 2 * column->n_nonzeros : column->dim) * sizeof(float);
}

/* A row in any of the three forms is so many of these, which add up to it. */
typedef struct tt_column_entry {
    size_t index;
    float value;
} tt_column_entry;

static inline size_t tt_column_entries(const tt_column_info *column) {
    if (column->holds_classes) return 1;
    return column->n_nonzeros ? column->n_nonzeros : column->dim;
}

static inline tt_column_entry tt_column_at(const tt_column_info *column, const void *rows,
                                           size_t row, size_t entry) {
    if (column->holds_classes) return (tt_column_entry){(size_t)((const int32_t *)rows)[row], 1};
    size_t n = column->n_nonzeros;
    const float *values = (const float *)rows + row * (n ? 2 * n : column->dim);
    return (tt_column_entry){n ? (size_t)values[entry] : entry, values[n + entry]};
}

static inline size_t tt_column_rows(const tt_batch *batch, size_t column) {
    return batch->starts ? batch->starts[column][batch->n_sequences] : batch->n_rows;
}

#endif

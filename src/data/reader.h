/* Files to minibatches. The samples form an endless stream, pass after pass, whose order depends on
 * the corpus and the seed alone. The reader knows no workers: it is told "share r of P". */
#ifndef TUTTI_DATA_READER_H
#define TUTTI_DATA_READER_H

#include "base/notice.h"
#include "data/batch.h"
#include "tutti/reader.h"

typedef enum tt_read_order {
    TT_TRAINING_ORDER, /* shuffled if the options say so */
    TT_STORAGE_ORDER,  /* whatever reads fastest, for sums over a pass; independent of the shares */
    TT_FILE_ORDER      /* for writers: whole sequences, and one share only */
} tt_read_order;

/* How the sequences of a plan are put into minibatches. With both at 0, a minibatch is as many
 * whole sequences as fit its size, and at least one. */
typedef struct tt_packing {
    size_t n_sequences; /* so many whole sequences, whatever their lengths */
    size_t truncation;  /* so many frames of each slot; there are n_sequences, or size / this */
} tt_packing;

/* A stretch of the stream, to be cut into minibatches. A stretch of sequences is those that begin
 * in it, so that stretches which adjoin have each sequence once, and whole. */
typedef struct tt_read_plan {
    tt_read_order order;
    uint64_t first_sample; /* counted from the start of the first pass */
    uint64_t n_samples;
    uint64_t minibatch_size; /* over all shares */
    size_t share, n_shares;  /* each share has about as many samples */
    size_t n_slices;         /* unless 0, shares are whole slices (base/slices.h) */
    bool needs_sequences;    /* otherwise the reader may give frames, where those serve as well */
    tt_packing packing;
    uint64_t
        n_skipped; /* minibatches at its start, which are passed over without reading any data */
    bool is_plain; /* nothing is augmented, as otherwise it is in the order of training */
} tt_read_plan;

TT_MUST_USE tutti_status tt_reader_open(const tutti_reader_options *options, tt_notifier notifier,
                                        tutti_reader **reader);
/* For a check: reads every utterance, warns of every fault, and keeps what is sound. Screening such
 * a reader does the same. */
TT_MUST_USE tutti_status tt_reader_survey(const tutti_reader_options *options, tt_notifier notifier,
                                          tutti_reader **reader);
const struct tt_survey *tt_reader_surveyed(const tutti_reader *reader);
void tt_reader_close(tutti_reader *reader);

const struct tt_corpus *tt_reader_corpus(const tutti_reader *reader);
/* Without the streams. */
const tutti_reader_options *tt_reader_options(const tutti_reader *reader);
uint64_t tt_reader_samples(const tutti_reader *reader);
/* In one pass. Only a column with its own length has other rows than there are samples. */
uint64_t tt_reader_rows(const tutti_reader *reader, size_t column);
/* Of the utterances' base names, lengths and labels, and of a CTF file's values. It does not depend
 * on where the files lie, nor on the options that order the samples. */
uint64_t tt_reader_digest(const tutti_reader *reader);
/* The columns of its batches, in the order of the options' streams. */
const tt_column_info *tt_reader_columns(const tutti_reader *reader, size_t *n_columns);

/* Drops what is left of any earlier plan, and starts to prefetch this one. `*n_samples` is how many
 * it will deliver, over all shares: fewer than asked if training drops a short last minibatch.
 * Skipped ones count. */
TT_MUST_USE tutti_status tt_reader_start(tutti_reader *reader, const tt_read_plan *plan,
                                         uint64_t *n_samples);
/* Waits for the next minibatch, which is valid until the next call on this reader. */
TT_MUST_USE tutti_status tt_reader_next(tutti_reader *reader, const tt_batch **batch);

/* What tt_reader_screen shows of one sequence. */
typedef struct tt_screened {
    const char *name;
    const uint32_t *lengths;       /* for each column */
    const int32_t *classes;        /* of the column that was asked for; NULL if it holds none */
    const uint32_t *least_lengths; /* for each column, at the fastest speed of training */
} tt_screened;

/* Shows `check` each sequence, reading only that one column, if it holds classes. Those that
 * it fails with TUTTI_ERR_DATA are left out from now on, with a warning, while `max_errors` lasts.
 * Beyond that this fails, giving the first few messages after their file and line, and counting the
 * rest. It abandons any plan, empties the window, and may lower tt_reader_samples. */
typedef tutti_status tt_screen(const tt_screened *sequence, void *user);
TT_MUST_USE tutti_status tt_reader_screen(tutti_reader *reader, size_t column, tt_screen *check,
                                          void *user);
/* Whether the options ask for single frames in training. */
bool tt_reader_is_in_frame_mode(const tutti_reader *reader);

/* Whether training draws with replacement, so that a pass is no longer the corpus. */
bool tt_reader_is_sampled(const tutti_reader *reader);
const struct tt_sampler *tt_reader_sampler(const tutti_reader *reader);

/* The cache also keeps what was worked out from the data, such as statistics. `key` must cover all
 * that it depends on but the corpus and the reader's options. Neither call can fail a run. */
bool tt_reader_recall(const tutti_reader *reader, uint64_t key, void *bytes, size_t size);
void tt_reader_remember(const tutti_reader *reader, uint64_t key, const void *bytes, size_t size);

/* The most memory that one worker's reader holds under a plan, in bytes. */
typedef struct tt_footprint {
    uint64_t index; /* a host's workers share it, where it is cached */
    uint64_t window, batches;
} tt_footprint;

tt_footprint tt_reader_footprint(const tutti_reader *reader, const tt_read_plan *plan);

/* What a plan would deliver, found on the index alone. */
typedef struct tt_rehearsal {
    uint64_t n_samples, n_minibatches;
    size_t most_rows, most_sequences; /* in this share of any minibatch; frames have no sequences */
} tt_rehearsal;

/* Only for a reader that has not been started. */
TT_MUST_USE tutti_status tt_reader_rehearse(tutti_reader *reader, const tt_read_plan *plan,
                                            tt_rehearsal *rehearsal);

/* Utterances of the leading list that are left out, and the faults that `max_errors` excused. */
typedef struct tt_skip_counts {
    uint64_t utterances, errors;
} tt_skip_counts;

tt_skip_counts tt_reader_skipped(const tutti_reader *reader);

/* What reading has cost since the reader opened. */
typedef struct tt_read_counts {
    uint64_t frames_loaded, most_frames_held;
} tt_read_counts;

tt_read_counts tt_reader_counts(const tutti_reader *reader);

#endif

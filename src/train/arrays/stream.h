/* Sequences that arrive chunk by chunk. The program is compiled as for truncated training, so each
 * sequence has a slot in which its state waits for the next chunk. Causal attention has no such
 * state: a program with it *replays* all frames so far, and keeps the results of the new ones. */
#ifndef TUTTI_TRAIN_ARRAYS_STREAM_H
#define TUTTI_TRAIN_ARRAYS_STREAM_H

#include <stdatomic.h>

#include "train/arrays/intake.h"
#include "train/arrays/result.h"

/* Of one input. */
typedef struct tt_stream_column {
    TT_ARRAY(size_t) done; /* each sequence's rows before this chunk */
    tt_buffer rows, spare; /* for a replay: all so far, and room to join them with a chunk */
    TT_ARRAY(uint32_t) starts;
} tt_stream_column;

/* A zeroed one is ready to use. */
typedef struct tt_stream {
    atomic_bool must_restart;
    size_t n_sequences; /* 0 before the first chunk */
    uint64_t form;      /* of the intake, at the first chunk */
    bool is_broken, replays;
    TT_ARRAY(tt_stream_column) columns;

    tutti_batch chunk; /* the caller's, with lengths where it had none */
    TT_ARRAY(tutti_array) arrays;
} tt_stream;

void tt_stream_free(tt_stream *stream);

/* Each chunk goes through these in turn. The first takes the place of tt_intake_check. */
TT_MUST_USE tutti_status tt_stream_check(tt_stream *stream, tt_intake *intake,
                                         const tutti_batch *chunk);
/* Runs the part that the intake has taken. */
TT_MUST_USE tutti_status tt_stream_run(tt_stream *stream, tt_intake *intake, tt_runner *runner);
/* Drops from an output's result the rows that earlier chunks have given. */
void tt_stream_trim(const tt_stream *stream, const tt_runner *runner, size_t output,
                    tt_result *result);
void tt_stream_advance(tt_stream *stream, const tt_intake *intake);

#endif

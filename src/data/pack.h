/* Frames to rows: context is stacked, and sparse frames and targets are written out in full. */
#ifndef TUTTI_DATA_PACK_H
#define TUTTI_DATA_PACK_H

#include "data/corpus.h"

/* Where a row comes from. Frames and utterances count from the start of its chunk. */
typedef struct tt_row_source {
    const tt_frames *fields;
    size_t frame;
    size_t utterance;
    tt_range extent; /* the frames of that utterance */
} tt_row_source;

/* A minibatch and its memory, which is reused. A zeroed buffer is ready to use. */
typedef struct tt_batch_buffer {
    tt_batch batch;
    void **columns;
    uint64_t *row_keys;
    size_t capacity; /* in rows */
    TT_ARRAY(tt_sequence) sequences;
    TT_ARRAY(uint32_t) starts;
    TT_ARRAY(const uint32_t *) column_starts;
    tt_arena keys; /* of utterances that have only a number */
} tt_batch_buffer;

/* Makes room for the rows, and points the batch at it. */
TT_MUST_USE tutti_status tt_batch_buffer_resize(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                                size_t n_rows);
void tt_batch_buffer_free(tt_batch_buffer *buffer, const tt_corpus *corpus);

/* Fills every column of the batch. */
void tt_pack(tt_batch_buffer *buffer, const tt_corpus *corpus, const tt_row_source *rows);

#endif

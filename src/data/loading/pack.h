/* Pieces of utterances to a batch: context is stacked, and each column gets its form. */
#ifndef TUTTI_DATA_LOADING_PACK_H
#define TUTTI_DATA_LOADING_PACK_H

#include "data/order/chunks.h"

/* Some frames of an utterance. A column with its own length gives all that it has instead. */
typedef struct tt_piece {
    uint64_t pass; /* it keys what is random; under a sampler, each draw has one of its own */
    uint32_t chunk, utterance;
    uint32_t first_frame, n_frames;
    uint32_t slot, slice;    /* as in tt_sequence */
    const tt_frames *fields; /* the chunk's, once it is loaded */
} tt_piece;

/* A worker's share of a minibatch, before it is read. */
typedef struct tt_selection {
    TT_ARRAY(tt_piece) pieces;
    size_t n_global_rows, n_slots, first_slot, n_global_slots;
    bool of_sequences, is_augmented;
} tt_selection;

/* A minibatch and its memory, which is reused. A zeroed buffer is ready to use. */
typedef struct tt_batch_buffer {
    tt_batch batch;
    void **columns;
    size_t *capacities; /* of the columns, in rows */
    TT_ARRAY(uint64_t) row_keys;
    TT_ARRAY(uint32_t) row_utterances;
    TT_ARRAY(tt_sequence) sequences;
    TT_ARRAY(uint32_t) starts; /* of all columns */
    TT_ARRAY(const uint32_t *) column_starts;
    tt_arena names; /* of sequences that have only a number */
} tt_batch_buffer;

void tt_batch_buffer_free(tt_batch_buffer *buffer, const tt_corpus *corpus);

/* Starts the batch afresh, and fills its columns. */
TT_MUST_USE tutti_status tt_pack(tt_batch_buffer *buffer, const tt_chunks *chunks,
                                 const tt_corpus *corpus, const tt_selection *selection);
/* One of these completes it: as a batch of frames, or of sequences. Each piece is one of those. */
TT_MUST_USE tutti_status tt_pack_row_keys(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                          const tt_selection *selection);
TT_MUST_USE tutti_status tt_pack_sequences(tt_batch_buffer *buffer, const tt_corpus *corpus,
                                           const tt_selection *selection);

/* The rows of a dense column, with their context, for frames that are one whole utterance. */
void tt_stack_utterance(const tt_column *column, const tt_frames *frames, size_t n_frames,
                        float *rows);

#endif

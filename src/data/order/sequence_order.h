/* The endless stream of whole sequences: pass after pass, each a permutation of the utterances that
 * depends on the corpus, the window and the seed alone. A sequence's place in it is its *ordinal*.
 *
 * Under a sampler a pass is as many draws instead, and stands for a pass's worth of positions.
 *
 * Where the corpus exceeds the window, a pass interleaves lanes, as order.h does for frames. */
#ifndef TUTTI_DATA_ORDER_SEQUENCE_ORDER_H
#define TUTTI_DATA_ORDER_SEQUENCE_ORDER_H

#include "data/order/order.h"
#include "data/order/sampler.h"

/* A sequence of the stream. */
typedef struct tt_pick {
    uint64_t ordinal;
    uint32_t utterance, length, lane;
} tt_pick;

typedef struct tt_sequence_layout {
    uint64_t pass;
    bool is_set;
    TT_ARRAY(uint32_t) utterances;
    TT_ARRAY(uint8_t) lanes;
} tt_sequence_layout;

/* Set the first five members, and zero the rest. */
typedef struct tt_sequence_order {
    const tt_corpus *corpus;
    const tt_chunks *chunks;
    uint64_t seed;
    tt_order_kind training_kind;
    const tt_sampler *training_sampler; /* may be NULL */

    tt_order_kind kind; /* this and the rest follow the current plan */
    const tt_sampler *sampler;
    size_t n_lanes;
    uint64_t segment;
    tt_sequence_layout layouts[2]; /* of an even and an odd pass */
    TT_ARRAY(struct tt_queued) queues;
    TT_ARRAY(uint32_t) n_draws; /* of each utterance, in the pass that is being queued */
} tt_sequence_order;

TT_MUST_USE tutti_status tt_sequence_order_follow(tt_sequence_order *order,
                                                  const tt_read_plan *plan);
void tt_sequence_order_free(tt_sequence_order *order);

tt_pick tt_sequence_at(tt_sequence_order *order, uint64_t ordinal);
/* The first sequence that begins at or after so many samples. */
uint64_t tt_sequence_from(tt_sequence_order *order, uint64_t position);
/* The samples of the sequences from one ordinal up to another. */
uint64_t tt_sequence_samples(tt_sequence_order *order, uint64_t first, uint64_t end);
/* What keys a sequence's dropout and augmentation, as tt_piece's `pass`. */
uint64_t tt_sequence_pass(const tt_sequence_order *order, uint64_t ordinal);

#endif

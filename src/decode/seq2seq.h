/* Beam search through a decoder that predicts each token from the earlier ones. The alphabet's
 * reserved token is the end. */
#ifndef TUTTI_DECODE_SEQ2SEQ_H
#define TUTTI_DECODE_SEQ2SEQ_H

#include "decode/halves.h"
#include "decode/search.h"
#include "tutti/inference.h"

/* One utterance, whose encoder has run. */
typedef struct tt_encoded {
    const tt_halves *halves;
    tutti_inference *decoder;
    const tutti_array *values; /* for each encoded node, of a whole batch */
    size_t index;              /* in that batch */
    size_t max_tokens;
} tt_encoded;

/* Fills a hypothesis that is empty. The score counts the end token, but the tokens leave it out. */
TT_MUST_USE tutti_status tt_seq2seq_beam(const tt_search *search, const tt_encoded *utterance,
                                         tt_hypothesis *best);

#endif

/* Searches through the frames of a network that is trained with CTC. The alphabet's reserved token
 * is the blank. Both fill a hypothesis that is empty. */
#ifndef TUTTI_DECODE_CTC_H
#define TUTTI_DECODE_CTC_H

#include "decode/search.h"

/* The likeliest alignment, with that one's score. It heeds neither the lexicon nor the beam. */
TT_MUST_USE tutti_status tt_ctc_greedy(const tt_search *search, tt_logits logits,
                                       tt_hypothesis *best);
/* Prefix beam search. The score sums all alignments whose prefixes stayed in the beam. */
TT_MUST_USE tutti_status tt_ctc_beam(const tt_search *search, tt_logits logits,
                                     tt_hypothesis *best);

#endif

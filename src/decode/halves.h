/* A sequence-to-sequence model, cut in two. The encoder is all that does not depend on the tokens.
 * The decoder is a model of its own, which takes the encoder's values as inputs. */
#ifndef TUTTI_DECODE_HALVES_H
#define TUTTI_DECODE_HALVES_H

#include "decode/plan.h"
#include "store/model.h"

/* A zeroed one may be freed. */
typedef struct tt_halves {
    TT_ARRAY(tutti_node) encoded; /* the nodes of the whole model that the decoder reads */
    tutti_model *decoder;
    tutti_node logits;   /* in the decoder */
    const char **inputs; /* its names for those nodes, and then for the tokens */
    tt_arena arena;
} tt_halves;

/* Free them whatever this returns. */
TT_MUST_USE tutti_status tt_halves_cut(tt_halves *halves, tutti_model *model,
                                       const tt_decode_plan *plan);
void tt_halves_free(tt_halves *halves);

#endif

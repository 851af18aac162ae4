/* How a network is to be decoded, as its graph tells. */
#ifndef TUTTI_DECODE_PLAN_H
#define TUTTI_DECODE_PLAN_H

#include "graph/graph.h"

typedef enum tt_decoding { TT_DECODE_CTC, TT_DECODE_CLASSES, TT_DECODE_SEQ2SEQ } tt_decoding;

typedef struct tt_decode_plan {
    tt_decoding kind;
    tutti_node logits;
    tutti_node features;
    tutti_node labels; /* the input that the logits are trained on; may be TUTTI_NO_NODE */
    uint32_t blank;    /* of CTC */
} tt_decode_plan;

/* Fails, saying what to use instead, for a network of any other kind. */
TT_MUST_USE tutti_status tt_decode_plan_for(const tutti_graph *graph, tt_decode_plan *plan);

#endif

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

/* The latest of an input's samples that a node's sample t may depend on. */
typedef enum tt_sight { TT_SEES_NONE, TT_SEES_EARLIER, TT_SEES_SAME, TT_SEES_LATER } tt_sight;

/* For each node. One that needs only the input's length sees the earlier ones. */
void tt_trace_sight(const tutti_graph *graph, tutti_node input, tt_sight *sights);

#endif

/* How far along an input each node can see, which tells a decoder from an encoder. */
#ifndef TUTTI_DECODE_SIGHT_H
#define TUTTI_DECODE_SIGHT_H

#include "graph/graph.h"

/* The latest of an input's samples that a node's sample t may depend on. */
typedef enum tt_sight { TT_SEES_NONE, TT_SEES_EARLIER, TT_SEES_SAME, TT_SEES_LATER } tt_sight;

/* For each node. One that needs only the input's length sees the earlier ones. */
void tt_trace_sight(const tutti_graph *graph, tutti_node input, tt_sight *sights);

#endif

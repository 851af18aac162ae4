/* What an exporter must know of the ops, beyond their settings. */
#ifndef TUTTI_GRAPH_OPS_MEANINGS_H
#define TUTTI_GRAPH_OPS_MEANINGS_H

#include "graph/graph.h"

/* Decoders subtract a log prior from the logits. The true logarithm of a prior of 0, or of any
 * small floor, would give a class that training never saw the best score in every frame. */
#define TT_UNSEEN_LOG_PRIOR 1000.0

/* Which of the image's pixels is number `pixel` of a node "patches"; SIZE_MAX for the padding. */
size_t tt_patch_pixel(const tt_node *node, tt_shape image, size_t pixel);

#endif

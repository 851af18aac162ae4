/* What dotted names, such as "encoder.lstm.W", say about layers. Case is ignored. */
#ifndef TUTTI_GRAPH_NAMES_H
#define TUTTI_GRAPH_NAMES_H

#include "graph/graph.h"

/* Whether `name` is `scope`, or starts with it and a dot. */
bool tt_is_within(const char *name, const char *scope);

/* Sets `*layer` to the name of a node's layer, or to NULL for a node of none. That is "lstm" for
 * "lstm.W" and "lstm.forwards.W", and for "lstm" itself if there are such nodes. */
TT_MUST_USE tutti_status tt_layer_name(const tutti_graph *graph, const char *name, tt_arena *arena,
                                       const char **layer);

#endif

/* Which inputs a loaded model's knowledge still applies to. */
#ifndef TUTTI_STORE_TRANSFER_NEIGHBOURS_H
#define TUTTI_STORE_TRANSFER_NEIGHBOURS_H

#include "graph/graph.h"

/* Sets `inherits[n]` for each input that has a loaded layer next to it. Next to features are the
 * first layers that read them, and next to labels the last layers before they are compared. */
TT_MUST_USE tutti_status tt_find_heirs(const tutti_graph *graph, const bool *loaded,
                                       bool *inherits);

#endif

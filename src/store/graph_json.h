/* A graph as a JSON array with one object for each node. */
#ifndef TUTTI_STORE_GRAPH_JSON_H
#define TUTTI_STORE_GRAPH_JSON_H

#include "graph/graph.h"

/* Free the text with free(). */
TT_MUST_USE tutti_status tt_graph_to_json(const tutti_graph *graph, char **text);
/* Adds the nodes to an empty graph, with the same checks as any other. */
TT_MUST_USE tutti_status tt_graph_from_json(const char *text, tutti_graph *graph);

#endif

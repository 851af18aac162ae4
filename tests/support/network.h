/* Short ways to build a test's graph. Each fails the test on an error. */
#ifndef TUTTI_TESTS_NETWORK_H
#define TUTTI_TESTS_NETWORK_H

#include "layers/builder.h"
#include "layers/layers.h"

tutti_graph *new_graph(void);
tutti_node input(tutti_graph *graph, const char *name, size_t dim);
tutti_node parameter(tutti_graph *graph, size_t rows, size_t dim);
tutti_node dense(tutti_graph *graph, tutti_node x, size_t outputs, const char *activation);
/* An op of one input ignores `b`. */
tutti_node apply(tutti_graph *graph, const char *op, tutti_node a, tutti_node b);

/* TT_APPLY(graph, "plus", name, &sum, a, b) */
#define TT_APPLY(graph, op, name, added, ...)                                                      \
    tt_graph_apply(graph, op, name, TT_IN(__VA_ARGS__), (tt_settings){0}, added)

#endif

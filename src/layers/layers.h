/* The layers of tutti/layers.h. */
#ifndef TUTTI_LAYERS_LAYERS_H
#define TUTTI_LAYERS_LAYERS_H

#include "graph/graph.h"
#include "tutti/layers.h"

TT_MUST_USE tutti_status tt_layer_dense(tutti_graph *graph, tutti_node x,
                                        const tutti_dense_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_normalize(tutti_graph *graph, tutti_node input,
                                            tutti_normalize_names names, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_scaled_likelihood(tutti_graph *graph, tutti_node logits,
                                                    tutti_node labels, tutti_likelihood_names names,
                                                    tutti_node *y);

/* TT_APPLY(graph, "plus", name, &sum, a, b) */
#define TT_APPLY(graph, op, name, added, ...)                                                      \
    tt_graph_apply(graph, op, name, (const tutti_node[]){__VA_ARGS__},                             \
                   sizeof((tutti_node[]){__VA_ARGS__}) / sizeof(tutti_node), added)

#endif

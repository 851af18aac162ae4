/* Layers: functions that add a few nodes to a graph. Any name may be NULL. */
#ifndef TUTTI_LAYERS_H
#define TUTTI_LAYERS_H

#include "tutti/graph.h"

typedef struct tutti_dense_options {
    size_t outputs;
    const char *activation; /* an op such as "relu"; NULL for none */
    tutti_init init;        /* of the weights; the bias starts at 0 */
    struct {
        const char *weights, *bias, *product, *sum, *activation;
    } names;
} tutti_dense_options;

/* activation(x W^T + b) */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_dense(tutti_graph *graph, tutti_node x,
                                                        const tutti_dense_options *options,
                                                        tutti_node *y);

typedef struct tutti_normalize_names {
    const char *mean, *inverse_deviation, *output;
} tutti_normalize_names;

/* Gives each dimension of an input mean 0 and variance 1 over the training data. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_normalize(tutti_graph *graph, tutti_node input,
                                                            tutti_normalize_names names,
                                                            tutti_node *y);

typedef struct tutti_likelihood_names {
    const char *prior, *log_prior, *output;
} tutti_likelihood_names;

/* What a hybrid decoder reads: logits minus the log of each class's share of the labels. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_scaled_likelihood(tutti_graph *graph,
                                                                    tutti_node logits,
                                                                    tutti_node labels,
                                                                    tutti_likelihood_names names,
                                                                    tutti_node *y);

#endif

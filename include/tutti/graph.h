/* A network, as nodes that are added one by one and never change.
 *
 * A node's value is either *per sample* (a row of `dim` values for each sample of a minibatch) or
 * *fixed* (a matrix, such as a parameter). No graph knows the size of a minibatch. Shapes are
 * checked when a node is added. Names are unique, whatever their case; NULL makes one up. */
#ifndef TUTTI_GRAPH_H
#define TUTTI_GRAPH_H

#include "tutti/status.h"

typedef struct tutti_graph tutti_graph;
typedef int32_t tutti_node; /* nodes are numbered from 0, in the order of their adding */
#define TUTTI_NO_NODE (-1)

typedef enum tutti_init_kind {
    TUTTI_INIT_CONSTANT, /* every value is `scale` */
    TUTTI_INIT_UNIFORM,  /* between -scale and scale */
    TUTTI_INIT_NORMAL    /* with standard deviation `scale` */
} tutti_init_kind;

typedef struct tutti_init {
    tutti_init_kind kind;
    double scale;
} tutti_init;

typedef enum tutti_role {
    TUTTI_ROLE_LOSS = 1,   /* what training minimises: one value per sample */
    TUTTI_ROLE_METRIC = 2, /* reported beside the loss: one value per sample */
    TUTTI_ROLE_OUTPUT = 4  /* what the model computes by default */
} tutti_role;

typedef struct tutti_node_info {
    const char *name;
    const char *op;
    size_t rows;    /* of a fixed value; 0 for a value per sample */
    size_t dim;     /* values in a row */
    unsigned roles; /* a set of tutti_role */
    size_t n_inputs;
    const tutti_node *inputs;
} tutti_node_info;

TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_create(tutti_graph **graph);
TUTTI_API void tutti_graph_destroy(tutti_graph *graph);

/* A value per sample, fed by the reader's stream of the same name. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_input(tutti_graph *graph, const char *name,
                                                        size_t dim, tutti_node *node);

/* A trainable matrix. Weights are outputs x inputs; a bias is one row. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_parameter(tutti_graph *graph, const char *name,
                                                            size_t rows, size_t dim,
                                                            tutti_init init, tutti_node *node);

/* Applies an op to `n_inputs` nodes.
 *
 *   times(W, x)                       x W^T
 *   plus, minus, multiply (a, b)      by element; a fixed row is repeated for every sample
 *   sigmoid, tanh, relu, softmax (x)
 *   dropout(x)                        in training, drops values and scales the rest; else x
 *   mean, inverse_deviation (input)   over the training data, measured once before training
 *   log_prior(p)                      ln p, but so large where p = 0 that the class never wins
 *   cross_entropy_with_softmax(z, y)  -sum y ln softmax(z)
 *   squared_error(z, y)               sum (z - y)^2
 *   logistic(z, y)                    -sum y ln sigmoid(z) + (1 - y) ln(1 - sigmoid(z))
 *   classification_error(z, y)        1 where the largest of z and of y differ in place, else 0 */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_apply(tutti_graph *graph, const char *op,
                                                        const char *name, const tutti_node *inputs,
                                                        size_t n_inputs, tutti_node *node);

TUTTI_API TUTTI_MUST_USE tutti_status tutti_graph_mark(tutti_graph *graph, tutti_node node,
                                                       tutti_role role);

TUTTI_API size_t tutti_graph_size(const tutti_graph *graph);
/* The node of that name, or TUTTI_NO_NODE. */
TUTTI_API tutti_node tutti_graph_find(const tutti_graph *graph, const char *name);
/* All zero for a number that is no node. The pointers are valid until a node is added. */
TUTTI_API tutti_node_info tutti_graph_describe(const tutti_graph *graph, tutti_node node);

#endif

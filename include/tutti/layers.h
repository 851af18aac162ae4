/* Layers: functions that add a few nodes to a graph. Any name may be NULL.
 *
 * A layer's result gets the layer's name, and its parameters "NAME.W", "NAME.b" and so on. An
 * `init` that is all zeros draws the weights uniformly within 1 / sqrt(inputs). Biases start at 0.
 * A size, stride or dilation of 0 means 1. A layer that fails adds nothing to the graph. */
#ifndef TUTTI_LAYERS_H
#define TUTTI_LAYERS_H

#include "tutti/graph.h"

typedef struct tutti_dense_options {
    size_t outputs;
    const char *activation; /* an op such as "relu"; NULL for none */
    tutti_init init;
    struct {
        const char *weights, *bias, *product, *sum, *activation;
    } names;
} tutti_dense_options;

/* activation(x W^T + b), along the last dimension of a sample */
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

typedef struct tutti_embedding_options {
    const char *name;
    size_t outputs;
    tutti_init init; /* by default normal, with a deviation of 1 */
} tutti_embedding_options;

/* A learned row for each class. Of a sparse input, it reads only the rows that occur. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_embedding(tutti_graph *graph, tutti_node x,
                                                            const tutti_embedding_options *options,
                                                            tutti_node *y);

typedef enum tutti_direction {
    TUTTI_FORWARDS,
    TUTTI_BACKWARDS,
    TUTTI_BOTH_WAYS /* the two side by side, with "NAME.forwards.W", "NAME.backwards.W"... */
} tutti_direction;

typedef struct tutti_lstm_options {
    const char *name;
    size_t cells;
    size_t projection; /* the size of the output, which is also what recurs; 0 for none */
    bool peepholes;
    bool stabilize; /* CNTK's self-stabiliser */
    tutti_direction direction;
    tutti_init init; /* by default within 1 / sqrt(cells) */
    /* The state before the first frame: a fixed row, or a sample for each sequence. NULL for 0. */
    const tutti_node *initial_output, *initial_cells;
} tutti_lstm_options;

/* The gates are in the order input, candidate, forget, output. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_lstm(tutti_graph *graph, tutti_node x,
                                                       const tutti_lstm_options *options,
                                                       tutti_node *y);

typedef struct tutti_gru_options {
    const char *name;
    size_t cells;
    bool reset_after; /* PyTorch's form; in CNTK's, the reset gate acts before the matrix */
    bool stabilize;
    tutti_direction direction;
    tutti_init init;
    const tutti_node *initial_output;
} tutti_gru_options;

/* The gates are in the order reset, update, candidate. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_gru(tutti_graph *graph, tutti_node x,
                                                      const tutti_gru_options *options,
                                                      tutti_node *y);

typedef struct tutti_tdnn_options {
    const char *name;
    size_t outputs;
    size_t size;     /* frames that it sees at once */
    size_t dilation; /* between those */
    size_t stride;   /* n frames give ceil(n / stride) */
    bool causal;     /* they end at the present frame, instead of lying around it */
    const char *activation;
    tutti_init init;
} tutti_tdnn_options;

/* A convolution over time, with zeros beyond a sequence. W is outputs x (size x inputs). */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_tdnn(tutti_graph *graph, tutti_node x,
                                                       const tutti_tdnn_options *options,
                                                       tutti_node *y);

/* The next two take samples of height x width x channels. Or they take frames of width x channels,
 * and time is the height: as in a TDNN, n frames then give ceil(n / stride), with no padding to
 * choose. Each pair of sizes is for the height and the width. */
typedef struct tutti_convolution_options {
    const char *name;
    size_t outputs;
    size_t size[2], stride[2], dilation[2], padding[2];
    const char *activation;
    tutti_init init;
} tutti_convolution_options;

/* W is outputs x (height x width x channels). */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_convolution(
    tutti_graph *graph, tutti_node x, const tutti_convolution_options *options, tutti_node *y);

typedef struct tutti_pooling_options {
    const char *name;
    bool average; /* instead of the maximum; frames after a sequence's end then count as 0 */
    size_t size[2];
    size_t stride[2]; /* by default the size */
} tutti_pooling_options;

TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_pooling(tutti_graph *graph, tutti_node x,
                                                          const tutti_pooling_options *options,
                                                          tutti_node *y);

typedef struct tutti_norm_options {
    const char *name;
    double epsilon;  /* 1e-5 by default */
    double momentum; /* batch norm: a minibatch's share in the running moments; 0.1 by default */
} tutti_norm_options;

/* Both standardise the last dimension, then apply a learned gain and bias. Batch norm takes the
 * moments of the whole minibatch where the workers exchange gradients, and of each worker's share
 * where they exchange models. Outside training it takes the running ones. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_layer_norm(tutti_graph *graph, tutti_node x,
                                                             const tutti_norm_options *options,
                                                             tutti_node *y);
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_batch_norm(tutti_graph *graph, tutti_node x,
                                                             const tutti_norm_options *options,
                                                             tutti_node *y);

typedef struct tutti_attention_options {
    const char *name;
    size_t heads;
    size_t dim;  /* of all heads together; by default that of x, which the result has too */
    bool causal; /* a frame sees no later one */
    tutti_init init;
} tutti_attention_options;

/* Each sample of x attends to the frames of `memory` in its own sequence. For self-attention, that
 * is x. To let it know their order, first add the op "positions" to them. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_attention(tutti_graph *graph, tutti_node x,
                                                            tutti_node memory,
                                                            const tutti_attention_options *options,
                                                            tutti_node *y);

/* x + branch. Where their last dimensions differ, x first passes through a matrix. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_residual(tutti_graph *graph, tutti_node x,
                                                           tutti_node branch, const char *name,
                                                           tutti_node *y);

/* The mean and the standard deviation of each sequence's frames, side by side. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_layer_statistics_pooling(tutti_graph *graph,
                                                                     tutti_node x, const char *name,
                                                                     tutti_node *y);

#endif

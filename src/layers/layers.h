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
TT_MUST_USE tutti_status tt_layer_embedding(tutti_graph *graph, tutti_node x,
                                            const tutti_embedding_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_lstm(tutti_graph *graph, tutti_node x,
                                       const tutti_lstm_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_gru(tutti_graph *graph, tutti_node x,
                                      const tutti_gru_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_tdnn(tutti_graph *graph, tutti_node x,
                                       const tutti_tdnn_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_convolution(tutti_graph *graph, tutti_node x,
                                              const tutti_convolution_options *options,
                                              tutti_node *y);
TT_MUST_USE tutti_status tt_layer_pooling(tutti_graph *graph, tutti_node x,
                                          const tutti_pooling_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_layer_norm(tutti_graph *graph, tutti_node x,
                                             const tutti_norm_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_batch_norm(tutti_graph *graph, tutti_node x,
                                             const tutti_norm_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_attention(tutti_graph *graph, tutti_node x, tutti_node memory,
                                            const tutti_attention_options *options, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_residual(tutti_graph *graph, tutti_node x, tutti_node branch,
                                           const char *name, tutti_node *y);
TT_MUST_USE tutti_status tt_layer_statistics_pooling(tutti_graph *graph, tutti_node x,
                                                     const char *name, tutti_node *y);

#endif

#include "layers/layers.h"

#include "api/check.h"

tutti_status tutti_layer_dense(tutti_graph *graph, tutti_node x, const tutti_dense_options *options,
                               tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_dense(graph, x, options, y);
}

tutti_status tutti_layer_normalize(tutti_graph *graph, tutti_node input,
                                   tutti_normalize_names names, tutti_node *y) {
    TT_REQUIRE(graph && y);
    return tt_layer_normalize(graph, input, names, y);
}

tutti_status tutti_layer_scaled_likelihood(tutti_graph *graph, tutti_node logits, tutti_node labels,
                                           tutti_likelihood_names names, tutti_node *y) {
    TT_REQUIRE(graph && y);
    return tt_layer_scaled_likelihood(graph, logits, labels, names, y);
}

tutti_status tutti_layer_embedding(tutti_graph *graph, tutti_node x,
                                   const tutti_embedding_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_embedding(graph, x, options, y);
}

tutti_status tutti_layer_lstm(tutti_graph *graph, tutti_node x, const tutti_lstm_options *options,
                              tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_lstm(graph, x, options, y);
}

tutti_status tutti_layer_gru(tutti_graph *graph, tutti_node x, const tutti_gru_options *options,
                             tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_gru(graph, x, options, y);
}

tutti_status tutti_layer_tdnn(tutti_graph *graph, tutti_node x, const tutti_tdnn_options *options,
                              tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_tdnn(graph, x, options, y);
}

tutti_status tutti_layer_convolution(tutti_graph *graph, tutti_node x,
                                     const tutti_convolution_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_convolution(graph, x, options, y);
}

tutti_status tutti_layer_pooling(tutti_graph *graph, tutti_node x,
                                 const tutti_pooling_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_pooling(graph, x, options, y);
}

tutti_status tutti_layer_layer_norm(tutti_graph *graph, tutti_node x,
                                    const tutti_norm_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_layer_norm(graph, x, options, y);
}

tutti_status tutti_layer_batch_norm(tutti_graph *graph, tutti_node x,
                                    const tutti_norm_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_batch_norm(graph, x, options, y);
}

tutti_status tutti_layer_attention(tutti_graph *graph, tutti_node x, tutti_node memory,
                                   const tutti_attention_options *options, tutti_node *y) {
    TT_REQUIRE(graph && options && y);
    return tt_layer_attention(graph, x, memory, options, y);
}

tutti_status tutti_layer_residual(tutti_graph *graph, tutti_node x, tutti_node branch,
                                  const char *name, tutti_node *y) {
    TT_REQUIRE(graph && y);
    return tt_layer_residual(graph, x, branch, name, y);
}

tutti_status tutti_layer_statistics_pooling(tutti_graph *graph, tutti_node x, const char *name,
                                            tutti_node *y) {
    TT_REQUIRE(graph && y);
    return tt_layer_statistics_pooling(graph, x, name, y);
}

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

/* Layers that rest on statistics of the training data. */
#include "layers/layers.h"

tutti_status tt_layer_normalize(tutti_graph *graph, tutti_node input, tutti_normalize_names names,
                                tutti_node *y) {
    tutti_node mean = 0, scale = 0;
    TT_TRY(TT_APPLY(graph, "mean", names.mean, &mean, input));
    TT_TRY(TT_APPLY(graph, "inverse_deviation", names.inverse_deviation, &scale, input));
    TT_TRY(TT_APPLY(graph, "minus", NULL, y, input, mean));
    return TT_APPLY(graph, "multiply", names.output, y, *y, scale);
}

tutti_status tt_layer_scaled_likelihood(tutti_graph *graph, tutti_node logits, tutti_node labels,
                                        tutti_likelihood_names names, tutti_node *y) {
    TT_TRY(TT_APPLY(graph, "mean", names.prior, y, labels));
    TT_TRY(TT_APPLY(graph, "log_prior", names.log_prior, y, *y));
    return TT_APPLY(graph, "minus", names.output, y, logits, *y);
}

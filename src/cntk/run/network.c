#include "cntk/run/network.h"

#include <math.h>
#include <stdio.h>

#include "tutti/layers.h"

enum { NAME_SIZE = 48 };

typedef struct layer_names {
    char weights[NAME_SIZE], bias[NAME_SIZE], product[NAME_SIZE], sum[NAME_SIZE];
    char output[NAME_SIZE], dropout[NAME_SIZE];
} layer_names;

/* Layer i computes H(i+1) from Wi*Hi+Bi. CNTK names the last product after H(i-1) instead. */
static layer_names name_layer(int i, bool is_last) {
    layer_names names;
    char input[NAME_SIZE / 3] = "features";
    if (i > 0) snprintf(input, sizeof input, "H%d", is_last ? i - 1 : i);
    snprintf(names.weights, NAME_SIZE, "W%d", i);
    snprintf(names.bias, NAME_SIZE, "B%d", i);
    snprintf(names.product, NAME_SIZE, "W%d*%s", i, input);
    snprintf(names.sum, NAME_SIZE, "W%d*%s+B%d", i, input, i);
    snprintf(names.output, NAME_SIZE, "H%d", i + 1);
    snprintf(names.dropout, NAME_SIZE, "DropH%d", i + 1);
    if (is_last) snprintf(names.output, NAME_SIZE, "HLast");
    return names;
}

/* CNTK holds the 0.05 as a float, which shows in the eighth digit of every weight. */
tutti_init tt_cntk_initial_weights(const tt_cntk_simple *network, size_t n_inputs) {
    if (network->uniform_init)
        return (tutti_init){TUTTI_INIT_UNIFORM, network->init_scale * (double)0.05F};
    return (tutti_init){TUTTI_INIT_NORMAL, network->init_scale * 0.2 / sqrt((double)n_inputs)};
}

static tutti_status add_layer(const tt_cntk_simple *network, size_t i, tutti_graph *graph,
                              tutti_node *x) {
    bool is_last = i + 2 == network->n_layers;
    layer_names names = name_layer((int)i, is_last);
    const tt_cntk_layer *layer = &network->layers[i + 1];
    tutti_dense_options dense = {
        .outputs = layer->size,
        .activation = layer->activation,
        .init = tt_cntk_initial_weights(network, network->layers[i].size),
        .names = {.weights = names.weights,
                  .bias = names.bias,
                  .product = names.product,
                  .sum = layer->activation ? names.sum : names.output,
                  .activation = layer->activation ? names.output : NULL},
    };
    TT_TRY(tutti_layer_dense(graph, *x, &dense, x));
    if (is_last || !network->dropout) return TUTTI_OK;
    tutti_node kept = *x;
    return tutti_graph_apply(graph, "dropout", names.dropout, &kept, 1, x);
}

static tutti_status add_criterion(tutti_graph *graph, const tt_cntk_criterion *criterion,
                                  tutti_role role, tutti_node logits, tutti_node labels) {
    tutti_node inputs[] = {logits, labels}, node = TUTTI_NO_NODE;
    TT_TRY(tutti_graph_apply(graph, criterion->op, criterion->name, inputs, 2, &node));
    return tutti_graph_mark(graph, node, role);
}

static tutti_status add_outputs(const tt_cntk_simple *network, tutti_graph *graph,
                                tutti_node logits, tutti_node labels) {
    static const tutti_likelihood_names names = {"Prior", "LogOfPrior", "ScaledLogLikelihood"};
    tutti_node output = logits, posterior = TUTTI_NO_NODE;
    if (network->need_prior)
        TT_TRY(tutti_layer_scaled_likelihood(graph, logits, labels, names, &output));
    TT_TRY(tutti_graph_apply(graph, "softmax", "PosteriorProb", &logits, 1, &posterior));
    return tutti_graph_mark(graph, output, TUTTI_ROLE_OUTPUT);
}

static tutti_status build_simple(const tt_cntk_simple *network, tutti_graph *graph) {
    static const tutti_normalize_names names = {"MeanOfFeatures", "InvStdOfFeatures",
                                                "MVNormalizedFeatures"};
    tutti_node x = TUTTI_NO_NODE, labels = TUTTI_NO_NODE;
    size_t last = network->n_layers - 1;
    TT_TRY(tutti_graph_input(graph, "features", network->layers[0].size, &x));
    TT_TRY(tutti_graph_input(graph, "labels", network->layers[last].size, &labels));
    if (network->normalize) TT_TRY(tutti_layer_normalize(graph, x, names, &x));
    if (network->type != TT_NET_SIMPLE) TT_TRY(tt_cntk_add_recurrent_layers(network, graph, &x));
    for (size_t i = 0; network->type == TT_NET_SIMPLE && i < last; i++)
        TT_TRY(add_layer(network, i, graph, &x));
    TT_TRY(add_criterion(graph, network->loss, TUTTI_ROLE_LOSS, x, labels));
    if (network->metric != network->loss)
        TT_TRY(add_criterion(graph, network->metric, TUTTI_ROLE_METRIC, x, labels));
    return add_outputs(network, graph, x, labels);
}

tutti_status tt_cntk_build_network(const tt_cntk_network *network, tutti_graph *graph) {
    if (network->script.book) return tt_sketchbook_build(network->script.book, graph);
    return tt_error_at(network->origin, build_simple(&network->simple, graph));
}

/* Layers that rest on means and variances. */
#include "layers/builder.h"
#include "layers/layers.h"

static const double usual_epsilon = 1e-5, usual_momentum = 0.1;

static tutti_node named(tt_builder *b, const char *op, const char *name, tt_inputs inputs) {
    return tt_add_named(b, op, name, inputs, (tt_settings){0});
}

tutti_status tt_layer_normalize(tutti_graph *graph, tutti_node input, tutti_normalize_names names,
                                tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, NULL);
    tutti_node mean = named(&b, "mean", names.mean, TT_IN(input));
    tutti_node scale = named(&b, "inverse_deviation", names.inverse_deviation, TT_IN(input));
    tutti_node centred = TT_OP(&b, "minus", input, mean);
    return tt_end_layer(&b, named(&b, "multiply", names.output, TT_IN(centred, scale)), y);
}

tutti_status tt_layer_scaled_likelihood(tutti_graph *graph, tutti_node logits, tutti_node labels,
                                        tutti_likelihood_names names, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, NULL);
    tutti_node prior = named(&b, "mean", names.prior, TT_IN(labels));
    tutti_node log_prior = named(&b, "log_prior", names.log_prior, TT_IN(prior));
    return tt_end_layer(&b, named(&b, "minus", names.output, TT_IN(logits, log_prior)), y);
}

static tutti_setting epsilon_of(const tutti_norm_options *options) {
    return TT_ONE("epsilon", options->epsilon != 0 ? options->epsilon : usual_epsilon);
}

static tutti_node gain_and_bias(tt_builder *b, tutti_node x) {
    size_t dim = tt_last_size(tt_shape_of(b, x));
    tutti_node gain = tt_add_row(b, "gain", dim, 1);
    tutti_node bias = tt_add_row(b, "b", dim, 0);
    return TT_OP(b, "plus", TT_OP(b, "multiply", x, gain), bias);
}

tutti_status tt_layer_layer_norm(tutti_graph *graph, tutti_node x,
                                 const tutti_norm_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    if (options->momentum != 0) tt_layer_fails(&b, "layer norm has no momentum");
    x = tt_add_with(&b, "standardize", TT_IN(x), TT_WITH(epsilon_of(options)));
    return tt_end_layer(&b, gain_and_bias(&b, x), y);
}

static tutti_node running(tt_builder *b, const char *part, size_t dim, double value) {
    return tt_add_named(b, "running", tt_part_name(b, part), (tt_inputs){0},
                        TT_WITH(TT_ONE("shape", dim), TT_ONE("value", value)));
}

tutti_status tt_layer_batch_norm(tutti_graph *graph, tutti_node x,
                                 const tutti_norm_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    size_t dim = tt_last_size(tt_shape_of(&b, x));
    tutti_node mean = running(&b, "mean", dim, 0);
    tutti_node variance = running(&b, "variance", dim, 1);
    double momentum = options->momentum != 0 ? options->momentum : usual_momentum;
    x = tt_add_with(&b, "batch_norm", TT_IN(x, mean, variance),
                    TT_WITH(epsilon_of(options), TT_ONE("momentum", momentum)));
    return tt_end_layer(&b, gain_and_bias(&b, x), y);
}

/* The epsilon keeps the gradient finite where the frames are all alike. */
tutti_status tt_layer_statistics_pooling(tutti_graph *graph, tutti_node x, const char *name,
                                         tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, name);
    tutti_node mean = TT_OP(&b, "mean_over_time", x);
    tutti_node centred = TT_OP(&b, "minus", x, TT_OP(&b, "broadcast_over_time", mean, x));
    tutti_node variance = TT_OP(&b, "mean_over_time", TT_OP(&b, "square", centred));
    tutti_node epsilon =
        tt_add_with(&b, "constant", (tt_inputs){0}, TT_WITH(TT_ONE("value", usual_epsilon)));
    tutti_node deviation = TT_OP(&b, "sqrt", TT_OP(&b, "plus", variance, epsilon));
    return tt_end_layer(&b, TT_OP(&b, "splice", mean, deviation), y);
}

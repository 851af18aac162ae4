/* Layers that are one matrix. */
#include "layers/builder.h"
#include "layers/layers.h"

tutti_status tt_layer_dense(tutti_graph *graph, tutti_node x, const tutti_dense_options *options,
                            tutti_node *y) {
    const tt_settings none = {0};
    tt_builder b = tt_begin_layer(graph, NULL);
    size_t inputs = tt_last_size(tt_shape_of(&b, x)), outputs = options->outputs;
    tutti_node w = tt_add_parameter(&b, options->names.weights, outputs, inputs,
                                    tt_init_for(options->init, inputs));
    tutti_node bias = tt_add_parameter(&b, options->names.bias, 1, outputs, (tutti_init){0});
    x = tt_add_named(&b, "times", options->names.product, TT_IN(w, x), none);
    x = tt_add_named(&b, "plus", options->names.sum, TT_IN(x, bias), none);
    if (options->activation)
        x = tt_add_named(&b, options->activation, options->names.activation, TT_IN(x), none);
    return tt_end_layer(&b, x, y);
}

tutti_status tt_layer_embedding(tutti_graph *graph, tutti_node x,
                                const tutti_embedding_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    bool is_default = options->init.kind == TUTTI_INIT_CONSTANT && options->init.scale == 0;
    size_t classes = tt_last_size(tt_shape_of(&b, x));
    tutti_node rows =
        tt_add_parameter(&b, tt_part_name(&b, "E"), classes, options->outputs,
                         is_default ? (tutti_init){TUTTI_INIT_NORMAL, 1} : options->init);
    return tt_end_layer(&b, TT_OP(&b, "embedding", rows, x), y);
}

tutti_status tt_layer_residual(tutti_graph *graph, tutti_node x, tutti_node branch,
                               const char *name, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, name);
    size_t inputs = tt_last_size(tt_shape_of(&b, x)),
           outputs = tt_last_size(tt_shape_of(&b, branch));
    if (inputs != outputs) {
        tutti_node w = tt_add_parameter(&b, tt_part_name(&b, "W"), outputs, inputs,
                                        tt_init_for((tutti_init){0}, inputs));
        x = TT_OP(&b, "times", w, x);
    }
    return tt_end_layer(&b, TT_OP(&b, "plus", branch, x), y);
}

#include "layers/layers.h"

#include "graph/op.h"

tutti_status tt_layer_dense(tutti_graph *graph, tutti_node x, const tutti_dense_options *options,
                            tutti_node *y) {
    TT_TRY(tt_graph_check_node(graph, x));
    tt_node weights = {&tt_op_parameter, options->names.weights,
                       .shape = {options->outputs, tt_graph_node(graph, x)->shape.dim},
                       .init = options->init};
    tt_node bias = {&tt_op_parameter, options->names.bias, .shape = {1, options->outputs}};
    tutti_node w = 0, b = 0;
    TT_TRY(tt_graph_add(graph, weights, &w));
    TT_TRY(tt_graph_add(graph, bias, &b));
    TT_TRY(TT_APPLY(graph, "times", options->names.product, y, w, x));
    TT_TRY(TT_APPLY(graph, "plus", options->names.sum, y, *y, b));
    if (!options->activation) return TUTTI_OK;
    return TT_APPLY(graph, options->activation, options->names.activation, y, *y);
}

#include "layers/builder.h"
#include "layers/layers.h"

tutti_status tt_layer_attention(tutti_graph *graph, tutti_node x, tutti_node memory,
                                const tutti_attention_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    x = tt_add_flattening(&b, x);
    memory = tt_add_flattening(&b, memory);
    size_t outputs = tt_last_size(tt_shape_of(&b, x)), dim = options->dim ? options->dim : outputs;
    tutti_node queries = tt_add_affine(&b, "query.", x, dim, options->init);
    tutti_node keys = tt_add_affine(&b, "key.", memory, dim, options->init);
    tutti_node values = tt_add_affine(&b, "value.", memory, dim, options->init);
    tutti_node found = tt_add_with(&b, "attention", TT_IN(queries, keys, values),
                                   TT_WITH(TT_ONE("heads", tt_at_least_one(options->heads)),
                                           TT_ONE("causal", options->causal)));
    return tt_end_layer(&b, tt_add_affine(&b, "output.", found, outputs, options->init), y);
}

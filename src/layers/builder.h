/* What layers add their nodes with. The first failure sticks, later calls do nothing, and the end
 * takes all of the layer's nodes out again. So a layer reads as its formula. */
#ifndef TUTTI_LAYERS_BUILDER_H
#define TUTTI_LAYERS_BUILDER_H

#include "graph/graph.h"

typedef struct tt_builder {
    tutti_graph *graph;
    const char *name;  /* of the layer; may be NULL */
    const char *scope; /* before the names of its nodes; if NULL, those are made up */
    size_t first_node;
    tutti_status status;
} tt_builder;

tt_builder tt_begin_layer(tutti_graph *graph, const char *name);
/* Gives `result` the layer's name, if it has one. */
TT_MUST_USE tutti_status tt_end_layer(tt_builder *b, tutti_node result, tutti_node *y);

/* "SCOPE.part", or NULL without a scope. */
const char *tt_part_name(tt_builder *b, const char *part);
/* A single value if there is no such node, which is then a failure. */
tt_shape tt_shape_of(tt_builder *b, tutti_node node);
void tt_layer_fails(tt_builder *b, const char *why);

#define TT_LIST(list, type, ...)                                                                   \
    ((list){(const type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)})
#define TT_IN(...) TT_LIST(tt_inputs, tutti_node, __VA_ARGS__)
#define TT_WITH(...) TT_LIST(tt_settings, tutti_setting, __VA_ARGS__)
#define TT_ONE(name, value) ((tutti_setting){name, 1, {(double)(value)}})
#define TT_TWO(name, first, second) ((tutti_setting){name, 2, {(double)(first), (double)(second)}})

tutti_node tt_add_named(tt_builder *b, const char *op, const char *name, tt_inputs inputs,
                        tt_settings settings);
static inline tutti_node tt_add_with(tt_builder *b, const char *op, tt_inputs inputs,
                                     tt_settings settings) {
    return tt_add_named(b, op, NULL, inputs, settings);
}
#define TT_OP(b, op, ...) tt_add_with(b, op, TT_IN(__VA_ARGS__), (tt_settings){0})

tutti_node tt_add_parameter(tt_builder *b, const char *name, size_t rows, size_t dim,
                            tutti_init init);
/* A parameter "SCOPE.part" of one row, with one value throughout. */
tutti_node tt_add_row(tt_builder *b, const char *part, size_t dim, double value);
/* x W^T + b, with the parameters "SCOPE.PREFIXW" and "SCOPE.PREFIXb". */
tutti_node tt_add_affine(tt_builder *b, const char *prefix, tutti_node x, size_t outputs,
                         tutti_init init);
/* x itself if its samples have one dimension already. */
tutti_node tt_add_flattening(tt_builder *b, tutti_node x);
/* x itself if `activation` is NULL. */
tutti_node tt_add_activation(tt_builder *b, const char *activation, tutti_node x);

/* `init`, unless that is all zeros. */
tutti_init tt_init_for(tutti_init init, size_t inputs);

static inline size_t tt_at_least_one(size_t size) {
    return size ? size : 1;
}

#endif

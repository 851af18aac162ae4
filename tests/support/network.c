#include "support/network.h"

#include "graph/op.h"
#include "support/support.h"

static const tutti_init spread = {TUTTI_INIT_UNIFORM, 0.7};

tutti_graph *new_graph(void) {
    tutti_graph *graph = NULL;
    assert_ok(tutti_graph_create(&graph));
    return graph;
}

tutti_node input(tutti_graph *graph, const char *name, size_t dim) {
    tutti_node node = 0;
    assert_ok(tutti_graph_input(graph, name, dim, &node));
    return node;
}

tutti_node parameter(tutti_graph *graph, size_t rows, size_t dim) {
    tutti_node node = 0;
    assert_ok(tutti_graph_parameter(graph, NULL, rows, dim, spread, &node));
    return node;
}

tutti_node dense(tutti_graph *graph, tutti_node x, size_t outputs, const char *activation) {
    assert_ok(tutti_layer_dense(graph, x, &(tutti_dense_options){outputs, activation, spread}, &x));
    return x;
}

tutti_node apply(tutti_graph *graph, const char *op, tutti_node a, tutti_node b) {
    const tt_op *found = NULL;
    assert_ok(tt_op_find(op, &found));
    assert_ok(tutti_graph_apply(graph, op, NULL, (tutti_node[]){a, b}, found->n_inputs, &a));
    return a;
}

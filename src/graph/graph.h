/* The graph: an array of nodes, each after its inputs. It holds no values. */
#ifndef TUTTI_GRAPH_GRAPH_H
#define TUTTI_GRAPH_GRAPH_H

#include "base/arena.h"
#include "base/array.h"
#include "tutti/graph.h"

enum { TT_MAX_INPUTS = 2 };

typedef struct tt_shape {
    size_t rows; /* 0 means one for each sample */
    size_t dim;
} tt_shape;

typedef struct tt_node {
    const struct tt_op *op;
    const char *name;
    tutti_node inputs[TT_MAX_INPUTS];
    tt_shape shape; /* given for inputs and parameters, and inferred for the rest */
    tutti_init init;
    unsigned roles;
} tt_node;

struct tutti_graph {
    tt_arena arena;
    TT_ARRAY(tt_node) nodes;
};

TT_MUST_USE tutti_status tt_graph_create(tutti_graph **graph);
TT_MUST_USE tutti_status tt_graph_copy(const tutti_graph *graph, tutti_graph **copy);
void tt_graph_destroy(tutti_graph *graph);

/* The one way in: checks the node's name, inputs, shape and roles, then appends it. */
TT_MUST_USE tutti_status tt_graph_add(tutti_graph *graph, tt_node node, tutti_node *added);
TT_MUST_USE tutti_status tt_graph_apply(tutti_graph *graph, const char *op, const char *name,
                                        const tutti_node *inputs, size_t n_inputs,
                                        tutti_node *added);
TT_MUST_USE tutti_status tt_graph_mark(tutti_graph *graph, tutti_node node, unsigned roles);

/* Fail with a message unless the number is a node, or a node with one value for each sample. */
TT_MUST_USE tutti_status tt_graph_check_node(const tutti_graph *graph, tutti_node node);
TT_MUST_USE tutti_status tt_graph_check_score(const tutti_graph *graph, tutti_node node);

/* Both give TUTTI_NO_NODE if there is none. */
tutti_node tt_graph_find(const tutti_graph *graph, const char *name);
tutti_node tt_graph_first_with_role(const tutti_graph *graph, tutti_role role);

static inline tutti_node tt_graph_size(const tutti_graph *graph) {
    return (tutti_node)graph->nodes.count;
}

static inline const tt_node *tt_graph_node(const tutti_graph *graph, tutti_node node) {
    return &graph->nodes.items[node];
}

/* Of a fixed value. */
static inline size_t tt_node_elements(const tt_node *node) {
    return node->shape.rows * node->shape.dim;
}

#endif

/* The graph: an array of nodes, each after its inputs, except that a placeholder comes before the
 * node that it stands for. It holds no values. */
#ifndef TUTTI_GRAPH_GRAPH_H
#define TUTTI_GRAPH_GRAPH_H

#include "base/arena.h"
#include "graph/shape.h"

enum { TT_MAX_INPUTS = 8, TT_MAX_SETTINGS = 5 };

typedef struct tt_node {
    const struct tt_op *op;
    const char *name;
    size_t n_inputs;
    tutti_node inputs[TT_MAX_INPUTS];
    tutti_setting settings[TT_MAX_SETTINGS]; /* in the order of the op's, with the defaults */
    tt_shape shape; /* given for inputs and parameters, and inferred for the rest */
    tutti_init init;
    double rate_multiplier; /* of a parameter */
    unsigned roles;
} tt_node;

/* Inputs or settings, to pass on as one argument. */
typedef struct tt_inputs {
    const tutti_node *items;
    size_t count;
} tt_inputs;
typedef struct tt_settings {
    const tutti_setting *items;
    size_t count;
} tt_settings;

struct tutti_graph {
    tt_arena arena;
    TT_ARRAY(tt_node) nodes;
};

TT_MUST_USE tutti_status tt_graph_create(tutti_graph **graph);
TT_MUST_USE tutti_status tt_graph_copy(const tutti_graph *graph, tutti_graph **copy);
/* As tutti_graph_import. */
TT_MUST_USE tutti_status tt_graph_import(tutti_graph *graph, const tutti_graph *from,
                                         tt_inputs roots, tutti_node *map);
void tt_graph_destroy(tutti_graph *graph);

/* The one way in: checks the node's name, inputs, shape and roles, then appends it. A placeholder
 * comes in unbound. */
TT_MUST_USE tutti_status tt_graph_add(tutti_graph *graph, tt_node node, tutti_node *added);
TT_MUST_USE tutti_status tt_graph_input(tutti_graph *graph, const char *name, size_t dim,
                                        const char *axis, tutti_node *added);
TT_MUST_USE tutti_status tt_graph_parameter(tutti_graph *graph, const char *name, size_t rows,
                                            size_t dim, tutti_init init, tutti_node *added);
TT_MUST_USE tutti_status tt_graph_scale_rate(tutti_graph *graph, tutti_node parameter,
                                             double multiplier);
TT_MUST_USE tutti_status tt_graph_apply(tutti_graph *graph, const char *op, const char *name,
                                        tt_inputs inputs, tt_settings settings, tutti_node *added);
/* As tutti_graph_bind. */
TT_MUST_USE tutti_status tt_graph_bind(tutti_graph *graph, tutti_node placeholder, tutti_node node);
TT_MUST_USE tutti_status tt_graph_rename(tutti_graph *graph, tutti_node node, const char *name);
TT_MUST_USE tutti_status tt_graph_mark(tutti_graph *graph, tutti_node node, unsigned roles);

/* Fail with a message unless the number is a node, or a node with one value for each sample. */
TT_MUST_USE tutti_status tt_graph_check_node(const tutti_graph *graph, tutti_node node);
TT_MUST_USE tutti_status tt_graph_check_score(const tutti_graph *graph, tutti_node node);

/* Sets `needed[n]` for these nodes, and for all whose values a program needs to compute them. */
TT_MUST_USE tutti_status tt_graph_mark_needed(const tutti_graph *graph, tt_inputs nodes,
                                              bool *needed);

/* Both give TUTTI_NO_NODE if there is none. */
tutti_node tt_graph_find(const tutti_graph *graph, const char *name);
tutti_node tt_graph_first_with_role(const tutti_graph *graph, tutti_role role);

static inline tutti_node tt_graph_size(const tutti_graph *graph) {
    return (tutti_node)graph->nodes.count;
}

static inline const tt_node *tt_graph_node(const tutti_graph *graph, tutti_node node) {
    return &graph->nodes.items[node];
}

/* A setting that is one number. */
static inline double tt_setting_of(const tt_node *node, size_t setting) {
    return node->settings[setting].values[0];
}

/* Whether the two compute the same from the same inputs, under the same name. */
bool tt_same_node(const tt_node *a, const tt_node *b);

/* Of a fixed value. */
static inline size_t tt_node_elements(const tt_node *node) {
    return node->shape.rows * node->shape.dim;
}

#endif

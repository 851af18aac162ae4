/* The parts of building a graph from sketches. */
#ifndef TUTTI_CNTK_SCRIPT_NETWORK_BUILDER_H
#define TUTTI_CNTK_SCRIPT_NETWORK_BUILDER_H

#include "cntk/script/network/sketch.h"

typedef struct tt_sketch_state {
    bool is_built;
    tutti_node node;
    size_t visit, earliest; /* Tarjan's numbers, from 1 */
    bool is_pending;        /* it is on the stack */
    tutti_node placeholder; /* of a delay in a loop; otherwise 0, which is never one */
    size_t guessed_dim;     /* in a loop */
} tt_sketch_state;

struct tt_graph_builder {
    tutti_graph *graph;
    bool is_probe; /* it owns the graph, and the sketches have no names yet */
    tt_text name;
    size_t n_visits, n_pending;
    const tt_sketch *pending[TT_MAX_SKETCHES];
    tt_sketch_state states[TT_MAX_SKETCHES];
};

static inline tt_sketch_state *tt_state_of(tt_graph_builder *b, const tt_sketch *sketch) {
    return &b->states[sketch->number];
}

/* All zero unless it is built. */
tutti_node_info tt_built_info(tt_graph_builder *b, const tt_sketch *sketch);
/* The sketch's name, or that of a further node that it needs. Valid until the next call. */
const char *tt_built_name(tt_graph_builder *b, const tt_sketch *sketch, const char *part);

/* Adds a sketch whose inputs are there, but for parameters. */
TT_MUST_USE tutti_status tt_build_node(tt_graph_builder *b, const tt_sketch *sketch);
/* Adds the members of a loop, in the order of their making. All else that they need is there. */
TT_MUST_USE tutti_status tt_build_loop(tt_graph_builder *b, const tt_sketch *const *members,
                                       size_t n_members);

/* How the first node that reads a parameter does so, which settles its layout and open sizes. */
typedef struct tt_parameter_use {
    enum { TT_USED_AS_IT_IS, TT_USED_AS_WEIGHTS, TT_USED_AS_TABLE, TT_USED_ON_SAMPLES } kind;
    size_t size; /* of what it meets; 0 if unknown */
} tt_parameter_use;

/* Does nothing for one that is there. */
TT_MUST_USE tutti_status tt_build_parameter(tt_graph_builder *b, const tt_sketch *parameter,
                                            tt_parameter_use use);

#endif

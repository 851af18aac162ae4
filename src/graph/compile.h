/* A graph in, a flat program out: forward, backward, and then the passes of passes.h. */
#ifndef TUTTI_GRAPH_COMPILE_H
#define TUTTI_GRAPH_COMPILE_H

#include "graph/emit.h"
#include "graph/layout.h"

typedef struct tt_goal {
    const tutti_node *outputs; /* these become the program's outputs, in order */
    size_t n_outputs;
    tt_mode mode;
    const bool *frozen; /* by node: parameters without gradient, moments that stay; may be NULL */
} tt_goal;

/* Unless it is 0, `sparse_cols[node]` says that an input is fed as a sparse operand with so many
 * columns (backend/fused.h). The program's inputs are indexed by node too. The caller frees the
 * program, also after a failure. */
TT_MUST_USE tutti_status tt_compile(const tutti_graph *graph, const tt_layout *layout, tt_goal goal,
                                    const size_t *sparse_cols, tt_program *program);

#endif

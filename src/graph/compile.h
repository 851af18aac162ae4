/* A graph in, a flat program out: forward, backward, pruning, fusion and the memory plan. */
#ifndef TUTTI_GRAPH_COMPILE_H
#define TUTTI_GRAPH_COMPILE_H

#include "backend/program.h"
#include "graph/layout.h"

typedef struct tt_goal {
    const tutti_node *outputs; /* these become the program's outputs, in order */
    size_t n_outputs;
    bool training;      /* also compute the gradient of outputs[0], summed over the samples */
    const bool *frozen; /* by node: parameters that need no gradient; may be NULL */
} tt_goal;

/* `fed_classes[node]` says that an input gets one class for each sample, not a dense row. The
 * program's inputs are indexed by node too. The caller frees the program, also after a failure. */
TT_MUST_USE tutti_status tt_compile(const tutti_graph *graph, const tt_layout *layout, tt_goal goal,
                                    const bool *fed_classes, tt_program *program);

/* The passes, in their order. Each expects temporaries that are written once and numbered. */
TT_MUST_USE tutti_status tt_prune(tt_program *program, size_t n_temporaries);
TT_MUST_USE tutti_status tt_fuse(tt_program *program, size_t n_temporaries);
TT_MUST_USE tutti_status tt_plan_memory(tt_program *program, size_t n_temporaries);

#endif

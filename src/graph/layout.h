/* Where a graph's stored values lie in one flat buffer. The parameters come first, in the order in
 * which backward finishes their gradients, so that the front of the gradient buffer can travel
 * while the rest is still being computed. The measured statistics follow, then the running ones. */
#ifndef TUTTI_GRAPH_LAYOUT_H
#define TUTTI_GRAPH_LAYOUT_H

#include "graph/graph.h"

typedef struct tt_tensor {
    tutti_node node;
    const char *name;
    tt_shape shape;
    size_t offset, count;      /* in elements; there may be zeros after it, for alignment */
    tutti_node first_consumer; /* backward is done with it after this node */
} tt_tensor;

typedef struct tt_layout {
    TT_ARRAY(tt_tensor) tensors;
    size_t n_parameters, n_measured; /* of the tensors */
    size_t parameter_elements;       /* the length of the gradient buffer */
    size_t elements;
} tt_layout;

TT_MUST_USE tutti_status tt_layout_build(const tutti_graph *graph, tt_layout *layout);
void tt_layout_free(tt_layout *layout);

/* The gradient of a large matrix can be finished in *bands* of so many rows, of which the first
 * travel while the others are computed. */
size_t tt_band_rows(size_t rows, size_t cols);

/* Whether nothing but alignment lies between them. */
bool tt_tensors_adjoin(const tt_tensor *first, const tt_tensor *second);

/* NULL for a node that is not stored. */
const tt_tensor *tt_layout_find(const tt_layout *layout, tutti_node node);

#endif

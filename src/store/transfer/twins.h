/* A network's values as PyTorch's modules hold them. Layers are recognised by their wiring, so it
 * does not matter what built them. Import and export both follow this one description. */
#ifndef TUTTI_STORE_TRANSFER_TWINS_H
#define TUTTI_STORE_TRANSFER_TWINS_H

#include "base/notice.h"
#include "graph/graph.h"
#include "store/tensor_file.h"

/* A tensor of a state dict. */
typedef struct tt_twin {
    const char *name;
    tt_sizes sizes;
} tt_twin;

/* A run of a node's values, and where it lies in a twin. */
typedef struct tt_piece {
    tutti_node node;
    size_t first, count;
    size_t twin, at;
    /* A convolution's row is taps x channels here, and channels x taps there. Else both are 0. */
    size_t taps, channels;
    bool is_addend; /* PyTorch's second bias: it is added on import, and is 0 on export */
} tt_piece;

typedef struct tt_twins {
    TT_ARRAY(tt_twin) tensors;
    TT_ARRAY(tt_piece) pieces;
    bool *has_twin;           /* by node */
    const tt_node *odd_start; /* a cell whose first state is not 0; or NULL */
    tt_arena arena;
} tt_twins;

/* Free them even after a failure. */
TT_MUST_USE tutti_status tt_twins_find(const tutti_graph *graph, tt_twins *twins);
void tt_twins_warn_of_start(const tt_twins *twins, tt_notifier notifier);
void tt_twins_free(tt_twins *twins);

/* The place in its twin of a piece's value number `index`. */
static inline size_t tt_twin_place(const tt_piece *piece, size_t index) {
    if (!piece->taps) return piece->at + index;
    size_t column = index % (piece->taps * piece->channels);
    return piece->at + index - column + column % piece->channels * piece->taps +
           column / piece->channels;
}

#endif

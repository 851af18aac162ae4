/* What the files that recognise layers share. The first failure sticks. */
#ifndef TUTTI_STORE_TRANSFER_FINDER_H
#define TUTTI_STORE_TRANSFER_FINDER_H

#include "graph/op.h"
#include "store/transfer/twins.h"

typedef struct tt_finder {
    const tutti_graph *graph;
    tt_twins *twins;
    tutti_status status;
} tt_finder;

/* These three accept TUTTI_NO_NODE. */
bool tt_has_op(const tt_finder *f, tutti_node node, const char *op);
tutti_node tt_input_of(const tt_finder *f, tutti_node node, size_t input);
/* Whether it is a parameter that has no twin yet. */
bool tt_is_free(const tt_finder *f, tutti_node node);

static inline tt_shape tt_shape_at(const tt_finder *f, tutti_node node) {
    return tt_graph_node(f->graph, node)->shape;
}

/* The operands of plus(times(weights, x), bias). Those that are not there are TUTTI_NO_NODE. */
typedef struct tt_affine {
    tutti_node weights, x, bias;
} tt_affine;
tt_affine tt_affine_ending_in(const tt_finder *f, tutti_node result);

/* The name of the module that holds a tensor, such as "lstm" for "lstm.forwards.H" with the `part`
 * "forwards.H". NULL if the tensor's name does not end so. */
const char *tt_module_before(tt_finder *f, tutti_node node, const char *part);
/* The same, but where that fails or "MODULE.tensor" is taken, the node's whole name. */
const char *tt_module_of(tt_finder *f, tutti_node node, const char *part, const char *tensor);

/* Starts the twin "MODULE.TENSOR+ENDING", which the next pieces fill from its start. */
void tt_add_twin(tt_finder *f, const char *module, const char *tensor, const char *ending,
                 tt_sizes sizes);
/* Takes the piece's `node`, `first` and `count`, which is the whole node if it is 0. */
void tt_add_piece(tt_finder *f, tt_piece piece);

#define TT_VECTOR(n) ((tt_sizes){1, {n}})
#define TT_MATRIX(rows, cols) ((tt_sizes){2, {rows, cols}})

/* cells.c */
void tt_find_lstm_twins(tt_finder *f, tutti_node cell);
void tt_find_gru_twins(tt_finder *f, tutti_node cell);

#endif

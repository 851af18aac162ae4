/* Ops of the caller's own, computed by callbacks. They work sample by sample, so also in a loop.
 *
 * A model file holds such an op's name, never its code. It loads only in a process that has
 * registered that name. */
#ifndef TUTTI_CUSTOM_H
#define TUTTI_CUSTOM_H

#include "tutti/status.h"

/* Rows follow one another without padding. */
typedef struct tutti_matrix {
    double *values;
    size_t n_rows, dim;
} tutti_matrix;

/* The first input has a row for each sample, and so has the output. Any other has the same rows, or
 * is a fixed matrix. No call is made without rows. */
typedef struct tutti_custom_call {
    const tutti_matrix *inputs;
    size_t n_inputs;
    tutti_matrix output;          /* `forward` fills it in */
    tutti_matrix output_gradient; /* the rest is for `backward` */
    size_t input;                 /* whose gradient is wanted */
    tutti_matrix input_gradient;  /* zeros, to fill in; for a fixed input, summed over the rows */
} tutti_custom_call;

/* Runs on the thread that called tutti. Returns NULL, or else what went wrong. */
typedef const char *(*tutti_custom_function)(const tutti_custom_call *call, void *user);

typedef struct tutti_custom_op {
    const char *name; /* not that of a built-in op */
    size_t n_inputs;  /* from 1 to 8 */
    size_t dim;       /* of the output; 0 for the shape of the first input */
    tutti_custom_function forward;
    tutti_custom_function backward; /* if NULL, no gradient passes, as through a metric */
    void *user;
} tutti_custom_op;

/* Makes the op known to tutti_graph_apply and tutti_model_load, for the rest of the process. A name
 * that is registered again has its new meaning for the nodes that are added afterwards. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_op_register(const tutti_custom_op *op);

#endif

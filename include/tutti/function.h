/* Data-parallel functions: the workers share out a batch, and each gets the results for all of it.
 *
 * A function can also compute the op "gradient" (loss, parameter; local=0): the gradient of the
 * loss's mean over the whole batch or, with local=1, over this worker's share. It is a fixed value
 * like any other, so an update can be written with it:
 *
 *     minus(W, scale(gradient(loss, W); factor=0.1)) */
#ifndef TUTTI_FUNCTION_H
#define TUTTI_FUNCTION_H

#include "tutti/collectives.h"
#include "tutti/model.h"

typedef struct tutti_function tutti_function;

/* A value per sample is reduced over all rows, to one row; or gathered, in the batch's order. The
 * mean of a loss that weighs its samples, such as "ctc", is per unit of that weight.
 * A fixed value comes as this worker has it, under TUTTI_MEAN. A gradient may also be TUTTI_SUM. */
typedef struct tutti_output {
    tutti_node node;
    tutti_reduction reduction;
} tutti_output;

/* After each call the stored node `target` takes the fixed value of `node`. */
typedef struct tutti_update {
    tutti_node target, node;
} tutti_update;

typedef struct tutti_function_options {
    const tutti_output *outputs;
    size_t n_outputs;
    const tutti_update *updates; /* all of which, like the outputs, see the old values */
    size_t n_updates;
    /* Nodes whose arrays are not shared out, and not indexed. A parameter takes its array as its
     * value. An input's array is one row, which stands for every item. */
    const tutti_node *broadcast;
    size_t n_broadcast;
    /* With a gradient the network runs as in training, and otherwise as in evaluation. */
    double dropout;
    uint64_t seed;
} tutti_function_options;

TUTTI_API TUTTI_MUST_USE tutti_status tutti_function_create(tutti_job *job, tutti_model *model,
                                                            const tutti_function_options *options,
                                                            tutti_function **function);
TUTTI_API void tutti_function_destroy(tutti_function *function);

/* Collective. Each worker runs its share in `n_slices` parts (0 means 1), which saves memory and
 * changes only the rounding. Points `results` to an array for each output, valid until the next
 * call; they hold doubles if the model computes in those, and floats otherwise. Workers that pass
 * different whole batches get TUTTI_ERR_WORKERS. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_function_call(tutti_function *function,
                                                          const tutti_batch *batch, size_t n_slices,
                                                          const tutti_array **results);

#endif

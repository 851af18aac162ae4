/* Running a model on arrays. It needs no job and no MPI.
 *
 * A handle serves one thread at a time. Any number of handles may run at once on one model, whose
 * values they share, so long as nothing changes those meanwhile. */
#ifndef TUTTI_INFERENCE_H
#define TUTTI_INFERENCE_H

#include "tutti/array.h"
#include "tutti/model.h"

typedef struct tutti_inference tutti_inference;

typedef struct tutti_inference_options {
    const tutti_node *nodes; /* by default, those with TUTTI_ROLE_OUTPUT */
    size_t n_nodes;
    int threads; /* the model's by default */
    /* Each run is the next chunk of the same sequences, and the results are those that the whole
     * sequences would give. A node that needs later frames is refused. Where a network subsamples,
     * every chunk but the last must be a multiple of its stride. */
    bool streams;
} tutti_inference_options;

/* `options` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_inference_create(tutti_model *model,
                                                             const tutti_inference_options *options,
                                                             tutti_inference **inference);
TUTTI_API void tutti_inference_destroy(tutti_inference *inference);

/* Points `results` to an array for each node, valid until the next run. They hold doubles if the
 * model computes in those, and floats otherwise. In a stream, rows without lengths are a chunk of
 * one sequence. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_inference_run(tutti_inference *inference,
                                                          const tutti_batch *batch,
                                                          const tutti_array **results);
/* The next chunk begins new sequences. */
TUTTI_API void tutti_inference_restart(tutti_inference *inference);

#endif

/* The shards of a checkpoint that other workers saved, or another method. Each is read by one of
 * the present workers, and what they hold is merged through sums. */
#ifndef TUTTI_SYNC_HERITAGE_H
#define TUTTI_SYNC_HERITAGE_H

#include "comm/comm.h"
#include "store/tensor_file.h"

typedef struct tt_inherited_shard {
    size_t worker; /* that saved it */
    tt_tensor_file file;
} tt_inherited_shard;

typedef struct tt_heritage {
    tt_comm *comm;
    size_t n_workers; /* that saved the checkpoint */
    const tt_inherited_shard *shards;
    size_t n_shards;     /* that this worker reads */
    const tt_state *own; /* this worker's */
    bool is_mid_epoch;   /* so the models may differ */
    bool is_regrouped;   /* other parameters are exchanged now, so no block can go on */
} tt_heritage;

/* All are collective. An array is sought as "PREFIX/its name", or by its name with a NULL prefix.
 */

/* Sets the array to the mean of the workers' own, if they had it. Unless NULL, `weights` names an
 * array whose first value is a worker's weight. */
TT_MUST_USE tutti_status tt_heritage_mean(const tt_heritage *heritage, const char *prefix,
                                          const tt_array *array, const char *weights);
/* Puts the array together from equal stripes, as tt_share cuts them. */
TT_MUST_USE tutti_status tt_heritage_join(const tt_heritage *heritage, const char *prefix,
                                          const tt_array *array);

#endif

/* A *replica* is device memory for one value of each of a learner's parameters. It has no gaps, so
 * it travels in one piece. */
#ifndef TUTTI_SYNC_REPLICA_H
#define TUTTI_SYNC_REPLICA_H

#include "sync/sync.h"

size_t tt_replica_count(const tt_sync *sync);
tt_comm_type tt_replica_type(const tt_sync *sync);

/* It starts as zeros. With a `state`, it is added to that, each tensor as "NAME/TENSOR". */
TT_MUST_USE tutti_status tt_replica_open(const tt_sync *sync, const char *name, tt_state *state,
                                         void **replica);
void tt_replica_close(const tt_sync *sync, void *replica);

/* out = a x + b y, as tt_blend. Each is a replica, or else the model's values. */
void tt_replica_blend(const tt_sync *sync, void *out, double a, const void *x, double b,
                      const void *y);

static inline void tt_replica_copy(const tt_sync *sync, void *to, const void *from) {
    tt_replica_blend(sync, to, 1, from, 0, NULL);
}

/* Collective. As tt_heritage_mean, for each tensor of a replica or of the model's values. */
TT_MUST_USE tutti_status tt_replica_inherit(const tt_sync *sync, const tt_heritage *heritage,
                                            const char *name, void *replica, const char *weights);
/* Collective. Replaces it by its sum over all workers. */
TT_MUST_USE tutti_status tt_replica_sum(const tt_sync *sync, void *replica);

#endif

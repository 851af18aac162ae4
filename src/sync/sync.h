/* How workers agree on a learner's tensors. Each method is one file that fills in this table. */
#ifndef TUTTI_SYNC_SYNC_H
#define TUTTI_SYNC_SYNC_H

#include "comm/comm.h"
#include "store/model.h"

/* What a method works on. */
typedef struct tt_sync_scope {
    tt_comm *comm;
    tutti_model *model;
    void *gradients;
    const tt_tensor *tensors; /* in the order in which backward finishes them */
    size_t n_tensors;
} tt_sync_scope;

typedef struct tt_sync {
    const struct tt_sync_method *method;
    tt_sync_scope scope;
} tt_sync;

typedef struct tt_sync_method {
    size_t size; /* of the method's own struct, which starts with a tt_sync */
    /* During backward, for each tensor in turn: this worker's gradient of it is complete. */
    tutti_status (*gradient_ready)(tt_sync *sync, size_t tensor);
    /* After backward. Leaves the gradients that the learner is to apply. */
    tutti_status (*finish_gradients)(tt_sync *sync);
} tt_sync_method;

extern const tt_sync_method tt_sync_gradients;

#endif

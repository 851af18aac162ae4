/* Data-parallel SGD: every worker gets the exact sum of all workers' gradients. Tensors travel in
 * buckets, each as soon as backward has finished it. */
#include "sync/sync.h"

/* Below this, a message's latency costs more than waiting for the next tensor does. */
enum { LEAST_BUCKET_ELEMENTS = 64 * 1024 };

typedef struct gradient_sync {
    tt_sync base;
    size_t first_unsent; /* tensor */
    tt_ticket last_ticket;
} gradient_sync;

static tutti_status gradient_ready(tt_sync *sync, size_t tensor) {
    gradient_sync *self = (gradient_sync *)sync;
    const tt_sync_scope *scope = &sync->scope;
    size_t begin = scope->tensors[self->first_unsent].offset;
    bool run_goes_on = tensor + 1 < scope->n_tensors &&
                       tt_tensors_adjoin(&scope->tensors[tensor], &scope->tensors[tensor + 1]);
    size_t count = scope->tensors[tensor].offset + scope->tensors[tensor].count - begin;
    if (count < LEAST_BUCKET_ELEMENTS && run_goes_on) return TUTTI_OK;
    self->first_unsent = (tensor + 1) % scope->n_tensors;
    const tt_device *device = scope->model->device;
    return tt_comm_start_sum(
        scope->comm, TT_FOR_GRADIENTS, tt_device_at(device, scope->gradients, begin), count,
        device->type == TT_DOUBLE ? TT_COMM_DOUBLE : TT_COMM_FLOAT, &self->last_ticket);
}

static tutti_status finish_gradients(tt_sync *sync, tt_step_counts counts, double *n_samples) {
    *n_samples = counts.global;
    return tt_comm_wait(sync->scope.comm, ((gradient_sync *)sync)->last_ticket);
}

static bool is_exact(const tutti_sync_options *options) {
    return options->gradients.compression == TUTTI_COMPRESSION_BITS;
}

const tt_sync_method tt_sync_gradients = {
    .size = sizeof(gradient_sync),
    .is_exact = is_exact,
    .gradient_ready = gradient_ready,
    .finish_gradients = finish_gradients,
};

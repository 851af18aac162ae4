#include "sync/replica.h"

size_t tt_replica_count(const tt_sync *sync) {
    size_t count = 0;
    for (size_t i = 0; i < sync->scope.n_tensors; i++)
        count += sync->scope.tensors[i].count;
    return count;
}

tt_comm_type tt_replica_type(const tt_sync *sync) {
    return sync->scope.model->device->type == TT_DOUBLE ? TT_COMM_DOUBLE : TT_COMM_FLOAT;
}

tutti_status tt_replica_open(const tt_sync *sync, const char *name, tt_state *state,
                             void **replica) {
    const tt_sync_scope *scope = &sync->scope;
    TT_TRY(tt_device_alloc(scope->model->device, tt_replica_count(sync), "exchanging models",
                           replica));
    for (size_t i = 0, offset = 0; i < scope->n_tensors && state; i++) {
        tt_tensor packed = scope->tensors[i];
        packed.offset = offset;
        offset += packed.count;
        TT_TRY(tt_state_add(state, name, tt_model_array(scope->model, &packed, *replica)));
    }
    return TUTTI_OK;
}

void tt_replica_close(const tt_sync *sync, void *replica) {
    tt_device_release(sync->scope.model->device, replica);
}

/* Where a tensor lies in `memory`, given its offset in a replica. */
static void *locate(const tutti_model *model, const void *memory, const tt_tensor *tensor,
                    size_t offset) {
    if (!memory) return NULL;
    return tt_device_at(model->device, (void *)memory,
                        memory == model->values ? tensor->offset : offset);
}

void tt_replica_blend(const tt_sync *sync, void *out, double a, const void *x, double b,
                      const void *y) {
    const tutti_model *model = sync->scope.model;
    for (size_t i = 0, offset = 0; i < sync->scope.n_tensors; i++) {
        const tt_tensor *tensor = &sync->scope.tensors[i];
        model->device->backend->blend(model->device,
                                      &(tt_blend){tensor->count, locate(model, out, tensor, offset),
                                                  a, locate(model, x, tensor, offset), b,
                                                  locate(model, y, tensor, offset)});
        offset += tensor->count;
    }
}

tutti_status tt_replica_inherit(const tt_sync *sync, const tt_heritage *heritage, const char *name,
                                void *replica, const char *weights) {
    const tutti_model *model = sync->scope.model;
    for (size_t i = 0, offset = 0; i < sync->scope.n_tensors; i++) {
        const tt_tensor *tensor = &sync->scope.tensors[i];
        tt_array array = tt_model_array(model, tensor, model->values);
        array.data = locate(model, replica, tensor, offset);
        TT_TRY(tt_heritage_mean(heritage, name, &array, weights));
        offset += tensor->count;
    }
    return TUTTI_OK;
}

tutti_status tt_replica_sum(const tt_sync *sync, void *replica) {
    tt_ticket ticket;
    TT_TRY(tt_bridge_start_sum(sync->scope.bridge, TT_FOR_MODELS, tt_sync_route(&sync->scope),
                               replica, tt_replica_count(sync), &ticket));
    return tt_bridge_wait(sync->scope.bridge, ticket);
}

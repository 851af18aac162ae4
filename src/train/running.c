#include "train/running.h"

#include <stdlib.h>

tutti_status tt_running_keep(const tutti_model *model, tt_state *own) {
    tt_range running = tt_running_tensors(model);
    for (size_t i = running.begin; i < running.end; i++)
        TT_TRY(tt_state_add(own, "running", model->tensors.arrays.items[i]));
    return TUTTI_OK;
}

bool tt_running_moves(const tutti_model *model, const bool *frozen) {
    tt_range running = tt_running_tensors(model);
    for (size_t i = running.begin; i < running.end; i++)
        if (!frozen[model->layout.tensors.items[i].node]) return true;
    return false;
}

tutti_status tt_running_average(tutti_model *model, const bool *frozen, tt_comm *comm) {
    tt_range running = tt_running_tensors(model);
    if (!tt_running_moves(model, frozen)) return TUTTI_OK;
    const tt_device *device = model->device;
    size_t first = model->layout.tensors.items[running.begin].offset;
    tt_view all = tt_device_span(device, model->values, first, model->layout.elements - first);
    double *values = calloc(all.cols, sizeof *values);
    if (!values) return TT_NO_MEMORY();
    device->backend->download(device, all, values, TT_DOUBLE);
    tutti_status status = tt_comm_sum(comm, TT_FOR_MODELS, values, all.cols);
    for (size_t i = 0; i < all.cols; i++)
        values[i] /= tt_comm_info(comm)->workers;
    for (size_t i = running.begin; i < running.end && status == TUTTI_OK; i++) {
        const tt_tensor *tensor = &model->layout.tensors.items[i];
        if (!frozen[tensor->node])
            tt_array_set(&model->tensors.arrays.items[i], values + tensor->offset - first,
                         TT_DOUBLE);
    }
    free(values);
    return status;
}

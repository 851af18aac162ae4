#include "train/running.h"

#include <stdlib.h>

tutti_status tt_running_keep(const tutti_model *model, tt_state *own) {
    tt_range running = tt_running_tensors(model);
    for (size_t i = running.begin; i < running.end; i++)
        TT_TRY(tt_state_add(own, "running", model->tensors.arrays.items[i]));
    return TUTTI_OK;
}

tutti_status tt_running_average(tutti_model *model, tt_comm *comm) {
    tt_range running = tt_running_tensors(model);
    if (running.begin == running.end) return TUTTI_OK;
    const tt_device *device = model->device;
    size_t first = model->layout.tensors.items[running.begin].offset;
    tt_view all = tt_device_span(device, model->values, first, model->layout.elements - first);
    double *values = calloc(all.cols, sizeof *values);
    if (!values) return TT_NO_MEMORY();
    device->backend->download(device, all, values, TT_DOUBLE);
    tutti_status status = tt_comm_sum(comm, TT_FOR_MODELS, values, all.cols);
    for (size_t i = 0; i < all.cols; i++)
        values[i] /= tt_comm_info(comm)->workers;
    if (status == TUTTI_OK) device->backend->upload(device, all, values, TT_DOUBLE);
    free(values);
    return status;
}

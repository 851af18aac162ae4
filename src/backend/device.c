#include "backend/device.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/reference/reference.h"

tutti_status tt_device_open(tt_type type, int threads, tt_device **device) {
    const char *isa = getenv("TUTTI_ISA");
    if (isa && !*isa) isa = NULL;
    if (type == TT_DOUBLE || (isa && strcmp(isa, "reference") == 0))
        return tt_reference_open(device);
    const tt_kernels *kernels = NULL;
    TT_TRY(tt_error_at("TUTTI_ISA", tt_kernels_select(isa, &kernels)));
    return tt_cpu_open(kernels, threads, device);
}

void tt_device_close(tt_device *device) {
    if (device) device->backend->close(device);
}

tutti_status tt_device_status(const tt_device *device) {
    return device->backend->status ? device->backend->status(device) : TUTTI_OK;
}

tutti_status tt_device_finish(const tt_device *device) {
    return device->backend->finish ? device->backend->finish(device) : TUTTI_OK;
}

const void *tt_device_take_refusal(const tt_device *device) {
    return device->is_gpu ? device->backend->take_refusal(device) : NULL;
}

void tt_device_add_squares(tt_device *device, const void *values, size_t count, double *total,
                           bool is_first) {
    if (device->is_gpu)
        device->backend->add_squares(device, values, count, total, is_first);
    else
        *total = (is_first ? 0 : *total) + device->backend->sum_of_squares(device, values, count);
}

tutti_status tt_device_alloc(const tt_device *device, size_t count, const char *purpose,
                             void **memory) {
    *memory = device->backend->alloc(device, count);
    if (*memory) return TUTTI_OK;
    TT_TRY(tt_device_status(device));
    double megabytes = (double)count * (double)tt_type_size(device->type) / 1e6;
    return TT_FAIL(TUTTI_ERR_MEMORY, "out of memory%s%s: no room for the %.0f MB of %s",
                   device->is_gpu ? " on " : "", device->title, megabytes, purpose);
}

void tt_device_release(const tt_device *device, void *memory) {
    if (memory) device->backend->release(device, memory);
}

#include "backend/reference/reference.h"

#include <stdlib.h>

#include "backend/host.h"

static void close_reference(tt_device *device) {
    free(device);
}

static tutti_status reserve_nothing(tt_device *device, size_t n_rows) {
    (void)device, (void)n_rows;
    return TUTTI_OK;
}

static const tt_backend backend = {
    .close = close_reference,
    .alloc = tt_host_alloc,
    .release = free,
    .upload = tt_host_upload,
    .download = tt_host_download,
    .reserve = reserve_nothing,
    .run = tt_reference_run,
    .update = tt_reference_update,
    .blend = tt_reference_blend,
    .sum_of_squares = tt_reference_sum_of_squares,
    .encode = tt_reference_encode,
    .decode = tt_reference_decode,
    .orthonormalize = tt_host_orthonormalize,
};

tutti_status tt_reference_open(tt_device **device) {
    *device = malloc(sizeof **device);
    if (!*device) return TT_NO_MEMORY();
    **device = (tt_device){&backend, "reference", TT_DOUBLE, .threads = 1};
    return TUTTI_OK;
}

/* The memory functions of the back ends that compute in the host's own memory. */
#ifndef TUTTI_BACKEND_HOST_H
#define TUTTI_BACKEND_HOST_H

#include "backend/device.h"

/* Release with free(). */
void *tt_host_alloc(const tt_device *device, size_t count);
void tt_host_upload(const tt_device *device, tt_view to, const void *from, tt_type type);
void tt_host_download(const tt_device *device, tt_view from, void *to, tt_type type);

#endif

/* What the back ends that compute in the host's own memory have in common. */
#ifndef TUTTI_BACKEND_HOST_H
#define TUTTI_BACKEND_HOST_H

#include "backend/device.h"

/* Release with free(), as tt_host_release does. */
void *tt_host_alloc(const tt_device *device, size_t count);
void tt_host_release(const tt_device *device, void *memory);
void tt_host_upload(const tt_device *device, tt_view to, const void *from, tt_type type);
void tt_host_download(const tt_device *device, tt_view from, void *to, tt_type type);

void tt_host_orthonormalize(tt_device *device, tt_view matrix);

#endif

/* Some of a device's memory, where the host can work on it: in place, or in a pinned copy. */
#ifndef TUTTI_BACKEND_MIRROR_H
#define TUTTI_BACKEND_MIRROR_H

#include "backend/device.h"

typedef struct tt_mirror {
    tt_device *device;
    void *memory, *host;
    size_t count;
} tt_mirror;

/* It borrows the memory. A zeroed mirror may be closed too. */
TT_MUST_USE tutti_status tt_mirror_open(tt_mirror *mirror, tt_device *device, void *memory,
                                        size_t count);
void tt_mirror_close(tt_mirror *mirror);

/* Waits for the device. `host` then has the values, and is the caller's until it returns them. */
TT_MUST_USE tutti_status tt_mirror_fetch(const tt_mirror *mirror);
void tt_mirror_return(const tt_mirror *mirror);

#endif

#include "backend/mirror.h"

tutti_status tt_mirror_open(tt_mirror *m, tt_device *device, void *memory, size_t count) {
    *m = (tt_mirror){device, memory, memory, count};
    if (!device->is_gpu) return TUTTI_OK;
    m->host = device->backend->alloc_pinned(device, count);
    return tt_device_status(device);
}

void tt_mirror_close(tt_mirror *m) {
    if (m->host != m->memory) m->device->backend->release_pinned(m->device, m->host);
}

static void copy(const tt_mirror *m, bool to_host) {
    if (m->host != m->memory)
        m->device->backend->copy_pinned(m->device, m->memory, m->host, m->count, to_host);
}

tutti_status tt_mirror_fetch(const tt_mirror *m) {
    copy(m, true);
    return tt_device_finish(m->device);
}

void tt_mirror_return(const tt_mirror *m) {
    copy(m, false);
}

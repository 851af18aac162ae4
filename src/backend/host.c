#include "backend/host.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/pages.h"

void *tt_host_alloc(const tt_device *device, size_t count) {
    if (count > PTRDIFF_MAX / sizeof(double)) return NULL;
    size_t bytes = tt_max(count, 1) * tt_type_size(device->type);
    /* Products walk matrices column-wise too, which on small pages misses the TLB at each row. */
    bytes = tt_round_up(bytes, bytes >= TT_HUGE_PAGE / 8 ? TT_HUGE_PAGE : TT_CACHE_LINE);
    void *memory = tt_pages_alloc(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void tt_host_release(const tt_device *device, void *memory) {
    (void)device;
    free(memory);
}

void tt_host_upload(const tt_device *device, tt_view to, const void *from, tt_type type) {
    for (size_t row = 0; row < to.rows; row++)
        tt_convert(tt_device_at(device, to.data, row * to.stride), device->type,
                   (const char *)from + row * to.cols * tt_type_size(type), type, to.cols);
}

void tt_host_download(const tt_device *device, tt_view from, void *to, tt_type type) {
    for (size_t row = 0; row < from.rows; row++)
        tt_convert((char *)to + row * from.cols * tt_type_size(type), type,
                   tt_device_at(device, from.data, row * from.stride), device->type, from.cols);
}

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

/* `from` may lie in a mapped file, at any alignment. */
static double read_element(const void *from, tt_type type, size_t i) {
    union {
        float single;
        double twice;
        int32_t whole;
    } element;
    if (type == TT_DOUBLE) {
        memcpy(&element, (const char *)from + i * sizeof(double), sizeof(double));
        return element.twice;
    }
    memcpy(&element, (const char *)from + i * sizeof(float), sizeof(float));
    return type == TT_FLOAT ? (double)element.single : (double)element.whole;
}

void tt_convert(void *to, tt_type to_type, const void *from, tt_type from_type, size_t count) {
    if (to_type == from_type) {
        memcpy(to, from, count * tt_type_size(to_type));
    } else if (to_type == TT_FLOAT) {
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)read_element(from, from_type, i);
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)to)[i] = read_element(from, from_type, i);
    }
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

#include "store/state.h"

#include <stdlib.h>
#include <string.h>

tutti_status tt_state_add(tt_state *state, const char *prefix, tt_array array) {
    array.name = prefix ? tt_arena_format(&state->names, "%s/%s", prefix, array.name)
                        : tt_arena_string(&state->names, array.name);
    return array.name ? TT_PUSH(&state->arrays, array) : TT_NO_MEMORY();
}

void tt_state_free(tt_state *state) {
    tt_arena_free(&state->names);
    free(state->arrays.items);
    *state = (tt_state){0};
}

tutti_status tt_state_status(const tt_state *state) {
    for (size_t i = 0; i < state->arrays.count; i++)
        if (state->arrays.items[i].device) TT_TRY(tt_device_status(state->arrays.items[i].device));
    return TUTTI_OK;
}

static void get_part(const tt_array *array, size_t first, size_t count, void *to) {
    const tt_device *device = array->device;
    size_t size = tt_type_size(array->type);
    if (device)
        device->backend->download(device, tt_device_span(device, array->data, first, count), to,
                                  array->type);
    else
        memcpy(to, (const char *)array->data + first * size, count * size);
}

void tt_array_stream(const tt_array *array, tt_consumer *consume, void *user) {
    double piece[8192];
    size_t total = array->rows * array->cols;
    for (size_t first = 0; first < total; first += TT_COUNT(piece)) {
        size_t count = tt_min(TT_COUNT(piece), total - first);
        get_part(array, first, count, piece);
        consume(user, piece, count * tt_type_size(array->type));
    }
}

void tt_array_get(const tt_array *array, void *to) {
    get_part(array, 0, array->rows * array->cols, to);
}

void tt_array_set(const tt_array *array, const void *from, tt_type type) {
    const tt_device *device = array->device;
    if (device)
        device->backend->upload(
            device, tt_device_span(device, array->data, 0, array->rows * array->cols), from, type);
    else
        memcpy(array->data, from, tt_array_bytes(array));
}

#include "store/frozen.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"

enum { SMALL_PAGE = 4096 };

static size_t room_for(const tt_array *array) {
    return tt_round_up(tt_array_bytes(array), TT_CACHE_LINE);
}

static tutti_status make_room(tt_frozen *frozen, const tt_state *original) {
    size_t bytes = 0;
    for (size_t i = 0; i < original->arrays.count; i++)
        bytes += room_for(&original->arrays.items[i]);
    if (bytes <= frozen->room) return TUTTI_OK;
    free(frozen->memory);
    frozen->memory = tt_pages_alloc(bytes);
    frozen->room = frozen->memory ? bytes : 0;
    if (!frozen->memory)
        return TT_FAIL(TUTTI_ERR_MEMORY, "out of memory: no room for the %.0f MB of a checkpoint",
                       (double)bytes / 1e6);
    return TUTTI_OK;
}

tutti_status tt_frozen_reserve(tt_frozen *frozen, const tt_state *original) {
    TT_TRY(make_room(frozen, original));
    for (size_t at = 0; at < frozen->room; at += SMALL_PAGE)
        frozen->memory[at] = 0;
    return TUTTI_OK;
}

tutti_status tt_frozen_take(tt_frozen *frozen, const tt_state *original) {
    TT_TRY(make_room(frozen, original));
    frozen->state.arrays.count = frozen->from_device.count = 0;
    for (size_t i = 0, offset = 0; i < original->arrays.count; i++) {
        const tt_array *array = &original->arrays.items[i];
        tt_array copy = {array->name, frozen->memory + offset, array->rows, array->cols,
                         array->type};
        tt_array_get(array, copy.data);
        TT_TRY(TT_PUSH(&frozen->state.arrays, copy));
        if (array->device) TT_TRY(TT_PUSH(&frozen->from_device, i));
        offset += room_for(array);
    }
    return tt_state_status(original);
}

static bool is_finite(const tt_array *array) {
    size_t count = array->rows * array->cols;
    int faults = 0;
    if (array->type == TT_FLOAT) {
#pragma omp simd reduction(| : faults)
        for (size_t i = 0; i < count; i++)
            faults |= !isfinite(((const float *)array->data)[i]);
    }
    for (size_t i = 0; array->type == TT_DOUBLE && i < count; i++)
        faults |= !isfinite(((const double *)array->data)[i]);
    return !faults;
}

const char *tt_frozen_find_non_finite(const tt_frozen *frozen) {
    for (size_t i = 0; i < frozen->from_device.count; i++) {
        const tt_array *array = &frozen->state.arrays.items[frozen->from_device.items[i]];
        if (!is_finite(array)) return array->name;
    }
    return NULL;
}

void tt_frozen_free(tt_frozen *frozen) {
    tt_state_free(&frozen->state);
    free(frozen->memory);
    free(frozen->from_device.items);
    *frozen = (tt_frozen){0};
}

#include "base/array.h"

#include <string.h>

tutti_status tt_array_reserve(void *items_address, size_t *capacity, size_t needed,
                              size_t item_size) {
    size_t room = *capacity & ~TT_LENT;
    if (needed <= room) return TUTTI_OK;
    size_t grown = tt_max(needed, room + room / 2 + 8);
    void *old = NULL;
    memcpy(&old, items_address, sizeof old);
    void *items = reallocarray(*capacity & TT_LENT ? NULL : old, grown, item_size);
    if (!items) return TT_NO_MEMORY();
    if (*capacity & TT_LENT && room) memcpy(items, old, room * item_size);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return TUTTI_OK;
}

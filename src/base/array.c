#include "base/array.h"

#include <stdlib.h>
#include <string.h>

tutti_status tt_array_reserve(void *items_address, size_t *capacity, size_t needed,
                              size_t item_size) {
    if (needed <= *capacity) return TUTTI_OK;
    size_t grown = tt_max(needed, *capacity + *capacity / 2 + 8);
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items) return TT_NO_MEMORY();
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return TUTTI_OK;
}

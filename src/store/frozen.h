/* A copy of a state in the host's memory, which another thread may write while the original goes
 * on changing. */
#ifndef TUTTI_STORE_FROZEN_H
#define TUTTI_STORE_FROZEN_H

#include "store/state.h"

/* A zeroed one is ready to use. Its memory serves copy after copy. */
typedef struct tt_frozen {
    tt_state state; /* borrows the original's names */
    char *memory;
    size_t room;
    TT_ARRAY(size_t) from_device; /* the arrays that lay there */
} tt_frozen;

/* Gets the memory for a copy now, so that the first is as quick as the later ones. */
TT_MUST_USE tutti_status tt_frozen_reserve(tt_frozen *frozen, const tt_state *original);
TT_MUST_USE tutti_status tt_frozen_take(tt_frozen *frozen, const tt_state *original);
/* The name of the first of the device's arrays that holds an infinity or a NaN; or NULL. */
const char *tt_frozen_find_non_finite(const tt_frozen *frozen);
void tt_frozen_free(tt_frozen *frozen);

#endif

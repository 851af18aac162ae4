/* A list of named arrays. Whatever must survive a restart adds itself to one, and is then saved,
 * restored and sent without its owner's further help. */
#ifndef TUTTI_STORE_STATE_H
#define TUTTI_STORE_STATE_H

#include "backend/device.h"
#include "base/arena.h"
#include "base/array.h"

typedef struct tt_array {
    const char *name;
    void *data;
    size_t rows, cols;
    tt_type type;
    const tt_device *device; /* where `data` lies; NULL for the host */
} tt_array;

/* A variable or struct on the host that consists of one type. */
#define TT_HOST_ARRAY(name, address, type)                                                         \
    ((tt_array){name, address, 1, sizeof(*(address)) / tt_type_size(type), type})

/* A zeroed state is empty. It owns the names, but not the data. */
typedef struct tt_state {
    tt_arena names;
    TT_ARRAY(tt_array) arrays;
} tt_state;

/* What is the same on every worker, and what is not. A worker's own never crosses the network. */
typedef struct tt_states {
    tt_state shared, own;
} tt_states;

/* Adds the array under the name "PREFIX/NAME", or under its own with a NULL prefix. */
TT_MUST_USE tutti_status tt_state_add(tt_state *state, const char *prefix, tt_array array);
void tt_state_free(tt_state *state);

static inline size_t tt_array_bytes(const tt_array *array) {
    return array->rows * array->cols * tt_type_size(array->type);
}

/* Hands the array's bytes to `consume`, a bounded piece at a time. */
typedef void tt_consumer(void *user, const void *bytes, size_t size);
void tt_array_stream(const tt_array *array, tt_consumer *consume, void *user);

/* Fails if the arrays' device has, so that what was read of them is not their values. */
TT_MUST_USE tutti_status tt_state_status(const tt_state *state);

/* Copy the whole array to and from host memory. */
void tt_array_get(const tt_array *array, void *to);
/* An array on the host takes only its own type. */
void tt_array_set(const tt_array *array, const void *from, tt_type type);

#endif

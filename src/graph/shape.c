#include "graph/shape.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

bool tt_same_timeline(tt_timeline a, tt_timeline b) {
    if (!a.name || !b.name) return a.name == b.name;
    return a.stride == b.stride && strcasecmp(a.name, b.name) == 0;
}

bool tt_same_sizes(tt_shape a, tt_shape b) {
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, a.rank * sizeof *a.sizes) == 0;
}

tt_shape tt_resized(tt_shape like, const size_t *sizes, size_t rank) {
    const size_t too_large = TT_LARGEST_DIM + 1;
    tt_shape shape = {like.rows, 1, rank, .along = like.along};
    for (size_t i = 0; i < rank; i++) {
        shape.sizes[i] = sizes[i];
        shape.dim = tt_min(shape.dim * tt_min(sizes[i], too_large), too_large);
    }
    return shape;
}

tt_shape tt_resized_at(tt_shape like, size_t axis, size_t size) {
    like.sizes[axis] = size;
    return tt_resized(like, like.sizes, like.rank);
}

size_t tt_step_along(tt_shape shape, size_t axis) {
    size_t step = 1;
    for (size_t i = axis + 1; i < shape.rank; i++)
        step *= shape.sizes[i];
    return step;
}

static int write_rows(char *text, size_t room, tt_shape shape) {
    if (!shape.along.name) return snprintf(text, room, "%zu", shape.rows);
    const char *name = strcasecmp(shape.along.name, TUTTI_TIME) ? shape.along.name : "samples";
    if (shape.along.stride > 1) return snprintf(text, room, "%.24s/%zu", name, shape.along.stride);
    return snprintf(text, room, "%.24s", tt_is_per_sequence(shape) ? "sequences" : name);
}

tt_shape_words tt_shape_text(tt_shape shape) {
    tt_shape_words words;
    size_t used = (size_t)write_rows(words.text, sizeof words.text, shape);
    for (size_t i = 0; i < shape.rank && used < sizeof words.text; i++)
        used +=
            (size_t)snprintf(words.text + used, sizeof words.text - used, " x %zu", shape.sizes[i]);
    return words;
}

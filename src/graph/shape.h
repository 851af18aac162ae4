/* The shape of a node's value: rows, each of which is one sample or one row of a fixed matrix. */
#ifndef TUTTI_GRAPH_SHAPE_H
#define TUTTI_GRAPH_SHAPE_H

#include "base/array.h"
#include "tutti/graph.h"

/* Back ends hold a class or a column number in a float, which is exact up to here. */
enum { TT_LARGEST_DIM = 1 << 24 };

/* A sequence of n frames has ceil(n / stride) samples along it. */
typedef struct tt_timeline {
    const char *name; /* NULL for a fixed value */
    size_t stride;
} tt_timeline;

#define TT_EACH_SEQUENCE ((tt_timeline){TUTTI_SEQUENCE, 1})

typedef struct tt_shape {
    size_t rows; /* 0 means one for each sample */
    size_t dim;  /* the product of the sizes */
    size_t rank, sizes[TUTTI_MAX_RANK];
    tt_timeline along;
} tt_shape;

bool tt_same_timeline(tt_timeline a, tt_timeline b);
bool tt_same_sizes(tt_shape a, tt_shape b);
static inline bool tt_is_per_sequence(tt_shape shape) {
    return tt_same_timeline(shape.along, TT_EACH_SEQUENCE);
}
static inline bool tt_has_frames(tt_shape shape) {
    return shape.rows == 0 && !tt_is_per_sequence(shape);
}

/* The rows of `like`, with other sizes. A product that is too large gives a `dim` to match. */
tt_shape tt_resized(tt_shape like, const size_t *sizes, size_t rank);
static inline tt_shape tt_flat(tt_shape like, size_t dim) {
    return tt_resized(like, &dim, 1);
}
/* The same, with only one size changed. */
tt_shape tt_resized_at(tt_shape like, size_t axis, size_t size);
static inline size_t tt_last_size(tt_shape shape) {
    return shape.sizes[shape.rank - 1];
}
/* How far apart two neighbours along this dimension lie. */
size_t tt_step_along(tt_shape shape, size_t axis);

/* Such as "512 x 40", "samples x 40 x 3", "text x 30", "samples/2 x 256" or "sequences x 10". */
typedef struct tt_shape_words {
    char text[160];
} tt_shape_words;
tt_shape_words tt_shape_text(tt_shape shape);

#endif

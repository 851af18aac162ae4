/* The innermost loop of a product: a tile of the result, held in registers. */
#ifndef TUTTI_BACKEND_CPU_TILE_H
#define TUTTI_BACKEND_CPU_TILE_H

#include "backend/cpu/kernels/set.h"

/* Memory that will soon be needed. */
typedef struct span {
    const float *first;
    size_t count;
} span;

typedef struct tile {
    const float *a;  /* packed by pack_left, or else rows `a_stride` apart */
    size_t a_stride; /* PACKED for the first */
    const float *b;  /* one panel of pack_right */
    float *c;
    size_t c_stride;
    size_t depth;   /* in words (multiplier.h) */
    bool continues; /* c holds the sums over the depth before this block */
    size_t n_slices;
    const uint32_t *slice_depths; /* if there are several */
    const span *ahead;            /* to fetch into the second-level cache meanwhile */
    size_t n_ahead;
} tile;

#define PACKED SIZE_MAX

/* Of up to TILE_ROWS x TILE_VECTORS. */
void ISA(run_tile)(const tile *t, size_t rows, size_t vectors);
/* A whole tile from packed factors: a chain for each slice, joined as tt_slices_sum does. */
void ISA(run_sliced_tile)(const tile *whole);

#endif

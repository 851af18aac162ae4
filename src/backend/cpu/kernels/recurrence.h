/* What the recurrent cells share: the walk through time, and the products of each step.
 *
 * A *cohort* of sequences advances side by side, longest first, so those that still have a frame
 * are always its first *tracks*. A step multiplies a *message*, with a row for each track, by
 * weights that were packed once. Threads share out either the sequences, or the cells: each then
 * keeps only its own columns of the weights in its cache, and they meet once for each message. */
#ifndef TUTTI_BACKEND_CPU_RECURRENCE_H
#define TUTTI_BACKEND_CPU_RECURRENCE_H

#include "backend/cpu/kernels/multiplier.h"
#include "backend/fused.h"

enum { MOST_TRACKS = 64, MOST_FACTORS = 5, MOST_PLANES = 5, MOST_MESSAGE_PARTS = 4 };

/* The right factor of one of a step's products. An absent one has no rows. */
typedef struct factor {
    tt_view weights;
    bool transposed;
    tt_range cols; /* of the product: those that this thread computes */
    const float *packed;
} factor;

typedef struct recurrence {
    tt_view a, b, out, in[TT_MORE_INPUTS], also[TT_MORE_OUTPUTS];
    size_t cells;
    factor factors[MOST_FACTORS];
    const multiplier *multiplier;

    /* The present step. Of its tracks, the first `n_going_on` also have a next one. */
    size_t n_steps, n_tracks, n_going_on;
    uint32_t sequences[MOST_TRACKS], rows[MOST_TRACKS];
    int32_t direction; /* from a track's row to its next one */

    tt_view inbox, outbox; /* the message that products read, and the one being written */
    float *converted;      /* room for the inbox in the multiplier's form */
    tt_view planes;        /* this thread's sums and states, side by side */
    size_t plane_floats;
    tt_team crew; /* those who share these sequences */
} recurrence;

typedef struct cell_kernel {
    bool is_gradient;
    void (*name_factors)(recurrence *r);
    /* Each does this thread's columns. `finish` is optional, and also called for empty sequences.
     */
    void (*start)(recurrence *r, size_t track);
    void (*step)(recurrence *r);
    void (*finish)(recurrence *r, size_t track);
} cell_kernel;

const cell_kernel *ISA(lstm_kernel)(const tt_instr *instr);
const cell_kernel *ISA(gru_kernel)(const tt_instr *instr);

/* The outbox becomes the inbox, once the whole crew has written its columns. */
void ISA(send)(recurrence *r);

/* One product of a step, for the first `n_tracks`. */
typedef struct step_product {
    size_t factor, plane, n_tracks;
    size_t first_col; /* in the inbox */
    bool adds;        /* to what the plane holds */
    size_t n_further; /* factors as wide, which follow it and go to the following planes */
} step_product;

void ISA(multiply_inbox)(const recurrence *r, step_product product);

/* A plane has a value for each column of a product, and room for whole vectors. */
INLINE float *plane_of(const recurrence *r, size_t plane, size_t track) {
    return row_of(r->planes, track) + plane * r->plane_floats;
}

INLINE tt_view rows_from(tt_view view, size_t first, size_t count) {
    return (tt_view){row_of(view, first), count, view.cols, view.stride};
}

/* These take NULL for the row of an operand that is absent. */
INLINE float *row_if_any(tt_view optional, size_t row) {
    return optional.data ? row_of(optional, row) : NULL;
}

INLINE vec get(const float *row, size_t col, size_t count) {
    return row ? load_some(row + col, count, splat(0)) : splat(0);
}

INLINE void put(float *row, size_t col, size_t count, vec v) {
    if (row) store_some(row + col, count, v);
}

/* `count` is what is left from `col` on. */
#define FOR_VECTORS(col, count, range)                                                             \
    for (size_t col = (range).begin, (count) = length_of(range); (ptrdiff_t)(count) > 0;           \
         (col) += LANES, (count) -= LANES)

INLINE void copy_cols(float *to, const float *from, tt_range cols) {
    FOR_VECTORS(col, count, cols) put(to, col, count, get(from, col, count));
}

#endif

/* Dropout masks and normal draws, which are the same on every back end. A draw depends on the seed,
 * the node, the sample and the column, never on where in a minibatch the sample lies. */
#ifndef TUTTI_BACKEND_DRAWS_H
#define TUTTI_BACKEND_DRAWS_H

#include "backend/instruction.h"
#include "base/random.h"

/* A row's key is this stream's draw for the key of its sample. */
static inline uint64_t tt_draw_stream(const tt_frame *frame, const tt_step *step) {
    return tt_random(frame->seed, (uint64_t)step->constant);
}

static inline uint64_t tt_draw_key(const tt_frame *frame, const tt_step *step, tt_axis axis,
                                   size_t row) {
    return tt_random(tt_draw_stream(frame, step), frame->axes[axis].keys[row]);
}

/* Turns `x` from a number into its draw. 32-bit arithmetic, for a uint32_t or a vector of them. */
#define TT_DRAW(x, key)                                                                            \
    do {                                                                                           \
        (x) = ((x) + (uint32_t)(key)) * 0x9E3779B1U;                                               \
        (x) = ((x) ^ ((x) >> 16) ^ (uint32_t)((key) >> 32)) * 0x85EBCA6BU;                         \
        (x) = ((x) ^ ((x) >> 13)) * 0xC2B2AE35U;                                                   \
        (x) ^= (x) >> 16;                                                                          \
    } while (0)

/* Column j is kept if draw j is at least this. */
static inline uint32_t tt_dropout_threshold(const tt_frame *frame) {
    return (uint32_t)(frame->dropout_rate * 0x1p32);
}

/* Column j's normal value is sqrt(-2 ln u) sin(pi (w - 1/2)), with u and w from the draws 2j and
 * 2j + 1: (draw >> TT_UNIT_SHIFT) + 1/2 times TT_UNIT_SCALE, which a float holds exactly. */
enum { TT_UNIT_SHIFT = 9 };
#define TT_UNIT_SCALE 0x1p-23F

#endif

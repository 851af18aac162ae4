/* The dropout mask, which is the same on every back end. Whether a value is kept depends on the
 * seed, the node, the sample and the column, never on where in a minibatch the sample lies. */
#ifndef TUTTI_BACKEND_DROPOUT_H
#define TUTTI_BACKEND_DROPOUT_H

#include "backend/instruction.h"
#include "base/random.h"

static inline uint64_t tt_dropout_row_key(const tt_frame *frame, const tt_step *step, size_t row) {
    return tt_random(tt_random(frame->seed, (uint64_t)step->constant), frame->row_keys[row]);
}

/* A value is kept if its draw is at least this. */
static inline uint32_t tt_dropout_threshold(const tt_frame *frame) {
    return (uint32_t)(frame->dropout_rate * 0x1p32);
}

/* Turns `x` from a column into its draw. 32-bit arithmetic, for a uint32_t or a vector of them. */
#define TT_DROPOUT_DRAW(x, row_key)                                                                \
    do {                                                                                           \
        (x) = ((x) + (uint32_t)(row_key)) * 0x9E3779B1U;                                           \
        (x) = ((x) ^ ((x) >> 16) ^ (uint32_t)((row_key) >> 32)) * 0x85EBCA6BU;                     \
        (x) = ((x) ^ ((x) >> 13)) * 0xC2B2AE35U;                                                   \
        (x) ^= (x) >> 16;                                                                          \
    } while (0)

#endif

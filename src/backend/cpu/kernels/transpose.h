/* Transposes a square of LANES vectors in registers. */
#ifndef TUTTI_BACKEND_CPU_TRANSPOSE_H
#define TUTTI_BACKEND_CPU_TRANSPOSE_H

#include "backend/cpu/kernels/vector.h"

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* The lanes of two vectors in turn, from lane i on. */
#define ZIP_4(i) (i), LANES + (i), (i) + 1, LANES + (i) + 1
#define ZIP_8(i) ZIP_4(i), ZIP_4((i) + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8((i) + 4)
#define ZIP_OF(lanes, i) ZIP_##lanes(i)
#define ZIP(lanes, i) ZIP_OF(lanes, i)

/* Each round of zips moves one bit of the row's number into the lane's, and one back. */
INLINE void transpose(vec square[LANES]) {
    UNROLL for (size_t round = 0; round < (size_t)__builtin_ctz(LANES); round++) {
        vec zipped[LANES];
        UNROLL for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(square[i], square[i + LANES / 2], ZIP(TT_LANES, 0));
            zipped[2 * i + 1] = SHUFFLE(square[i], square[i + LANES / 2], ZIP(TT_LANES, LANES / 2));
        }
        UNROLL for (size_t i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

#endif

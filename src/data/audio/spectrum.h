/* Power spectra of four frames at once, one in each lane of a vector. No lane depends on another
 * and nothing is fused, so a frame gets the same bits wherever it stands, on every CPU. */
#ifndef TUTTI_DATA_AUDIO_SPECTRUM_H
#define TUTTI_DATA_AUDIO_SPECTRUM_H

#include "base/arena.h"

#ifdef __clang__ /* GCC fuses nothing in standard C */
#pragma STDC FP_CONTRACT OFF
#endif

enum { TT_FRAMES_AT_ONCE = 4 };
typedef float tt_quad __attribute__((vector_size(TT_FRAMES_AT_ONCE * sizeof(float))));

typedef struct tt_fft {
    size_t size;                 /* of a frame; even */
    const struct tt_root *roots; /* e^(-2 pi i k / size) */
    const struct tt_turn *turns; /* for split radix: e^(-4 pi i k / size); otherwise NULL */
    const uint32_t *places;      /* where the transform leaves each of its results */
} tt_fft;

TT_MUST_USE tutti_status tt_fft_plan(tt_fft *fft, size_t size, tt_arena *arena);

/* Both buffers hold `size` values, and both are overwritten. Returns the one that then starts with
 * the powers of the size / 2 bins below the Nyquist frequency. */
tt_quad *tt_power_spectrum(const tt_fft *fft, tt_quad *samples, tt_quad *spare);

#endif

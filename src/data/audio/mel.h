/* Triangular filters, evenly spaced on the mel scale. */
#ifndef TUTTI_DATA_AUDIO_MEL_H
#define TUTTI_DATA_AUDIO_MEL_H

#include "base/arena.h"
#include "data/audio/settings.h"

typedef struct tt_mel_filter {
    size_t first_bin, n_bins; /* of the spectrum */
    const float *weights;
} tt_mel_filter;

/* Fills `num_mel_bins` filters. Fails if the frequencies make no sense or leave a filter empty. */
TT_MUST_USE tutti_status tt_mel_filters(const tt_audio_settings *settings, size_t fft_size,
                                        tt_arena *arena, tt_mel_filter *filters);

#endif

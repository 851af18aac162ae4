/* Changes of rate, through libsoxr. */
#ifndef TUTTI_DATA_AUDIO_RESAMPLE_H
#define TUTTI_DATA_AUDIO_RESAMPLE_H

#include <math.h>

#include "data/audio/sound.h"

static inline uint64_t tt_resampled_length(uint64_t n_samples, double from_rate, double to_rate) {
    return (uint64_t)llround((double)n_samples * to_rate / from_rate);
}

/* Gives that many samples, but at least one. At equal rates they are a copy. */
TT_MUST_USE tutti_status tt_resample(const tt_samples *from, double from_rate, tt_samples *to,
                                     double to_rate);

#endif

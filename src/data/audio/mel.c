/* All is in single precision, as in Kaldi: a weight at a filter's foot is a difference of close
 * numbers, so its rounding shows next to a strong harmonic. */
#include "data/audio/mel.h"

#include <math.h>

static float to_mel(float hertz) {
    return 1127 * logf(1 + hertz / 700);
}

static float to_hertz(float mel) {
    return 700 * (expf(mel / 1127) - 1);
}

/* Frequencies between the knees are divided by the warp. The ends of the band stay in place. */
typedef struct band {
    float low, high, warp, low_knee, high_knee;
} band;

static tutti_status find_band(const tt_audio_settings *s, band *b) {
    float nyquist = (float)s->sample_frequency / 2;
    float vtln_high = s->vtln_high < 0 ? s->vtln_high + nyquist : s->vtln_high;
    *b = (band){s->low_freq, s->high_freq > 0 ? s->high_freq : nyquist + s->high_freq, s->vtln_warp,
                s->vtln_low * fmaxf(1, s->vtln_warp), vtln_high * fminf(1, s->vtln_warp)};
    if (b->low >= b->high || b->high > nyquist)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "low-freq and high-freq give a band from %g to %g Hz, but it must rise, and "
                       "end by %g Hz, which is half the sample-frequency",
                       b->low, b->high, nyquist);
    if (b->warp == 1 || (b->low < s->vtln_low && b->low_knee < b->high_knee && vtln_high < b->high))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "vtln-low and vtln-high give %g to %g Hz, but must rise, inside the band from "
                   "%g to %g Hz",
                   s->vtln_low, vtln_high, b->low, b->high);
}

static float warp(const band *b, float hertz) {
    float scale = 1 / b->warp;
    if (hertz < b->low || hertz > b->high) return hertz;
    if (hertz >= b->low_knee && hertz < b->high_knee) return scale * hertz;
    float end = hertz < b->low_knee ? b->low : b->high;
    float knee = hertz < b->low_knee ? b->low_knee : b->high_knee;
    return end + (scale * knee - end) / (knee - end) * (hertz - end);
}

/* Filter i rises from corner i, peaks at the next and ends at the one after that. */
static float corner(const band *b, int n_filters, int index) {
    float step = (to_mel(b->high) - to_mel(b->low)) / (float)(n_filters + 1);
    float mel = to_mel(b->low) + (float)index * step;
    return b->warp == 1 ? mel : to_mel(warp(b, to_hertz(mel)));
}

tutti_status tt_mel_filters(const tt_audio_settings *settings, size_t fft_size, tt_arena *arena,
                            tt_mel_filter *filters) {
    band b;
    TT_TRY(find_band(settings, &b));
    float spacing = (float)settings->sample_frequency / (float)fft_size;
    size_t first = 0;
    for (int i = 0, n = settings->num_mel_bins; i < n; i++) {
        float left = corner(&b, n, i), peak = corner(&b, n, i + 1), right = corner(&b, n, i + 2);
        while (first < fft_size / 2 && to_mel(spacing * (float)first) <= left)
            first++;
        size_t end = first;
        while (end < fft_size / 2 && to_mel(spacing * (float)end) < right)
            end++;
        if (end == first)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "num-mel-bins = %d leaves filter %d without any of the %zu frequencies "
                           "of a frame; use fewer, a higher low-freq or a longer frame-length",
                           n, i, fft_size / 2);
        float *weights = TT_ARENA_NEW(arena, float, end - first);
        if (!weights) return TT_NO_MEMORY();
        for (size_t bin = first; bin < end; bin++) {
            float mel = to_mel(spacing * (float)bin);
            weights[bin - first] =
                mel <= peak ? (mel - left) / (peak - left) : (right - mel) / (right - peak);
        }
        filters[i] = (tt_mel_filter){first, end - first, weights};
    }
    return TUTTI_OK;
}

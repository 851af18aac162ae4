/* The front end's tables and sizes. */
#include "data/audio/front_end.h"

#include <math.h>

enum { LONGEST_FRAME = 1 << 15 };

static size_t count_samples(const tt_audio_settings *settings, float milliseconds) {
    return (size_t)(settings->sample_frequency * 0.001 * milliseconds);
}

static tutti_status find_fft_size(const tt_front_end *f, size_t *size) {
    *size = f->settings.round_to_power_of_two ? 2 : f->frame_length;
    while (*size < f->frame_length)
        *size *= 2;
    if (f->frame_length < 2 || f->frame_length > LONGEST_FRAME)
        return TT_FAIL(TUTTI_ERR_USAGE, "frame-length must give 2 to %d samples, not %zu",
                       LONGEST_FRAME, f->frame_length);
    if (*size % 2 == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "frame-length gives an odd number of samples, %zu, which needs "
                   "round-to-power-of-two = true",
                   *size);
}

static double window_at(const tt_audio_settings *settings, double angle) {
    double blackman = settings->blackman_coeff;
    switch (settings->window_type) {
    case TT_POVEY: return pow(0.5 - 0.5 * cos(angle), 0.85);
    case TT_HAMMING: return 0.54 - 0.46 * cos(angle);
    case TT_HANNING: return 0.5 - 0.5 * cos(angle);
    case TT_SINE: return sin(angle / 2);
    case TT_BLACKMAN: return blackman - 0.5 * cos(angle) + (0.5 - blackman) * cos(2 * angle);
    default: return 1;
    }
}

static tutti_status make_window(tt_front_end *f, tt_arena *arena) {
    float *window = TT_ARENA_NEW(arena, float, f->frame_length);
    if (!window) return TT_NO_MEMORY();
    double step = 2 * M_PI / (double)(f->frame_length - 1);
    for (size_t i = 0; i < f->frame_length; i++)
        window[i] = (float)window_at(&f->settings, step * (double)i);
    f->window = window;
    return TUTTI_OK;
}

/* An orthonormal DCT, except that HTK scales its first row like the others. */
static tutti_status make_cosines(tt_front_end *f, tt_arena *arena) {
    const tt_audio_settings *s = &f->settings;
    if (s->num_ceps > s->num_mel_bins)
        return TT_FAIL(TUTTI_ERR_USAGE, "num-ceps = %d is more than num-mel-bins = %d", s->num_ceps,
                       s->num_mel_bins);
    float *cosine = TT_ARENA_NEW(arena, float, f->n_statics *(size_t)s->num_mel_bins);
    if (!cosine) return TT_NO_MEMORY();
    f->cosines = cosine;
    double n = s->num_mel_bins, lifter = s->cepstral_lifter;
    for (int k = 0; k < s->num_ceps; k++) {
        double scale = sqrt((k == 0 && !s->htk_compat ? 1 : 2) / n);
        if (lifter != 0) scale *= 1 + lifter / 2 * sin(M_PI * k / lifter);
        for (int i = 0; i < s->num_mel_bins; i++)
            *cosine++ = (float)(scale * cos(M_PI / n * (i + 0.5) * k));
    }
    return TUTTI_OK;
}

tutti_status tt_front_end_open(tt_front_end *f, tt_audio_settings settings, tt_arena *arena) {
    TT_TRY(tt_audio_complete(&settings));
    bool is_mfcc = settings.feature_type == TT_MFCC;
    size_t n_statics = is_mfcc ? settings.num_ceps : settings.num_mel_bins + settings.use_energy;
    tt_mel_filter *filters = TT_ARENA_NEW(arena, tt_mel_filter, settings.num_mel_bins);
    if (!filters) return TT_NO_MEMORY();
    *f = (tt_front_end){.settings = settings,
                        .frame_length = count_samples(&settings, settings.frame_length),
                        .frame_shift = count_samples(&settings, settings.frame_shift),
                        .n_statics = n_statics,
                        .dim = n_statics * (settings.delta_order + 1),
                        .filters = filters};
    size_t fft_size = 0;
    TT_TRY(find_fft_size(f, &fft_size));
    TT_TRY(tt_mel_filters(&settings, fft_size, arena, filters));
    TT_TRY(tt_fft_plan(&f->fft, fft_size, arena));
    TT_TRY(make_window(f, arena));
    return is_mfcc ? make_cosines(f, arena) : TUTTI_OK;
}

uint64_t tt_front_end_frames(const tt_front_end *f, uint64_t n_samples) {
    if (!f->settings.snip_edges) return (n_samples + f->frame_shift / 2) / f->frame_shift;
    return n_samples < f->frame_length ? 0 : 1 + (n_samples - f->frame_length) / f->frame_shift;
}

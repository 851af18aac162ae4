/* Each frame's own values, four frames at a time. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/array.h"
#include "base/random.h"
#include "data/audio/front_end.h"

typedef struct workspace {
    const tt_front_end *front_end;
    const float *samples;
    size_t n_samples;
    tt_quad *frame, *spare; /* as long as the FFT */
    tt_quad *bands, *cepstra;
    float *edges; /* for each lane, a frame that reaches beyond the samples */
} workspace;

/* Keyed by the samples, so that the same sound gives the same features under any name. */
static void add_dither(float *samples, size_t n_samples, float deviation) {
    uint64_t key = XXH3_64bits(samples, n_samples * sizeof *samples);
    for (size_t i = 0; i < n_samples; i++)
        samples[i] += deviation * (float)tt_random_normal(key, i);
}

static const float *locate_frame(const workspace *w, size_t frame, size_t lane) {
    const tt_front_end *f = w->front_end;
    int64_t length = (int64_t)f->frame_length, shift = (int64_t)f->frame_shift;
    int64_t first = (int64_t)frame * shift + (f->settings.snip_edges ? 0 : shift / 2 - length / 2);
    int64_t n = (int64_t)w->n_samples;
    if (first >= 0 && first + length <= n) return w->samples + first;
    float *copy = w->edges + lane * f->frame_length;
    for (int64_t i = 0; i < length; i++) {
        int64_t at = (first + i < 0 ? -(first + i) - 1 : first + i) % (2 * n);
        copy[i] = w->samples[at < n ? at : 2 * n - 1 - at];
    }
    return copy;
}

/* Returns the sum of the samples. Lanes beyond the last frame repeat it. */
static tt_quad gather(const workspace *w, tt_range frames) {
    const float *from[TT_FRAMES_AT_ONCE];
    for (size_t lane = 0; lane < TT_FRAMES_AT_ONCE; lane++)
        from[lane] = locate_frame(w, tt_min(frames.begin + lane, frames.end - 1), lane);
    tt_quad sum = {0}, *frame = w->frame;
    for (size_t i = 0, n = w->front_end->frame_length; i < n; i++)
        sum += frame[i] = (tt_quad){from[0][i], from[1][i], from[2][i], from[3][i]};
    return sum;
}

static tt_quad energy_about(const tt_quad *frame, size_t n, tt_quad mean) {
    tt_quad sum = {0};
    for (size_t i = 0; i < n; i++)
        sum += (frame[i] - mean) * (frame[i] - mean);
    return sum;
}

static void emphasise_and_window(const tt_front_end *f, tt_quad *frame, tt_quad mean) {
    float coefficient = f->settings.preemphasis_coefficient;
    const float *window = f->window;
    tt_quad previous = frame[0] - mean;
    for (size_t i = 0, n = f->frame_length; i < n; i++) {
        tt_quad sample = frame[i] - mean;
        frame[i] = (sample - coefficient * previous) * window[i];
        previous = sample;
    }
    memset(frame + f->frame_length, 0, (f->fft.size - f->frame_length) * sizeof *frame);
}

/* Makes the frames ready for the FFT, and returns their energies if those are needed. */
static tt_quad prepare(const workspace *w, tt_range frames) {
    const tt_front_end *f = w->front_end;
    const tt_audio_settings *s = &f->settings;
    tt_quad sum = gather(w, frames), zero = {0}, energy = zero;
    tt_quad mean = s->remove_dc_offset ? sum / (float)f->frame_length : zero;
    if (s->use_energy && s->raw_energy) energy = energy_about(w->frame, f->frame_length, mean);
    emphasise_and_window(f, w->frame, mean);
    if (s->use_energy && !s->raw_energy) energy = energy_about(w->frame, f->frame_length, zero);
    return energy;
}

static tt_quad weigh(const tt_quad *values, const float *weights, size_t n) {
    tt_quad sum = {0};
    for (size_t i = 0; i < n; i++)
        sum += values[i] * weights[i];
    return sum;
}

static void take_roots(tt_quad *values, size_t n) {
    for (size_t i = 0; i < n; i++)
        for (size_t lane = 0; lane < TT_FRAMES_AT_ONCE; lane++)
            values[i][lane] = sqrtf(values[i][lane]);
}

typedef int32_t quad_bits __attribute__((vector_size(sizeof(tt_quad))));

/* With x = m 2^e and m within a factor of sqrt 2 of 1, ln x = e ln 2 + 2 artanh((m - 1) / (m + 1)),
 * whose series is as good as a float after five terms. */
static tt_quad logarithm(tt_quad x) {
    enum { HALF_SQRT_2 = 0x3F3504F3, FRACTION_BITS = 23 };
    quad_bits e = ((quad_bits)x - HALF_SQRT_2) >> FRACTION_BITS;
    tt_quad m = (tt_quad)((quad_bits)x - e * (1 << FRACTION_BITS));
    tt_quad s = (m - 1) / (m + 1), z = s * s;
    tt_quad series = s * (2 + z * (2.F / 3 + z * (2.F / 5 + z * (2.F / 7 + z * (2.F / 9)))));
    return __builtin_convertvector(e, tt_quad) * (float)M_LN2 + series;
}

static void take_logs(tt_quad *values, size_t n, float least) {
    tt_quad floors = (tt_quad){0} + least;
    for (size_t i = 0; i < n; i++) {
        quad_bits is_above = values[i] > floors;
        values[i] = logarithm(
            (tt_quad)(((quad_bits)values[i] & is_above) | ((quad_bits)floors & ~is_above)));
    }
}

static void filter(const workspace *w, tt_quad *bands) {
    const tt_front_end *f = w->front_end;
    size_t n_bands = f->settings.num_mel_bins;
    tt_quad *spectrum = tt_power_spectrum(&f->fft, w->frame, w->spare);
    if (!f->settings.use_power) take_roots(spectrum, f->fft.size / 2);
    for (const tt_mel_filter *m = f->filters; m < f->filters + n_bands; m++)
        bands[m - f->filters] = weigh(spectrum + m->first_bin, m->weights, m->n_bins);
    if (f->settings.use_log_fbank) take_logs(bands, n_bands, FLT_EPSILON);
}

/* The energy, or else the zeroth cepstrum, comes first. */
static const tt_quad *analyse(const workspace *w, tt_range frames) {
    const tt_front_end *f = w->front_end;
    const tt_audio_settings *s = &f->settings;
    tt_quad energy = prepare(w, frames), *bands = w->bands + 1;
    filter(w, bands);
    tt_quad *values = f->cosines ? w->cepstra : bands - s->use_energy;
    for (size_t k = 0; f->cosines && k < f->n_statics; k++)
        values[k] = weigh(bands, f->cosines + k * s->num_mel_bins, s->num_mel_bins);
    if (!s->use_energy) return values;
    values[0] = energy;
    take_logs(values, 1, fmaxf(s->energy_floor, FLT_EPSILON));
    return values;
}

/* HTK has that first value last. */
static void scatter(const tt_front_end *f, const tt_quad *values, size_t lane, float *row) {
    bool moves_first = f->settings.htk_compat && (f->cosines || f->settings.use_energy);
    for (size_t i = moves_first; i < f->n_statics; i++)
        *row++ = values[i][lane];
    if (moves_first) *row = values[0][lane];
}

tutti_status tt_front_end_statics(const tt_front_end *f, float *samples, size_t n_samples,
                                  float *rows, size_t n_frames) {
    size_t n_bands = (size_t)f->settings.num_mel_bins + 1, size = f->fft.size;
    tt_quad *memory = aligned_alloc(sizeof *memory, (3 * size + 2 * n_bands) * sizeof *memory);
    if (!memory) return TT_NO_MEMORY();
    workspace w = {f,
                   samples,
                   n_samples,
                   .frame = memory,
                   .spare = memory + size,
                   .edges = (float *)(memory + 2 * size),
                   .bands = memory + 3 * size,
                   .cepstra = memory + 3 * size + n_bands};
    if (f->settings.dither > 0) add_dither(samples, n_samples, f->settings.dither);
    for (size_t first = 0; first < n_frames; first += TT_FRAMES_AT_ONCE) {
        tt_range frames = {first, tt_min(first + TT_FRAMES_AT_ONCE, n_frames)};
        const tt_quad *values = analyse(&w, frames);
        for (size_t t = first; t < frames.end; t++)
            scatter(f, values, t - first, rows + t * f->n_statics);
    }
    free(memory);
    return TUTTI_OK;
}

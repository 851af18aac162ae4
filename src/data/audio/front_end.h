/* Samples to filterbanks or MFCCs and their deltas, as Kaldi computes them. Samples are on the
 * scale of 16-bit integers. An open front end never changes, so threads may share it. */
#ifndef TUTTI_DATA_AUDIO_FRONT_END_H
#define TUTTI_DATA_AUDIO_FRONT_END_H

#include "data/audio/mel.h"
#include "data/audio/spectrum.h"

typedef struct tt_front_end {
    tt_audio_settings settings;       /* complete */
    size_t frame_length, frame_shift; /* in samples */
    size_t n_statics, dim;            /* values in a frame, without and with deltas */

    const float *window;
    tt_fft fft;
    const tt_mel_filter *filters;
    const float *cosines; /* MFCC: for each cepstrum, a liftered weight for each filter */
} tt_front_end;

/* Its tables are in the arena. */
TT_MUST_USE tutti_status tt_front_end_open(tt_front_end *front_end, tt_audio_settings settings,
                                           tt_arena *arena);

uint64_t tt_front_end_frames(const tt_front_end *front_end, uint64_t n_samples);

/* Fills `n_frames` rows of `n_statics` values. There must be a sample; where a frame reaches beyond
 * them, they are mirrored. Adds the dither to the samples. */
TT_MUST_USE tutti_status tt_front_end_statics(const tt_front_end *front_end, float *samples,
                                              size_t n_samples, float *rows, size_t n_frames);
/* Widens those rows to `dim` in place, with their deltas. First subtracts the mean, if that is set.
 */
void tt_front_end_finish(const tt_front_end *front_end, float *rows, size_t n_frames);

#endif

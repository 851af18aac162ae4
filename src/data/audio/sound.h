/* Audio files of every kind that libsndfile reads, told by their content. Whatever their sample
 * format, full scale is 32768, as in Kaldi. */
#ifndef TUTTI_DATA_AUDIO_SOUND_H
#define TUTTI_DATA_AUDIO_SOUND_H

#include "base/array.h"

typedef struct tt_sound tt_sound;
typedef TT_ARRAY(float) tt_samples;

enum { TT_ALL_CHANNELS = -1 };

/* The audio starts `offset` bytes into the file. The name is for messages, and is borrowed. */
TT_MUST_USE tutti_status tt_sound_open(const char *path, uint64_t offset, const char *name,
                                       tt_sound **sound);
void tt_sound_close(tt_sound *sound);

int tt_sound_rate(const tt_sound *sound);
int tt_sound_channels(const tt_sound *sound);
/* Counts the samples of a channel. Unless it is allowed, fails if the header promises more. */
TT_MUST_USE tutti_status tt_sound_measure(tt_sound *sound, bool allow_truncated,
                                          uint64_t *n_samples);

/* Replaces the samples by `count` of one channel, or by as many of all channels, interleaved. */
TT_MUST_USE tutti_status tt_sound_read(tt_sound *sound, uint64_t first, size_t count, int channel,
                                       tt_samples *samples);

#endif

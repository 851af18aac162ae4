/* Audio files, and readers of them. */
#ifndef TUTTI_TESTS_DATA_SOUNDS_H
#define TUTTI_TESTS_DATA_SOUNDS_H

#include <sndfile.h>

#include "data/fixtures.h"

enum { N_BINS = 23 };

typedef struct sound_spec {
    size_t n_samples;
    uint64_t seed; /* of the noise in the last channel; the others are silent */
    int format;    /* by default 16-bit WAV */
    int rate;      /* by default 16000 */
    int channels;
    double tone; /* in Hz, in place of the noise */
} sound_spec;

const char *make_sound(const char *name, sound_spec spec);

/* Of one stream, with sequences in order. */
tutti_reader_options audio_reader(const char *list, const char *front_end);
/* All of its frames. */
rows features_of(const char *list, const char *front_end);

void assert_same_features(rows found, rows expected, double tolerance);

#endif

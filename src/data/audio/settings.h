/* The settings of the front end, under Kaldi's names. Their text is that of a Kaldi conf file: a
 * line `--name=value` for each. */
#ifndef TUTTI_DATA_AUDIO_SETTINGS_H
#define TUTTI_DATA_AUDIO_SETTINGS_H

#include "base/text.h"

enum { TT_FBANK, TT_MFCC };
enum { TT_POVEY, TT_HAMMING, TT_HANNING, TT_SINE, TT_BLACKMAN, TT_RECTANGULAR };
enum { TT_NO_CHANNEL = -1, TT_LAST_CHANNEL = 1023 };
enum { TT_LOWEST_RATE = 1000, TT_HIGHEST_RATE = 768000 };
enum { TT_HIGHEST_DELTA_ORDER = 4, TT_WIDEST_DELTA_WINDOW = 10 };

/* Reals are floats, as in Kaldi, so that a frame has the same number of samples in both. */
typedef struct tt_audio_settings {
    int feature_type, sample_frequency;
    float frame_length, frame_shift; /* in milliseconds */
    bool snip_edges, remove_dc_offset, round_to_power_of_two;
    float dither, preemphasis_coefficient;
    int window_type;
    float blackman_coeff;

    int num_mel_bins;
    float low_freq, high_freq, vtln_warp, vtln_low, vtln_high;
    bool use_power, use_log_fbank;
    int num_ceps;
    float cepstral_lifter;

    bool use_energy, raw_energy, htk_compat, subtract_mean;
    float energy_floor;
    int delta_order, delta_window;

    /* Policies say which files are accepted. A model notes them, but holds no data to them. */
    int channel;
    bool allow_downsample, allow_upsample, allow_truncated;

    uint64_t given; /* a bit for each option that was set */
} tt_audio_settings;

/* Kaldi's defaults, but no dither. */
tt_audio_settings tt_audio_defaults(void);

/* A name may be in any case, and its dashes may be underscores or be left out. */
TT_MUST_USE tutti_status tt_audio_set(tt_audio_settings *settings, const char *name,
                                      const char *value);
/* Takes `--name=value`, or `--name` for true. Changes the text. */
TT_MUST_USE tutti_status tt_audio_set_option(tt_audio_settings *settings, char *option);
/* Takes a conf file. It cannot say which of Kaldi's programs it is for, but its name may. */
TT_MUST_USE tutti_status tt_audio_read_conf(tt_audio_settings *settings, const char *path);
/* Starts from the defaults. The text may be NULL. */
TT_MUST_USE tutti_status tt_audio_parse(const char *text, tt_audio_settings *settings);

/* Chooses the defaults that depend on other options, and refuses options of the other type. */
TT_MUST_USE tutti_status tt_audio_complete(tt_audio_settings *settings);
/* Takes from a model's settings those that are not given. Fails if a given one is another. */
TT_MUST_USE tutti_status tt_audio_inherit(tt_audio_settings *settings,
                                          const tt_audio_settings *of_model);

void tt_audio_format_given(const tt_audio_settings *settings, tt_text *text);
/* Of complete settings: all that bear on the features, which is what a model keeps. */
void tt_audio_format_features(const tt_audio_settings *settings, tt_text *text);
/* The policies that are given. */
void tt_audio_format_policies(const tt_audio_settings *settings, tt_text *text);

#endif

#include "data/audio/settings.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/number.h"
#include "base/spelling.h"

typedef enum kind { FLAG, WHOLE, REAL, WORD } kind;
enum { FOR_FBANK = 1 << TT_FBANK, FOR_MFCC = 1 << TT_MFCC, FOR_BOTH = 3, POLICY = 4 };

typedef struct option {
    const char *name;
    size_t offset;
    kind kind;
    unsigned use;
    double fallback, min, max;
    const char *const *words;
} option;

static const char *const types[] = {"fbank", "mfcc", NULL};
static const char *const windows[] = {"povey",    "hamming",     "hanning", "sine",
                                      "blackman", "rectangular", NULL};

#define AT(field) offsetof(tt_audio_settings, field)
static const option options[] = {
    {"feature-type", AT(feature_type), WORD, FOR_BOTH, TT_FBANK, .words = types},
    {"sample-frequency", AT(sample_frequency), WHOLE, FOR_BOTH, 16000, TT_LOWEST_RATE,
     TT_HIGHEST_RATE},
    {"frame-length", AT(frame_length), REAL, FOR_BOTH, 25, 1, 1000},
    {"frame-shift", AT(frame_shift), REAL, FOR_BOTH, 10, 1, 1000},
    {"snip-edges", AT(snip_edges), FLAG, FOR_BOTH, true},
    {"dither", AT(dither), REAL, FOR_BOTH, 0, 0, 32768},
    {"remove-dc-offset", AT(remove_dc_offset), FLAG, FOR_BOTH, true},
    {"preemphasis-coefficient", AT(preemphasis_coefficient), REAL, FOR_BOTH, 0.97, 0, 1},
    {"window-type", AT(window_type), WORD, FOR_BOTH, TT_POVEY, .words = windows},
    {"blackman-coeff", AT(blackman_coeff), REAL, FOR_BOTH, 0.42, 0, 1},
    {"round-to-power-of-two", AT(round_to_power_of_two), FLAG, FOR_BOTH, true},
    {"num-mel-bins", AT(num_mel_bins), WHOLE, FOR_BOTH, 23, 3, 1024},
    {"low-freq", AT(low_freq), REAL, FOR_BOTH, 20, 0, TT_HIGHEST_RATE},
    {"high-freq", AT(high_freq), REAL, FOR_BOTH, 0, -TT_HIGHEST_RATE, TT_HIGHEST_RATE},
    {"vtln-warp", AT(vtln_warp), REAL, FOR_BOTH, 1, 0.5, 2},
    {"vtln-low", AT(vtln_low), REAL, FOR_BOTH, 100, 0, TT_HIGHEST_RATE},
    {"vtln-high", AT(vtln_high), REAL, FOR_BOTH, -500, -TT_HIGHEST_RATE, TT_HIGHEST_RATE},
    {"use-power", AT(use_power), FLAG, FOR_FBANK, true},
    {"use-log-fbank", AT(use_log_fbank), FLAG, FOR_FBANK, true},
    {"num-ceps", AT(num_ceps), WHOLE, FOR_MFCC, 13, 1, 1024},
    {"cepstral-lifter", AT(cepstral_lifter), REAL, FOR_MFCC, 22, 0, 10000},
    {"use-energy", AT(use_energy), FLAG, FOR_BOTH, false},
    {"raw-energy", AT(raw_energy), FLAG, FOR_BOTH, true},
    {"energy-floor", AT(energy_floor), REAL, FOR_BOTH, 0, 0, 1e30},
    {"htk-compat", AT(htk_compat), FLAG, FOR_BOTH, false},
    {"subtract-mean", AT(subtract_mean), FLAG, FOR_BOTH, false},
    {"delta-order", AT(delta_order), WHOLE, FOR_BOTH, 0, 0, TT_HIGHEST_DELTA_ORDER},
    {"delta-window", AT(delta_window), WHOLE, FOR_BOTH, 2, 1, TT_WIDEST_DELTA_WINDOW},
    {"channel", AT(channel), WHOLE, POLICY, TT_NO_CHANNEL, TT_NO_CHANNEL, TT_LAST_CHANNEL},
    {"allow-downsample", AT(allow_downsample), FLAG, POLICY, false},
    {"allow-upsample", AT(allow_upsample), FLAG, POLICY, false},
    {"allow-truncated", AT(allow_truncated), FLAG, POLICY, false},
    {NULL},
};

/* Options of Kaldi's programs that are accepted only with a value that asks for nothing. */
static const struct {
    const char *name, *harmless;
} idle_options[] = {{"debug-mel", "false"}, {"max-feature-vectors", "-1"},
                    {"min-duration", "0"},  {"output-format", "kaldi"},
                    {"utt2spk", ""},        {"verbose", "0"},
                    {"vtln-map", ""},       {"write-utt2dur", ""}};

static double get(const tt_audio_settings *settings, const option *o) {
    const void *field = (const char *)settings + o->offset;
    if (o->kind == FLAG) return *(const bool *)field;
    return o->kind == REAL ? (double)*(const float *)field : *(const int *)field;
}

static void put(tt_audio_settings *settings, const option *o, double value) {
    void *field = (char *)settings + o->offset;
    if (o->kind == FLAG)
        *(bool *)field = value != 0;
    else if (o->kind == REAL)
        *(float *)field = (float)value;
    else
        *(int *)field = (int)value;
}

static void give(tt_audio_settings *settings, const option *o, double value) {
    put(settings, o, value);
    settings->given |= UINT64_C(1) << (o - options);
}

static bool is_given(const tt_audio_settings *settings, const option *o) {
    return settings->given >> (o - options) & 1;
}

static bool bears_on_features(const tt_audio_settings *settings, const option *o) {
    return o->use >> settings->feature_type & 1;
}

tt_audio_settings tt_audio_defaults(void) {
    tt_audio_settings settings = {0};
    for (const option *o = options; o->name; o++)
        put(&settings, o, o->fallback);
    return settings;
}

static bool is_named(const char *name, const char *typed) {
    for (;; name++, typed++) {
        name += strspn(name, "-");
        typed += strspn(typed, "-_");
        if (*name != tolower((unsigned char)*typed)) return false;
        if (!*name) return true;
    }
}

static const option *find(const char *name) {
    for (const option *o = options; o->name; o++)
        if (is_named(o->name, name)) return o;
    return NULL;
}

static tutti_status refuse_unknown(const char *name, const char *value) {
    for (size_t i = 0; i < TT_COUNT(idle_options); i++) {
        if (!is_named(idle_options[i].name, name)) continue;
        if (strcasecmp(idle_options[i].harmless, value) == 0) return TUTTI_OK;
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "Kaldi's option %s is not supported; remove it",
                       idle_options[i].name);
    }
    tt_suggestion suggestion = {.word = name};
    for (const option *o = options; o->name; o++)
        tt_suggestion_offer(&suggestion, o->name);
    return TT_FAIL(TUTTI_ERR_USAGE, "the front end has no option '%.80s'; the nearest is '%s'",
                   name, suggestion.nearest);
}

static int place_among(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], word) == 0) return i;
    return -1;
}

static tutti_status refuse_word(const option *o, const char *text) {
    tt_text list = {0};
    for (size_t i = 0; o->words[i]; i++)
        tt_text_format(&list, "%s%s", i == 0 ? "" : o->words[i + 1] ? ", " : " or ", o->words[i]);
    tt_error_set("%s must be %s, not '%.80s'", o->name, tt_text_string(&list), text);
    tt_text_free(&list);
    return TUTTI_ERR_USAGE;
}

static tutti_status parse_value(const option *o, const char *text, double *value) {
    static const char *const flags[] = {"false", "true", "f", "t", "0", "1", NULL};
    if (o->kind == WORD) {
        *value = place_among(o->words, text);
        return *value >= 0 ? TUTTI_OK : refuse_word(o, text);
    }
    if (o->kind == FLAG) {
        *value = place_among(flags, text) % 2;
        if (*value >= 0) return TUTTI_OK;
        return TT_FAIL(TUTTI_ERR_USAGE, "%s must be true or false, not '%.80s'", o->name, text);
    }
    if (tt_parse_real(text, value) && (float)*value >= (float)o->min &&
        (float)*value <= (float)o->max && (o->kind == REAL || *value == floor(*value)))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s must be a %snumber from %g to %g, not '%.80s'", o->name,
                   o->kind == WHOLE ? "whole " : "", o->min, o->max, text);
}

tutti_status tt_audio_set(tt_audio_settings *settings, const char *name, const char *value) {
    const option *o = find(name);
    if (!o) return refuse_unknown(name, value);
    double number = 0;
    TT_TRY(parse_value(o, value, &number));
    give(settings, o, number);
    return TUTTI_OK;
}

static bool asks_for_cepstra(const tt_audio_settings *settings) {
    for (const option *o = options; o->name; o++)
        if (o->use == FOR_MFCC && is_given(settings, o)) return true;
    return false;
}

tutti_status tt_audio_complete(tt_audio_settings *settings) {
    if (!is_given(settings, find("feature-type")) && asks_for_cepstra(settings))
        settings->feature_type = TT_MFCC;
    if (!is_given(settings, find("use-energy")))
        settings->use_energy = settings->feature_type == TT_MFCC;
    for (const option *o = options; o->name; o++)
        if (is_given(settings, o) && o->use != POLICY && !bears_on_features(settings, o))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "%s is no option of %s features; remove it, or change feature-type",
                           o->name, types[settings->feature_type]);
    return TUTTI_OK;
}

typedef struct value_text {
    char text[32];
} value_text;

/* With the fewest digits that give the same float, and with a point in every locale. */
static value_text show(const tt_audio_settings *settings, const option *o) {
    value_text shown;
    double value = get(settings, o);
    const char *word = o->kind == WORD ? o->words[(int)value] : value != 0 ? "true" : "false";
    snprintf(shown.text, sizeof shown.text, "%s", word);
    if (o->kind == WORD || o->kind == FLAG) return shown;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, value);
        char *comma = strchr(shown.text, ',');
        if (comma) *comma = '.';
        if ((float)tt_strtod(shown.text, NULL) == (float)value) break;
    }
    return shown;
}

tutti_status tt_audio_inherit(tt_audio_settings *settings, const tt_audio_settings *of_model) {
    for (const option *o = options; o->name; o++) {
        if (!bears_on_features(of_model, o)) continue;
        if (is_given(settings, o) && get(settings, o) != get(of_model, o))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "the front end has %s = %s, but the network is trained with %s; remove "
                           "that setting, or train a new model",
                           o->name, show(settings, o).text, show(of_model, o).text);
        give(settings, o, get(of_model, o));
    }
    return TUTTI_OK;
}

static void format(const tt_audio_settings *settings,
                   bool (*is_wanted)(const tt_audio_settings *, const option *), tt_text *text) {
    for (const option *o = options; o->name; o++)
        if (is_wanted(settings, o))
            tt_text_format(text, "--%s=%s\n", o->name, show(settings, o).text);
}

void tt_audio_format_given(const tt_audio_settings *settings, tt_text *text) {
    format(settings, is_given, text);
}

void tt_audio_format_features(const tt_audio_settings *settings, tt_text *text) {
    format(settings, bears_on_features, text);
}

static bool is_given_policy(const tt_audio_settings *settings, const option *o) {
    return o->use == POLICY && is_given(settings, o);
}

void tt_audio_format_policies(const tt_audio_settings *settings, tt_text *text) {
    format(settings, is_given_policy, text);
}

/* Audio outside a reader, in list order and without a cache. */
#ifndef TUTTI_DATA_AUDIO_EXTRACT_H
#define TUTTI_DATA_AUDIO_EXTRACT_H

#include "data/audio/settings.h"
#include "data/command.h"
#include "data/inspect.h"

typedef struct tt_extraction {
    const char *list; /* any of audio/clips.h */
    tt_audio_settings settings;
    bool allow_commands;
    uint64_t max_errors;
    tt_path_taker
        *reads; /* hears of each file that is read, with the visitor's `user`. May be NULL */
} tt_extraction;

/* Visits the features of each clip. */
TT_MUST_USE tutti_status tt_extract_features(const tt_extraction *extraction,
                                             const tt_visitor *visitor);

/* Visits the samples of an audio file: a row for each, and a column for each channel. */
TT_MUST_USE tutti_status tt_audio_walk(const char *path, const tt_visitor *visitor);

#endif

/* Audio outside a reader, in list order and without a cache. */
#ifndef TUTTI_DATA_AUDIO_EXTRACT_H
#define TUTTI_DATA_AUDIO_EXTRACT_H

#include "data/audio/settings.h"
#include "data/inspect.h"
#include "data/io/command.h"

typedef struct tt_extraction {
    const char *list; /* any of audio/clips.h */
    tt_audio_settings settings;
    bool allow_commands;
    uint64_t max_errors;
    const char *output; /* a wspecifier, NAME.ark or a folder */
} tt_extraction;

/* Visits the features of each clip. `reads` hears of each file that is read, with the visitor's
 * `user`. */
TT_MUST_USE tutti_status tt_extract_features(const tt_extraction *extraction,
                                             const tt_visitor *visitor, tt_path_taker *reads);
/* Writes them to the output, which appears whole or not at all, and replaces no list or audio. */
TT_MUST_USE tutti_status tt_write_features(const tt_extraction *extraction, tt_notifier notifier);

/* Visits the samples of an audio file: a row for each, and a column for each channel. */
TT_MUST_USE tutti_status tt_audio_walk(const char *path, const tt_visitor *visitor);

#endif

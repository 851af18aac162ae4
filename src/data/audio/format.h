/* Audio as a stream: its features are computed whenever a chunk is read. */
#ifndef TUTTI_DATA_AUDIO_FORMAT_H
#define TUTTI_DATA_AUDIO_FORMAT_H

#include "data/source.h"

extern const tt_format tt_audio_format;

enum { TT_WIDEST_AUDIO_FRAME = 8192 };

/* The text of the settings that bear on its features; NULL for a source of another format. */
const char *tt_audio_front_end(const tt_source *source);
/* The same of those that say which files it accepts; NULL too if none is given. */
const char *tt_audio_policies(const tt_source *source);

#endif

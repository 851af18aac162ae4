/* What kind of data a path names, for the commands that take it without a config. */
#ifndef TUTTI_DATA_KINDS_H
#define TUTTI_DATA_KINDS_H

#include "base/arena.h"
#include "tutti/reader.h"

/* Audio, a table or an HTK script. A Kaldi directory may offer both of the first two. */
tutti_stream_format tt_format_of_features(const char *path, bool prefers_audio, tt_arena *arena);
const char *tt_without_scp(const char *path);
/* The length of an `ark:` or the like before a location, or 0. */
size_t tt_specifier_length(const char *path);
/* Whether it is standard input, a pipe, or a descriptor of this process alone, as from `<(...)`. */
bool tt_is_read_once(const char *path);
/* Whether it is one recording, and no list. */
bool tt_is_lone_recording(const char *path);
/* The file of this name in the Kaldi directory that `path` is, or is a list of; or NULL. */
const char *tt_kaldi_file(const char *path, const char *name, tt_arena *arena);

#endif

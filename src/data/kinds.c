#include "data/kinds.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "data/audio/clips.h"
#include "data/formats/htk.h"
#include "data/tables/format.h"
#include "data/tables/specifier.h"

static bool is_named(const char *path, const char *name) {
    return strcmp(tt_base_name(path), name) == 0;
}

const char *tt_without_scp(const char *path) {
    return strncmp(path, "scp:", strlen("scp:")) == 0 ? path + strlen("scp:") : path;
}

size_t tt_specifier_length(const char *path) {
    return tt_is_specifier(path) && !tt_file_exists(path) ? strcspn(path, ":") + 1 : 0;
}

bool tt_is_read_once(const char *path) {
    path += tt_specifier_length(path);
    struct stat info;
    return tt_location_kind_of(path) == TT_LOCATION_STANDARD_INPUT ||
           strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &info) == 0 && S_ISFIFO(info.st_mode));
}

const char *tt_kaldi_file(const char *path, const char *name, tt_arena *arena) {
    path = tt_without_scp(path);
    const char *file = NULL;
    if (tt_is_folder(path))
        file = tt_arena_format(arena, "%s%s%s", path, *tt_base_name(path) ? "/" : "", name);
    else if (is_named(path, "wav.scp") || is_named(path, "segments") || is_named(path, "feats.scp"))
        file = tt_arena_format(arena, "%.*s%s", (int)(tt_base_name(path) - path), path, name);
    return file && tt_file_exists(file) && !tt_is_folder(file) ? file : NULL;
}

bool tt_is_lone_recording(const char *path) {
    return tt_location_kind_of(path) == TT_LOCATION_PATH && !tt_is_folder(path) &&
           (tt_has_audio_extension(path) || (!tt_htk_recognise(path) && tt_is_audio_file(path)));
}

/* HTK's lines are a path, or have their marks. */
static bool is_htk_line(const char *line) {
    return !tt_has_audio_extension(line) && (!strpbrk(line, " \t") || strpbrk(line, "=["));
}

/* A script's line that names an audio file, or a command that handles no archive. */
static bool is_audio_line(const char *line) {
    bool is_command = tt_location_kind_of(line) == TT_LOCATION_COMMAND;
    return is_command ? !strstr(line, "ark:") && !strstr(line, ".ark")
                      : tt_has_audio_extension(line);
}

tutti_stream_format tt_format_of_features(const char *path, bool prefers_audio, tt_arena *arena) {
    if (tt_is_folder(path)) {
        bool has_audio = prefers_audio && tt_kaldi_file(path, "wav.scp", arena);
        return !has_audio && tt_kaldi_file(path, "feats.scp", arena) ? TUTTI_STREAM_TABLE
                                                                     : TUTTI_STREAM_AUDIO;
    }
    const char *list = tt_without_scp(path);
    if (is_named(list, "wav.scp") || is_named(list, "segments") || tt_is_manifest(path) ||
        tt_is_lone_recording(path) || (prefers_audio && tt_first_line_passes(list, is_audio_line)))
        return TUTTI_STREAM_AUDIO;
    if (tt_table_recognise(path)) return TUTTI_STREAM_TABLE;
    if (tt_first_line_passes(path, is_htk_line)) return TUTTI_STREAM_HTK;
    return prefers_audio || tt_location_is_plain(path) ? TUTTI_STREAM_AUDIO : TUTTI_STREAM_TABLE;
}

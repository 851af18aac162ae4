/* The lists that name audio: a Kaldi data directory or its wav.scp, a manifest of NeMo or Lhotse,
 * paths on lines, a folder of audio files, or one such file. Each gives a series of clips. */
#ifndef TUTTI_DATA_AUDIO_CLIPS_H
#define TUTTI_DATA_AUDIO_CLIPS_H

#include "data/audio/settings.h"
#include "data/io/location.h"

/* An utterance: a recording, or a part of one. */
typedef struct tt_clip {
    const char *key, *other_key; /* as in tt_entry; the second is NULL unless they are a path's */
    uint64_t line;               /* 0 in a folder */
    const char *location;        /* a path, `archive:offset` or `command |` */
    double start, end;           /* in seconds; the end is INFINITY for the recording's own */
    double end_slack;            /* an end so near the recording's is taken for that */
    int channel;                 /* of the file, or TT_NO_CHANNEL if the list does not say */
    char *text; /* its transcript, or the name of its subfolder; NULL if none. May be changed. */
} tt_clip;

typedef struct tt_clip_walk {
    tutti_path list; /* from tt_clip_list */
    int channel;     /* chooses among the sources of a Lhotse recording */
    bool allow_commands;
    tt_tolerance *tolerance; /* of a bad line, and of a failure of `take` */
    tutti_status (*take)(const tt_clip *clip, void *user);
    tt_path_taker *rests_on; /* hears of each list and folder that matters, there or not */
    void *user;
    bool wants_only_text; /* so that a manifest's audio need not be found */
} tt_clip_walk;

/* The `rests_on` of a walk that builds no index. */
static inline tutti_status tt_ignore_path(const char *path, void *user) {
    (void)path, (void)user;
    return TUTTI_OK;
}

/* The file whose lines name the clips, which for a Kaldi directory lies inside it; or else `path`.
 * NULL if memory runs out. */
const char *tt_clip_list(tt_arena *arena, const char *path);
bool tt_is_manifest(const char *list);
/* By its content, or by its name, so that a damaged one is still read as what it should be. */
bool tt_is_audio_file(const char *path);

/* Puts the list and the line before a failure. A clip is valid during its call. */
TT_MUST_USE tutti_status tt_each_clip(const tt_clip_walk *walk);

/* What the kinds of list share. */
typedef tutti_status tt_clip_parser(char *text, tt_clip *clip, tt_arena *scratch, void *user);
/* Hands on the clip that `parse` makes of each line. That starts as the whole of a recording. */
TT_MUST_USE tutti_status tt_parse_clips(const tt_clip_walk *walk, tt_clip_parser *parse,
                                        void *user);
tt_clip tt_whole_clip(uint64_t line);
/* Keys the clip by a path without its extension. Blanks, which end a key, become underscores. */
TT_MUST_USE tutti_status tt_clip_name(tt_clip *clip, const char *path, tt_arena *scratch);
/* Seeks the file that `list` names, which may be followed by `:offset`. */
TT_MUST_USE tutti_status tt_clip_locate(tt_clip *clip, const char *list, const char *written,
                                        tt_arena *scratch);
/* The length of the path in a location, and the offset after it, if there is one. */
size_t tt_split_offset(const char *location, uint64_t *offset);

bool tt_has_audio_extension(const char *path);

TT_MUST_USE tutti_status tt_each_segment(const tt_clip_walk *walk);
TT_MUST_USE tutti_status tt_each_audio_file(const tt_clip_walk *walk);

typedef struct tt_manifest tt_manifest;
/* Takes a line of JSON. `*manifest` is NULL at first, and is closed after the last. */
TT_MUST_USE tutti_status tt_manifest_parse(const tt_clip_walk *walk, tt_manifest **manifest,
                                           const char *text, tt_clip *clip, tt_arena *scratch);
void tt_manifest_close(tt_manifest *manifest);

#endif

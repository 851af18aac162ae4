#include "data/audio/clips.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "base/unicode.h"
#include "data/audio/sound.h"

static bool is_named(const char *path, const char *name) {
    return strcmp(tt_base_name(path), name) == 0;
}

static const char *segments_beside(tt_arena *arena, const char *script) {
    return tt_arena_format(arena, "%.*ssegments", (int)(tt_base_name(script) - script), script);
}

/* As in Kaldi's scripts, a `segments` beside a wav.scp says what the utterances are. */
const char *tt_clip_list(tt_arena *arena, const char *path) {
    if (strncmp(path, "scp:", strlen("scp:")) == 0) return path + strlen("scp:");
    const char *script = path;
    if (tt_is_folder(path))
        script = tt_arena_format(arena, "%s%swav.scp", path, *tt_base_name(path) ? "/" : "");
    if (!script) return NULL;
    if (!is_named(script, "wav.scp") || !tt_file_exists(script)) return path;
    const char *segments = segments_beside(arena, script);
    return !segments || tt_file_exists(segments) ? segments : script;
}

tt_clip tt_whole_clip(uint64_t line) {
    return (tt_clip){.line = line, .end = INFINITY, .channel = TT_NO_CHANNEL};
}

tutti_status tt_clip_name(tt_clip *clip, const char *path, tt_arena *scratch) {
    char *name = tt_arena_string(scratch, path);
    if (!name) return TT_NO_MEMORY();
    for (char *blank = name; (blank = strpbrk(blank, " \t\r\n"));)
        *blank = '_';
    clip->key = tt_arena_substring(scratch, name, tt_key_length(name));
    clip->other_key = tt_arena_substring(scratch, name, tt_other_key_length(name));
    return clip->key && clip->other_key ? TUTTI_OK : TT_NO_MEMORY();
}

size_t tt_split_offset(const char *location, uint64_t *offset) {
    const char *colon = strrchr(location, ':');
    if (colon && tt_parse_unsigned(colon + 1, offset) && !tt_file_exists(location))
        return (size_t)(colon - location);
    *offset = 0;
    return strlen(location);
}

tutti_status tt_clip_locate(tt_clip *clip, const char *list, const char *written,
                            tt_arena *scratch) {
    if (!*written) return TT_FAIL(TUTTI_ERR_DATA, "no audio file is named");
    uint64_t offset = 0;
    size_t length = tt_split_offset(written, &offset);
    const char *path = tt_arena_substring(scratch, written, length);
    if (path) path = tt_locate(scratch, list, path);
    clip->location = path ? tt_arena_format(scratch, "%s%s", path, written + length) : NULL;
    return clip->location ? TUTTI_OK : TT_NO_MEMORY();
}

typedef struct parsing {
    const tt_clip_walk *walk;
    tt_clip_parser *parse;
    void *user;
    tt_failure failure; /* has its line already, which the reader of lines would add again */
    tt_table lines;     /* of the keys so far */
    tt_arena keys;
} parsing;

/* A path may be listed twice, but an id that the list itself gives may not. */
static tutti_status check_unique(parsing *p, const tt_clip *clip) {
    if (clip->other_key) return TUTTI_OK;
    const char *key = tt_arena_string(&p->keys, clip->key);
    uint32_t earlier = TT_ABSENT;
    TT_TRY(key ? tt_table_add(&p->lines, key, (uint32_t)clip->line, &earlier) : TT_NO_MEMORY());
    if (earlier == TT_ABSENT) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "the key '%s' is already on line %" PRIu32 "; remove or rename one of them", key,
                   earlier);
}

static tutti_status take_line(tt_line *line, void *user) {
    parsing *p = user;
    tt_arena scratch = {0};
    tt_clip clip = tt_whole_clip(line->number);
    tutti_status status = p->parse(line->text, &clip, &scratch, p->user);
    if (status == TUTTI_OK) status = check_unique(p, &clip);
    if (status == TUTTI_OK) status = p->walk->take(&clip, p->walk->user);
    tt_arena_free(&scratch);
    if (status == TUTTI_OK) return TUTTI_OK;
    status = tt_error_at_line(p->walk->list.path, line->number, status);
    status = tt_tolerate(p->walk->tolerance, status);
    if (status != TUTTI_OK) tt_failure_capture(&p->failure, status);
    return status;
}

tutti_status tt_parse_clips(const tt_clip_walk *walk, tt_clip_parser *parse, void *user) {
    parsing p = {walk, parse, user};
    tutti_status status = tt_location_each_line(walk->list, walk->allow_commands, take_line, &p);
    tt_table_free(&p.lines);
    tt_arena_free(&p.keys);
    return p.failure.status == TUTTI_OK ? status : tt_failure_raise(&p.failure);
}

/* The first line tells the kind of a list, so that it is read only once, and may be a pipe. */
typedef enum list_kind { NOT_KNOWN, MANIFEST, SCRIPT, PATHS } list_kind;

typedef struct listing {
    const tt_clip_walk *walk;
    list_kind kind;
    tt_manifest *manifest;
} listing;

static bool starts_json(const char *text) {
    return *text == '{' || (*text == '[' && strchr("{", text[1 + strspn(text + 1, " \t")]));
}

static list_kind tell_kind(const char *list, const char *text, tt_arena *scratch) {
    if (starts_json(text)) return MANIFEST;
    if (!strpbrk(text, " \t") && !tt_find_wide_blank(text, &(size_t){0})) return PATHS;
    const char *path = tt_locate(scratch, list, text);
    return path && tt_file_exists(path) ? PATHS : SCRIPT;
}

static tutti_status parse_line(char *text, tt_clip *clip, tt_arena *scratch, void *user) {
    listing *l = user;
    if (l->kind == NOT_KNOWN) l->kind = tell_kind(l->walk->list.path, text, scratch);
    if (l->kind == MANIFEST) return tt_manifest_parse(l->walk, &l->manifest, text, clip, scratch);
    if (l->kind == SCRIPT)
        clip->key = tt_next_word(&text);
    else
        TT_TRY(tt_clip_name(clip, text, scratch));
    TT_TRY(tt_check_key_ends(clip->key, text));
    return tt_clip_locate(clip, l->walk->list.path, tt_trim(text), scratch);
}

static tutti_status each_listed(const tt_clip_walk *walk, tt_arena *arena) {
    if (is_named(walk->list.path, "wav.scp")) {
        const char *segments = segments_beside(arena, walk->list.path);
        TT_TRY(segments ? walk->rests_on(segments, walk->user) : TT_NO_MEMORY());
    }
    listing l = {walk};
    tutti_status status = tt_parse_clips(walk, parse_line, &l);
    tt_manifest_close(l.manifest);
    return status;
}

bool tt_is_audio_file(const char *path) {
    if (tt_has_audio_extension(path)) return true;
    if (!tt_location_is_plain(path)) return false;
    tt_sound *sound = NULL;
    tutti_status status = tt_sound_open(path, 0, path, &sound);
    tt_sound_close(sound);
    return status == TUTTI_OK || status == TUTTI_ERR_UNSUPPORTED;
}

static tutti_status take_single(const tt_clip_walk *walk, tt_arena *arena) {
    tt_clip clip = tt_whole_clip(0);
    clip.location = walk->list.path;
    TT_TRY(tt_clip_name(&clip, tt_base_name(clip.location), arena));
    return walk->take(&clip, walk->user);
}

tutti_status tt_each_clip(const tt_clip_walk *walk) {
    const char *list = walk->list.path;
    TT_TRY(tt_location_each_file(list, walk->rests_on, walk->user));
    if (tt_is_folder(list)) return tt_each_audio_file(walk);
    if (is_named(list, "segments")) return tt_each_segment(walk);
    tt_arena arena = {0};
    tutti_status status =
        tt_is_audio_file(list) ? take_single(walk, &arena) : each_listed(walk, &arena);
    tt_arena_free(&arena);
    return status;
}

static bool starts_manifest(const char *line) {
    return starts_json(line) && (!line[1] || strchr(line, '"'));
}

bool tt_is_manifest(const char *list) {
    return tt_first_line_passes(list, starts_manifest);
}

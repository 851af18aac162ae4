/* Manifests with a JSON object on each line: NeMo's, and Lhotse's recordings, supervisions and
 * cuts. Whatever would change the audio in a way that tutti cannot repeat is refused by name. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/audio/clips.h"
#include "data/formats/keyed.h"

/* NeMo's durations are often rounded. */
#define ROUNDING_S 0.05

/* Supervisions point into a second manifest, whose lines are kept as text. */
struct tt_manifest {
    const char *path;
    tt_keyed_list recordings;
};

typedef struct reading {
    const tt_clip_walk *walk;
    tt_clip *clip;
    tt_arena *scratch;
} reading;

static tutti_status parse_object(const char *text, json_t **object) {
    json_error_t error;
    *object = *text == '[' ? NULL : json_loads(text, JSON_DECODE_INT_AS_REAL, &error);
    if (json_is_object(*object)) return TUTTI_OK;
    json_decref(*object);
    *object = NULL;
    if (*text != '{' || !text[1])
        return TT_FAIL(TUTTI_ERR_DATA, "expected one whole JSON object on each line; `jq -c '.[]'` "
                                       "turns an array of them into such lines");
    return TT_FAIL(TUTTI_ERR_DATA, "bad JSON at column %d: %s", error.column, error.text);
}

static const json_t *member(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static const char *string_in(const json_t *object, const char *name) {
    return json_string_value(member(object, name));
}

static tutti_status require_string(const json_t *object, const char *name, const char **text) {
    *text = string_in(object, name);
    if (*text && **text) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "\"%s\" must be a string, and not an empty one", name);
}

/* Leaves the value as it is if there is no such member. */
static tutti_status read_seconds(const json_t *object, const char *name, double *seconds) {
    const json_t *value = member(object, name);
    if (!value) return TUTTI_OK;
    *seconds = json_number_value(value);
    if (json_is_number(value) && *seconds >= 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "\"%s\" must be a number of seconds, from 0 up", name);
}

static tutti_status read_times(const json_t *object, const char *start_name, tt_clip *clip) {
    double duration = INFINITY;
    TT_TRY(read_seconds(object, start_name, &clip->start));
    TT_TRY(read_seconds(object, "duration", &duration));
    clip->end = clip->start + duration;
    return TUTTI_OK;
}

static tutti_status append_text(const reading *r, const char *text) {
    if (!text) return TUTTI_OK;
    char *joined = tt_arena_format(r->scratch, "%s %s", r->clip->text ? r->clip->text : "", text);
    if (!joined) return TT_NO_MEMORY();
    for (char *end = joined; (end = strpbrk(end, "\r\n"));)
        *end = ' ';
    r->clip->text = joined;
    return TUTTI_OK;
}

static tutti_status read_id(const reading *r, const json_t *object) {
    const char *id = NULL;
    TT_TRY(require_string(object, "id", &id));
    r->clip->key = tt_arena_string(r->scratch, id);
    return r->clip->key ? TUTTI_OK : TT_NO_MEMORY();
}

/* Parts of one file differ by their offset, in milliseconds. */
static tutti_status name_by_file(const reading *r, const char *path) {
    tt_clip *clip = r->clip;
    TT_TRY(tt_clip_name(clip, path, r->scratch));
    if (clip->start == 0) return TUTTI_OK;
    clip->key = tt_arena_format(r->scratch, "%s-%08.0f", clip->key, clip->start * 1000);
    clip->other_key = "";
    return clip->key ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status read_nemo(const reading *r, const json_t *line) {
    const char *path = NULL, *text = string_in(line, "text");
    TT_TRY(require_string(line, "audio_filepath", &path));
    TT_TRY(read_times(line, "offset", r->clip));
    if (r->clip->start == 0) r->clip->end_slack = ROUNDING_S;
    TT_TRY(string_in(line, "id") ? read_id(r, line) : name_by_file(r, path));
    TT_TRY(append_text(r, text ? text : string_in(line, "label")));
    return tt_clip_locate(r->clip, r->walk->list.path, path, r->scratch);
}

static tutti_status refuse(const char *what, const char *name, const char *remedy) {
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "Lhotse's %s '%s' is not supported; %s", what,
                   name ? name : "", remedy);
}

static const char save_audio[] = "write the audio to files first, with CutSet.save_audios()";

static tutti_status read_source(const reading *r, const char *list, const json_t *source) {
    const char *type = NULL, *location = NULL;
    TT_TRY(require_string(source, "type", &type));
    bool is_command = strcmp(type, "command") == 0;
    if (!is_command && strcmp(type, "file") != 0) return refuse("source type", type, save_audio);
    TT_TRY(require_string(source, "source", &location));
    if (is_command) location = tt_arena_format(r->scratch, "%s |", location);
    return location ? tt_clip_locate(r->clip, list, location, r->scratch) : TT_NO_MEMORY();
}

/* A recording numbers its channels across its sources. `list` is the manifest that holds it. */
static tutti_status read_recording(const reading *r, const char *list, const json_t *recording,
                                   double channel) {
    if (r->walk->wants_only_text) return TUTTI_OK;
    const json_t *transform = json_array_get(member(recording, "transforms"), 0);
    if (transform) return refuse("transform", string_in(transform, "name"), save_audio);
    const json_t *sources = member(recording, "sources");
    if (channel == TT_NO_CHANNEL && json_array_size(sources) == 1)
        return read_source(r, list, json_array_get(sources, 0));
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i), *channels = member(source, "channels");
        for (size_t j = 0; j < json_array_size(channels) && j <= TT_LAST_CHANNEL; j++) {
            if (json_number_value(json_array_get(channels, j)) != channel) continue;
            r->clip->channel = (int)j;
            return read_source(r, list, source);
        }
    }
    if (channel != TT_NO_CHANNEL)
        return TT_FAIL(TUTTI_ERR_DATA, "no source of the recording has channel %g", channel);
    return TT_FAIL(TUTTI_ERR_DATA, "the recording has %zu sources; choose one by setting channel",
                   json_array_size(sources));
}

/* Its one channel, or else the one that the settings choose. */
static double channel_of(const reading *r, const json_t *part) {
    const json_t *channel = member(part, "channel");
    if (json_array_size(channel) == 1) channel = json_array_get(channel, 0);
    return json_is_number(channel) ? json_number_value(channel) : r->walk->channel;
}

static tutti_status read_cut(const reading *r, const json_t *cut) {
    const char *type = string_in(cut, "type");
    if (strcmp(type, "MonoCut") != 0 && strcmp(type, "MultiCut") != 0 && strcmp(type, "Cut") != 0)
        return refuse("cut type", type, save_audio);
    const json_t *recording = member(cut, "recording"), *supervisions = member(cut, "supervisions");
    if (!recording && !r->walk->wants_only_text)
        return refuse("feature storage", string_in(member(cut, "features"), "storage_type"),
                      "tutti needs cuts that still have their recordings");
    TT_TRY(read_id(r, cut));
    TT_TRY(read_times(cut, "start", r->clip));
    if (json_array_size(supervisions) == 0) TT_TRY(append_text(r, ""));
    for (size_t i = 0; i < json_array_size(supervisions); i++)
        TT_TRY(append_text(r, string_in(json_array_get(supervisions, i), "text")));
    return read_recording(r, r->walk->list.path, recording, channel_of(r, cut));
}

static tutti_status keep_recording(tt_line *line, void *user) {
    tt_keyed_list *list = user;
    json_t *recording = NULL;
    const char *id = NULL;
    TT_TRY(parse_object(line->text, &recording));
    tutti_status status = require_string(recording, "id", &id);
    if (status == TUTTI_OK) id = tt_arena_string(&list->arena, id);
    json_decref(recording);
    TT_TRY(status);
    tt_keyed_line kept = {id, tt_arena_string(&list->arena, line->text), line->number};
    if (!kept.key || !kept.rest) return TT_NO_MEMORY();
    TT_TRY(tt_table_add(&list->by_key, id, (uint32_t)list->lines.count, NULL));
    return TT_PUSH(&list->lines, kept);
}

/* Lhotse's recipes name the two files alike. Without the recordings no line can be read, so that
 * is a failure of usage, which no tolerance excuses. */
static tutti_status load_recordings(const tt_clip_walk *walk, tt_manifest *m) {
    static const char word[] = "supervisions";
    const char *list = walk->list.path, *at = strstr(tt_base_name(list), word);
    if (!at)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "these are supervisions, so the file's name must contain "
                       "'supervisions', and that of their recordings 'recordings'");
    m->path = tt_arena_format(&m->recordings.arena, "%.*srecordings%s", (int)(at - list), list,
                              at + strlen(word));
    TT_TRY(m->path ? walk->rests_on(m->path, walk->user) : TT_NO_MEMORY());
    tutti_status status =
        tt_location_each_line((tutti_path){m->path}, false, keep_recording, &m->recordings);
    if (status != TUTTI_ERR_DATA) return status;
    return TT_FAIL(TUTTI_ERR_USAGE, "supervisions need their recordings: %s", tt_error_message());
}

static tutti_status read_supervision(const reading *r, tt_manifest **manifest, const json_t *line) {
    TT_TRY(read_id(r, line));
    TT_TRY(read_times(line, "start", r->clip));
    TT_TRY(append_text(r, string_in(line, "text")));
    if (r->walk->wants_only_text) return TUTTI_OK;
    if (!*manifest) {
        *manifest = calloc(1, sizeof **manifest);
        TT_TRY(*manifest ? load_recordings(r->walk, *manifest) : TT_NO_MEMORY());
    }
    const char *id = NULL, *path = (*manifest)->path;
    TT_TRY(require_string(line, "recording_id", &id));
    const tt_keyed_line *kept = tt_keyed_list_find(&(*manifest)->recordings, id);
    if (!kept) return TT_FAIL(TUTTI_ERR_DATA, "recording '%s' is not in %s", id, path);
    json_t *recording = NULL;
    TT_TRY(parse_object(kept->rest, &recording));
    tutti_status status = read_recording(r, path, recording, channel_of(r, line));
    json_decref(recording);
    return tt_error_at_line(path, kept->number, status);
}

static tutti_status read_line(const reading *r, tt_manifest **manifest, const json_t *line) {
    if (member(line, "audio_filepath")) return read_nemo(r, line);
    if (member(line, "storage_type"))
        return refuse("feature storage", string_in(line, "storage_type"),
                      "name the manifest of cuts, supervisions or recordings");
    if (member(line, "recording_id")) return read_supervision(r, manifest, line);
    if (string_in(line, "type")) return read_cut(r, line);
    if (!member(line, "sources"))
        return TT_FAIL(TUTTI_ERR_DATA, "expected NeMo's \"audio_filepath\", or one of Lhotse's "
                                       "cuts, supervisions or recordings");
    TT_TRY(read_id(r, line));
    return read_recording(r, r->walk->list.path, line, r->walk->channel);
}

tutti_status tt_manifest_parse(const tt_clip_walk *walk, tt_manifest **manifest, const char *text,
                               tt_clip *clip, tt_arena *scratch) {
    json_t *line = NULL;
    TT_TRY(parse_object(text, &line));
    tutti_status status = read_line(&(reading){walk, clip, scratch}, manifest, line);
    json_decref(line);
    return status;
}

void tt_manifest_close(tt_manifest *manifest) {
    if (manifest) tt_keyed_list_free(&manifest->recordings);
    free(manifest);
}

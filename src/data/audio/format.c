#include "data/audio/format.h"

#include <math.h>
#include <string.h>

#include "data/audio/cutter.h"
#include "data/cmvn.h"
#include "data/loading/augment.h"

typedef struct audio {
    tt_front_end front_end;
    const char *settings, *policies;
    tutti_cmvn_kind cmvn;
    const double *speeds;
    size_t n_speeds;
} audio;

/* An entry's offset points to one of these in the store. */
typedef struct stored_clip {
    tt_span span;
    uint64_t file, transform;
} stored_clip;

static tutti_status open_front_end(tt_source *source, const tutti_stream_options *stream) {
    audio *a = source->state;
    tt_audio_settings settings;
    TT_TRY(tt_audio_parse(stream->front_end, &settings));
    TT_TRY(tt_front_end_open(&a->front_end, settings, &source->arena));
    tt_text text = {0};
    tt_audio_format_features(&a->front_end.settings, &text);
    a->settings = tt_text_keep(&text, &source->arena);
    tt_text policies = {0};
    tt_audio_format_policies(&settings, &policies);
    a->policies = tt_text_keep(&policies, &source->arena);
    return a->settings && a->policies ? TUTTI_OK : TT_NO_MEMORY();
}

const char *tt_audio_front_end(const tt_source *source) {
    return source->front_end ? ((const audio *)source->state)->settings : NULL;
}

const char *tt_audio_policies(const tt_source *source) {
    const char *policies = source->front_end ? ((const audio *)source->state)->policies : "";
    return *policies ? policies : NULL;
}

static tutti_status open_source(tt_source *source, const tt_source_request *request) {
    audio *a = source->state;
    TT_TRY(tt_error_at(source->lists->origin, open_front_end(source, request->streams[0])));
    a->cmvn = request->streams[0]->cmvn.kind;
    source->has_cmvn_stats = request->streams[0]->cmvn.stats.path;
    source->front_end = &a->front_end;
    source->fields[0] = (tt_field){.kind = TT_FIELD_DENSE, .dim = a->front_end.dim};
    source->lists->path = tt_clip_list(&source->arena, source->lists->path);
    a->n_speeds = request->options->n_speeds;
    if (a->n_speeds)
        a->speeds =
            tt_arena_copy(&source->arena, request->options->speeds, a->n_speeds, sizeof(double));
    return source->lists->path && (a->speeds || !a->n_speeds) ? TUTTI_OK : TT_NO_MEMORY();
}

typedef struct indexer {
    tt_source *source;
    tt_cutter cutter;
    tt_cmvn cmvn;
    uint32_t file; /* that holds the cutter's recording */
} indexer;

static tutti_status rest_on(const char *path, void *user) {
    return tt_source_add_file(((indexer *)user)->source, path, NULL, NULL);
}

/* A file that is refused is recorded too, so that the index is built again once it is mended. */
static tutti_status record_recording(indexer *x) {
    const tt_cutter *c = &x->cutter;
    if (!c->path) return TUTTI_OK;
    if (c->sound && c->memory)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s must be unpacked into the cache, but there is none; "
                       "set cacheDir",
                       c->location);
    bool is_copy = strncmp(c->location, c->path, strlen(c->path)) != 0;
    if (is_copy) TT_TRY(tt_location_each_file(c->location, rest_on, x));
    if (!c->sound) TT_TRY(tt_source_await(x->source, c->list, is_copy ? c->location : c->path));
    return tt_source_add_file(x->source, c->path, NULL, &x->file);
}

static tutti_status take_clip(const tt_clip *clip, void *user) {
    indexer *x = user;
    uint64_t n_opened = x->cutter.n_opened;
    stored_clip stored = {0};
    tutti_status status = tt_cut(&x->cutter, clip, &stored.span);
    if (x->cutter.n_opened > n_opened) TT_TRY(record_recording(x));
    stored.file = x->file;
    if (status == TUTTI_OK && stored.span.n_frames)
        status =
            tt_cmvn_find(&x->cmvn, clip->key, x->source->front_end->n_statics, &stored.transform);
    tt_entry entry = {
        clip->key, clip->line, .n_frames = stored.span.n_frames, .other_key = clip->other_key,
        .fault = tt_source_fault(x->source, status != TUTTI_OK || !stored.span.n_frames)};
    TT_TRY(tt_source_store(x->source, &stored, sizeof stored, &entry.offset));
    TT_TRY(tt_source_add(x->source, entry));
    return status;
}

static tutti_status index_source(tt_source *source, const tt_source_request *request) {
    const tt_front_end *front_end = source->front_end;
    if (tt_location_kind_of(source->lists->path) != TT_LOCATION_PATH)
        return tt_error_at(source->lists->origin,
                           TT_FAIL(TUTTI_ERR_USAGE,
                                   "a list of audio must be a file or a folder, not '%s'",
                                   source->lists->path));
    bool allow_commands = request->options->allow_commands;
    indexer x = {source,
                 {front_end,
                  source->lists->path,
                  {request->cache_folder, allow_commands},
                  request->tolerance}};
    tt_clip_walk walk = {source->lists[0],
                         front_end->settings.channel,
                         allow_commands,
                         request->tolerance,
                         take_clip,
                         rest_on,
                         &x};
    tutti_status status = tt_cmvn_index(&x.cmvn, request->streams[0]->cmvn, source, request);
    if (status == TUTTI_OK) status = tt_each_clip(&walk);
    tt_cmvn_free(&x.cmvn);
    tt_cutter_finish(&x.cutter, request->notifier);
    source->frame_period = (uint32_t)lround(1e7 * (double)front_end->frame_shift /
                                            front_end->settings.sample_frequency);
    return status;
}

typedef struct player {
    const tt_source *source;
    tt_sound *sound;
    stored_clip clip; /* the last one, whose recording is open */
    tt_waveform waveform;
} player;

static tutti_status load_clip(player *p, const tt_entry *entry) {
    stored_clip clip;
    memcpy(&clip, p->source->store.items + entry->offset, sizeof clip);
    if (!p->sound || clip.file != p->clip.file) {
        const char *path = tt_source_file(p->source, clip.file);
        tt_sound_close(p->sound);
        TT_TRY(tt_sound_open(path, clip.span.offset, path, &p->sound));
    }
    p->clip = clip;
    return tt_waveform_read(&p->waveform, p->sound, &clip.span);
}

static tutti_status append_features(player *p, const tt_entry *entry, double speed,
                                    tt_frames *frames) {
    const tt_front_end *front_end = p->source->front_end;
    size_t n_frames = tt_length_at_speed(entry->n_frames, speed), start = frames->cells.count;
    TT_TRY(TT_RESERVE(&frames->cells, start + n_frames * front_end->dim));
    frames->cells.count += n_frames * front_end->dim;
    float *rows = &frames->cells.items[start].value;
    TT_TRY(tt_waveform_statics(&p->waveform, front_end, speed, rows, n_frames));
    TT_TRY(tt_cmvn_apply(((const audio *)p->source->state)->cmvn, p->source, p->clip.transform,
                         rows, n_frames, front_end->n_statics));
    tt_front_end_finish(front_end, rows, n_frames);
    return TUTTI_OK;
}

static tutti_status read_entry(player *p, const tt_entry *entry, tt_frames *frames) {
    const audio *a = p->source->state;
    TT_TRY(load_clip(p, entry));
    TT_TRY(append_features(p, entry, 1, frames));
    for (size_t i = 0; i < a->n_speeds; i++) {
        tt_frames *perturbed = NULL;
        TT_TRY(tt_begin_take(frames, &perturbed));
        if (a->speeds[i] != 1) TT_TRY(append_features(p, entry, a->speeds[i], perturbed));
    }
    return TUTTI_OK;
}

static tutti_status read_source(const tt_source *source, const tt_entry *entries, size_t n_entries,
                                tt_frames *frames, tt_notifier notifier) {
    (void)notifier;
    player p = {source};
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < n_entries && status == TUTTI_OK; i++)
        status = tt_error_at_line(source->lists->path, entries[i].line,
                                  read_entry(&p, &entries[i], frames));
    tt_sound_close(p.sound);
    tt_waveform_free(&p.waveform);
    return status;
}

const tt_format tt_audio_format = {.state_size = sizeof(audio),
                                   .has_context = true,
                                   .open = open_source,
                                   .index = index_source,
                                   .read = read_source};

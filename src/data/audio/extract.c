#include "data/audio/extract.h"

#include <stdlib.h>

#include "data/audio/cutter.h"

typedef struct extractor {
    const tt_extraction *extraction;
    const tt_visitor *visitor;
    tt_path_taker *reads;
    tt_front_end front_end;
    tt_cutter cutter;
    tt_waveform waveform;
    TT_ARRAY(float) rows;
    tt_failure of_visitor; /* is no fault of a clip, and so is never tolerated */
    uint64_t n_visited;
} extractor;

static tutti_status tell_of_file(const char *path, void *user) {
    const extractor *x = user;
    return x->reads(path, x->visitor->user);
}

static tutti_status take_clip(const tt_clip *clip, void *user) {
    extractor *x = user;
    tt_span span;
    TT_TRY(tt_cut(&x->cutter, clip, &span));
    TT_TRY(tell_of_file(x->cutter.path, x));
    if (span.n_frames == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&x->rows, span.n_frames * x->front_end.dim));
    TT_TRY(tt_waveform_read(&x->waveform, x->cutter.sound, &span));
    TT_TRY(tt_waveform_statics(&x->waveform, &x->front_end, 1, x->rows.items, span.n_frames));
    tt_front_end_finish(&x->front_end, x->rows.items, span.n_frames);
    x->n_visited++;
    tt_record record = {clip->key, NULL, span.n_frames, x->front_end.dim, x->rows.items};
    tutti_status status = x->visitor->visit(&record, x->visitor->user);
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_failure_capture(&x->of_visitor, tt_error_at_line(x->cutter.list, clip->line, status));
    return TUTTI_ERR_SYSTEM;
}

static tutti_status extract(extractor *x, tt_arena *arena) {
    const tt_extraction *e = x->extraction;
    tt_notifier notifier = x->visitor->notifier;
    TT_TRY(tt_front_end_open(&x->front_end, e->settings, arena));
    const char *list = tt_clip_list(arena, e->list);
    if (!list) return TT_NO_MEMORY();
    tt_tolerance tolerance = {e->max_errors, .notifier = notifier};
    x->cutter = (tt_cutter){&x->front_end, list, {.allow_commands = e->allow_commands}, &tolerance};
    tutti_status status = tt_each_clip(&(tt_clip_walk){
        {list}, e->settings.channel, e->allow_commands, &tolerance, take_clip, tell_of_file, x});
    tt_cutter_finish(&x->cutter, notifier);
    if (x->of_visitor.status != TUTTI_OK) return tt_failure_raise(&x->of_visitor);
    TT_TRY(status);
    if (tolerance.used > TT_MOST_NAMED)
        tt_warn(notifier, "skipped %" PRIu64 " unreadable utterances in all", tolerance.used);
    return x->n_visited ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "%s holds no usable audio", list);
}

tutti_status tt_extract_features(const tt_extraction *extraction, const tt_visitor *visitor,
                                 tt_path_taker *reads) {
    tt_arena arena = {0};
    extractor x = {extraction, visitor, reads};
    tutti_status status = extract(&x, &arena);
    tt_waveform_free(&x.waveform);
    free(x.rows.items);
    tt_arena_free(&arena);
    return status;
}

static tutti_status visit_samples(tt_sound *sound, const char *key, const tt_visitor *visitor) {
    uint64_t n_samples = 0;
    TT_TRY(tt_sound_measure(sound, false, &n_samples));
    tt_samples samples = {0};
    tutti_status status = tt_sound_read(sound, 0, n_samples, TT_ALL_CHANNELS, &samples);
    tt_record record = {key,           NULL,
                        n_samples,     tt_sound_channels(sound),
                        samples.items, .sample_rate = tt_sound_rate(sound)};
    if (status == TUTTI_OK) status = visitor->visit(&record, visitor->user);
    free(samples.items);
    return status;
}

tutti_status tt_audio_walk(const char *path, const tt_visitor *visitor) {
    tt_arena arena = {0};
    tt_clip clip;
    tt_sound *sound = NULL;
    tutti_status status = tt_clip_name(&clip, tt_base_name(path), &arena);
    if (status == TUTTI_OK) status = tt_sound_open(path, 0, path, &sound);
    if (status == TUTTI_OK) status = visit_samples(sound, clip.key, visitor);
    tt_sound_close(sound);
    tt_arena_free(&arena);
    return status;
}

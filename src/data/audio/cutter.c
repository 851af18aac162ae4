#include "data/audio/cutter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/audio/resample.h"

/* How far a clip may end beyond its recording, as in Kaldi. */
#define OVERSHOOT_S 0.5
#define LONGEST_CLIP_S (24 * 3600.0)

static void close_recording(tt_cutter *c) {
    tt_sound_close(c->sound);
    if (c->memory) fclose(c->memory);
    tt_arena_free(&c->arena);
    c->sound = NULL;
    c->memory = NULL;
    c->location = c->path = NULL;
}

static tutti_status hold_in_memory(tt_cutter *c, const char *location) {
    int descriptor = memfd_create("audio", MFD_CLOEXEC);
    c->memory = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!c->memory && descriptor >= 0) close(descriptor);
    c->path = tt_arena_format(&c->arena, "/proc/self/fd/%d", descriptor);
    if (!c->memory || !c->path) return TT_NO_MEMORY();
    tt_input *input = NULL;
    TT_TRY(tt_input_open(location, c->spooler.allow_commands, &input));
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, tt_input_stream(input))) > 0;)
        if (fwrite(block, 1, size, c->memory) != size) break;
    return tt_input_close(input,
                          fflush(c->memory) || ferror(c->memory) ? TT_NO_MEMORY() : TUTTI_OK);
}

/* Nearly all are plain files, so that is tried first. */
static tutti_status open_sound(tt_cutter *c) {
    const char *source = c->path =
        tt_arena_substring(&c->arena, c->location, tt_split_offset(c->location, &c->offset));
    if (!source) return TT_NO_MEMORY();
    if (tt_location_kind_of(source) == TT_LOCATION_PATH) {
        tutti_status status = tt_sound_open(source, c->offset, c->location, &c->sound);
        if (status == TUTTI_OK || tt_location_is_plain(source)) return status;
    }
    TT_TRY(c->spooler.folder ? tt_spool(&c->spooler, source, &c->arena, &c->path)
                             : hold_in_memory(c, source));
    return tt_sound_open(c->path, c->offset, c->location, &c->sound);
}

static tutti_status check_rate(const tt_cutter *c) {
    const tt_audio_settings *settings = &c->front_end->settings;
    int rate = tt_sound_rate(c->sound), wanted = settings->sample_frequency;
    if (rate < TT_LOWEST_RATE || rate > TT_HIGHEST_RATE)
        return TT_FAIL(TUTTI_ERR_DATA, "%s claims a rate of %d Hz; tutti takes %d to %d",
                       c->location, rate, TT_LOWEST_RATE, TT_HIGHEST_RATE);
    if (rate == wanted || (rate > wanted ? settings->allow_downsample : settings->allow_upsample))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s is sampled at %d Hz, but sample-frequency is %d; change that, or set "
                   "allow-%ssample to resample it",
                   c->location, rate, wanted, rate > wanted ? "down" : "up");
}

static tutti_status open_recording(tt_cutter *c, const char *location) {
    close_recording(c);
    c->n_opened++;
    c->location = tt_arena_string(&c->arena, location);
    if (!c->location) return TT_NO_MEMORY();
    TT_TRY(open_sound(c));
    TT_TRY(check_rate(c));
    return tt_sound_measure(c->sound, c->front_end->settings.allow_truncated, &c->n_samples);
}

static tutti_status choose_channel(const tt_cutter *c, const tt_clip *clip, int32_t *channel) {
    int n_channels = tt_sound_channels(c->sound);
    *channel = clip->channel != TT_NO_CHANNEL ? clip->channel : c->front_end->settings.channel;
    if (*channel == TT_NO_CHANNEL && n_channels > 1)
        return TT_FAIL(TUTTI_ERR_DATA, "%s has %d channels; set channel to one from 0 to %d",
                       c->location, n_channels, n_channels - 1);
    if (*channel == TT_NO_CHANNEL) *channel = 0;
    if (*channel < n_channels) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "%s has no channel %d, but only %d, counted from 0", c->location,
                   (int)*channel, n_channels);
}

/* Counts a clip whose reason is this thread's message. */
static tutti_status drop(const tt_cutter *c, const tt_clip *clip, uint64_t *count) {
    c->tolerance->n_listed += c->tolerance->lists_all;
    if (++*count <= TT_MOST_NAMED || c->tolerance->lists_all) {
        tt_error_at_line(c->list, clip->line, TUTTI_ERR_DATA);
        tt_warn(c->tolerance->notifier, "%s; skipped", tt_error_message());
    }
    return TUTTI_OK;
}

static tutti_status find_samples(tt_cutter *c, const tt_clip *clip, tt_span *span) {
    double rate = tt_sound_rate(c->sound), length = (double)c->n_samples / rate;
    bool runs_to_end = isinf(clip->end) || fabs(clip->end - length) <= clip->end_slack;
    double end = runs_to_end ? length : clip->end;
    if (clip->start > length || end > length + OVERSHOOT_S) {
        tt_error_set("utterance '%s' runs from %g to %g s, but %s ends at %g s", clip->key,
                     clip->start, end, c->location, length);
        return drop(c, clip, &c->n_outside);
    }
    if (end - clip->start > LONGEST_CLIP_S)
        return TT_FAIL(TUTTI_ERR_DATA, "utterance '%s' lasts over 24 hours; cut it into segments",
                       clip->key);
    uint64_t last = (uint64_t)llround(end * rate);
    c->n_clipped += last > c->n_samples;
    span->first = (uint64_t)llround(clip->start * rate);
    span->n_samples = tt_min(last, c->n_samples) - span->first;
    span->n_frames = (uint32_t)tt_front_end_frames(
        c->front_end,
        tt_resampled_length(span->n_samples, rate, c->front_end->settings.sample_frequency));
    if (span->n_frames > 0) return TUTTI_OK;
    tt_error_set("utterance '%s' has %" PRIu64 " samples, too few for a frame", clip->key,
                 span->n_samples);
    return drop(c, clip, &c->n_short);
}

tutti_status tt_cut(tt_cutter *c, const tt_clip *clip, tt_span *span) {
    *span = (tt_span){0};
    if (!c->sound || strcmp(c->location, clip->location) != 0) {
        tutti_status status = open_recording(c, clip->location);
        if (status != TUTTI_OK) {
            tt_sound_close(c->sound);
            c->sound = NULL;
            return status;
        }
    }
    span->offset = c->offset;
    TT_TRY(choose_channel(c, clip, &span->channel));
    return find_samples(c, clip, span);
}

void tt_cutter_finish(tt_cutter *c, tt_notifier notifier) {
    close_recording(c);
    tt_spooler_report(&c->spooler, c->list, notifier);
    if (c->n_clipped || c->n_outside)
        tt_note(c->tolerance->notifier,
                "%s: of the utterances that end beyond their recordings, clipped %" PRIu64
                " (by up to %g s) and dropped %" PRIu64,
                c->list, c->n_clipped, OVERSHOOT_S, c->n_outside);
    if (c->n_short > TT_MOST_NAMED)
        tt_note(c->tolerance->notifier, "%s: dropped %" PRIu64 " utterances too short for a frame",
                c->list, c->n_short);
}

tutti_status tt_waveform_read(tt_waveform *w, tt_sound *sound, const tt_span *span) {
    w->rate = tt_sound_rate(sound);
    return tt_sound_read(sound, span->first, span->n_samples, span->channel, &w->samples);
}

tutti_status tt_waveform_statics(tt_waveform *w, const tt_front_end *front_end, double speed,
                                 float *rows, size_t n_frames) {
    double from_rate = w->rate * speed, to_rate = front_end->settings.sample_frequency;
    bool needs_copy = from_rate != to_rate || front_end->settings.dither > 0;
    if (needs_copy) TT_TRY(tt_resample(&w->samples, from_rate, &w->resampled, to_rate));
    const tt_samples *samples = needs_copy ? &w->resampled : &w->samples;
    return tt_front_end_statics(front_end, samples->items, samples->count, rows, n_frames);
}

void tt_waveform_free(tt_waveform *w) {
    free(w->samples.items);
    free(w->resampled.items);
}

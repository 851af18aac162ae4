/* Kaldi's `segments`: lines `utterance recording start end [channel]`, beside a wav.scp. */
#include <math.h>

#include "base/number.h"
#include "data/audio/clips.h"
#include "data/formats/keyed.h"

typedef struct recordings {
    const char *path;
    tt_keyed_list list;
} recordings;

static tutti_status parse_times(const char *start, const char *end, tt_clip *clip) {
    if (!tt_parse_decimal(start, &clip->start) || !tt_parse_decimal(end, &clip->end))
        return TT_FAIL(TUTTI_ERR_DATA, "expected times in seconds, not '%.40s' and '%.40s'", start,
                       end);
    if (clip->end == -1) clip->end = INFINITY;
    if (clip->start >= 0 && clip->end >= clip->start) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "segment '%s' runs from %s to %s; it must start at 0 or later, and end after "
                   "that, or at -1 for the end of the recording",
                   clip->key, start, end);
}

static tutti_status parse_channel(const char *text, tt_clip *clip) {
    uint64_t channel = 0;
    if (!tt_parse_unsigned(text, &channel) || channel > TT_LAST_CHANNEL)
        return TT_FAIL(TUTTI_ERR_DATA, "expected a channel, counted from 0, not '%.40s'", text);
    clip->channel = (int)channel;
    return TUTTI_OK;
}

static tutti_status parse_segment(char *text, tt_clip *clip, tt_arena *scratch, void *user) {
    const recordings *all = user;
    clip->key = tt_next_word(&text);
    const char *name = tt_next_word(&text), *start = tt_next_word(&text);
    const char *end = tt_next_word(&text), *channel = tt_next_word(&text);
    if (!end || tt_next_word(&text))
        return TT_FAIL(TUTTI_ERR_DATA, "expected: utterance recording start end [channel]");
    TT_TRY(parse_times(start, end, clip));
    if (channel) TT_TRY(parse_channel(channel, clip));
    const tt_keyed_line *recording = tt_keyed_list_find(&all->list, name);
    if (!recording) return TT_FAIL(TUTTI_ERR_DATA, "recording '%s' is not in %s", name, all->path);
    return tt_error_at_line(all->path, recording->number,
                            tt_clip_locate(clip, all->path, recording->rest, scratch));
}

tutti_status tt_each_segment(const tt_clip_walk *walk) {
    const char *path = walk->list.path;
    tt_arena arena = {0};
    recordings all = {
        tt_arena_format(&arena, "%.*swav.scp", (int)(tt_base_name(path) - path), path)};
    tutti_status status = all.path ? walk->rests_on(all.path, walk->user) : TT_NO_MEMORY();
    if (status == TUTTI_OK)
        status = tt_keyed_list_read(&all.list, (tutti_path){all.path, walk->list.origin}, false,
                                    walk->tolerance);
    if (status == TUTTI_OK) status = tt_parse_clips(walk, parse_segment, &all);
    tt_keyed_list_free(&all.list);
    tt_arena_free(&arena);
    return status;
}

/* The size of stored frames, or a front end that suits the recordings. */
#include <stdlib.h>

#include "data/audio/cutter.h"
#include "data/formats/scp.h"
#include "data/io/cache.h"
#include "data/tables/format.h"
#include "init/draft.h"

/* Speech has little above this frequency, in Hz. */
enum { MEL_BINS = 40, HIGHEST_FREQUENCY = 8000 };

typedef struct rate_count {
    int rate;
    size_t n_training; /* utterances */
} rate_count;

typedef struct listener {
    tt_cutter cutter;
    bool is_training, needs_channel;
    TT_ARRAY(rate_count) rates;
} listener;

static tutti_status hear_clip(const tt_clip *clip, void *user) {
    listener *l = user;
    TT_TRY(tt_cut(&l->cutter, clip, &(tt_span){0}));
    l->needs_channel |= clip->channel == TT_NO_CHANNEL && tt_sound_channels(l->cutter.sound) > 1;
    int rate = tt_sound_rate(l->cutter.sound);
    size_t i = 0;
    while (i < l->rates.count && l->rates.items[i].rate != rate)
        i++;
    if (i == l->rates.count) TT_TRY(TT_PUSH(&l->rates, (rate_count){rate}));
    l->rates.items[i].n_training += l->is_training;
    return TUTTI_OK;
}

/* Takes any rate, and says nothing: the reader will tell what it skips. */
static tutti_status hear_set(const tt_draft *draft, const tt_data_set *set, listener *l) {
    tt_audio_settings settings = tt_audio_defaults();
    settings.allow_downsample = settings.allow_upsample = true;
    settings.channel = 0;
    tt_front_end front_end;
    TT_TRY(tt_front_end_open(&front_end, settings, draft->arena));
    const char *cache = NULL, *list = tt_clip_list(draft->arena, set->features);
    TT_TRY(list ? tt_cache_choose_folder(NULL, draft->arena, &cache) : TT_NO_MEMORY());

    bool allow_commands = draft->request->allow_commands;
    tt_tolerance tolerance = {draft->request->max_errors};
    l->cutter = (tt_cutter){&front_end, list, {cache, allow_commands}, &tolerance};
    l->is_training = set == &draft->sets[TT_TRAIN];
    tutti_status status = tt_each_clip(&(tt_clip_walk){
        {list}, settings.channel, allow_commands, &tolerance, hear_clip, tt_ignore_path, l});
    bool has_audio = l->cutter.n_opened > tolerance.used;
    tt_cutter_finish(&l->cutter, (tt_notifier){0});
    if (status != TUTTI_OK || has_audio) return status;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s holds no audio; name a Kaldi data directory, a manifest, a script of "
                   "features, or a folder with a subfolder of recordings for each class",
                   set->given);
}

/* At the rate of most training utterances, to which the others are resampled. */
static tutti_status choose_front_end(tt_draft *draft, const listener *l) {
    rate_count usual = {0};
    int lowest = TT_HIGHEST_RATE, highest = 0;
    for (const rate_count *r = l->rates.items; r < l->rates.items + l->rates.count; r++) {
        if (r->n_training > usual.n_training) usual = *r;
        if (r->rate < lowest) lowest = r->rate;
        if (r->rate > highest) highest = r->rate;
    }
    tt_text text = {0};
    tt_text_format(&text, "--sample-frequency=%d\n--num-mel-bins=%d\n", usual.rate, MEL_BINS);
    if (usual.rate > 2 * HIGHEST_FREQUENCY)
        tt_text_format(&text, "--high-freq=%d\n", HIGHEST_FREQUENCY);
    if (highest > usual.rate) tt_text_format(&text, "--allow-downsample=true\n");
    if (lowest < usual.rate) tt_text_format(&text, "--allow-upsample=true\n");
    if (l->needs_channel) tt_text_format(&text, "--channel=0\n");
    draft->front_end = tt_text_keep(&text, draft->arena);
    draft->dim = MEL_BINS;
    draft->sample_rate = usual.rate;

    if (lowest < highest)
        tt_warn(draft->request->notifier,
                "the recordings have rates from %d to %d Hz; all are resampled to %d", lowest,
                highest, usual.rate);
    if (l->needs_channel)
        tt_warn(draft->request->notifier,
                "some recordings have several channels; the config takes the first");
    return draft->front_end ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status probe_audio(tt_draft *draft) {
    listener l = {0};
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < TT_DATA_SETS && status == TUTTI_OK; i++)
        status = hear_set(draft, &draft->sets[i], &l);
    if (status == TUTTI_OK) status = choose_front_end(draft, &l);
    free(l.rates.items);
    return status;
}

static tutti_status take_first_dim(const tt_record *record, void *dim) {
    if (record->n_frames == 0) return TUTTI_OK;
    *(size_t *)dim = record->is_sparse ? 0 : record->dim;
    return TUTTI_STOPPED;
}

static tutti_status probe_stored(const tt_draft *draft, const tt_data_set *set, size_t *dim) {
    tt_visitor visitor = {take_first_dim, dim, .allow_commands = draft->request->allow_commands};
    tutti_status status = set->feature_format == TUTTI_STREAM_HTK
                              ? tt_scp_walk(set->features, &visitor)
                              : tt_table_show(set->features, &visitor);
    if (*dim) return TUTTI_OK;
    if (tt_is_failure(status)) return status;
    return TT_FAIL(TUTTI_ERR_DATA, "%s holds no frames of features; labels go after %s-labels",
                   set->given, set->flag);
}

tutti_status tt_draft_probe_features(tt_draft *draft) {
    if (tt_draft_has_audio(draft)) return probe_audio(draft);
    const tt_data_set *train = &draft->sets[TT_TRAIN], *valid = &draft->sets[TT_VALID];
    size_t valid_dim = 0;
    TT_TRY(probe_stored(draft, train, &draft->dim));
    TT_TRY(probe_stored(draft, valid, &valid_dim));
    if (valid_dim == draft->dim) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "a frame has %zu values in %s, but %zu in %s; compute both in the same way",
                   draft->dim, train->given, valid_dim, valid->given);
}

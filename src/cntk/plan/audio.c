#include "cntk/plan/audio.h"

#include <strings.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/kaldi.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/stream.h"
#include "data/audio/settings.h"

enum { DEFAULT_MASKS = 2 };

/* The block's keys are Kaldi's options, and override those of its conf file. */
static void read_options(tt_block *block, tt_audio_settings *settings) {
    tt_document *document = block->document;
    tutti_path conf = tt_setting_path(tt_block_get_own(block, "config"));
    if (conf.path)
        tt_document_check(document, conf.origin, tt_audio_read_conf(settings, conf.path));
    for (const tt_setting *item = block->first; item; item = item->next) {
        const tt_setting *option = tt_block_get_own(block, item->key);
        if (option && strcasecmp(item->key, "config") != 0)
            tt_document_check(document, option->origin,
                              tt_audio_set(settings, option->key, option->text));
    }
}

/* The settings that are given, as text. The key holds a block, or just the path of a conf file. */
static const char *plan_front_end(tt_block *stream) {
    tt_setting *setting = tt_block_get(stream, "frontEnd");
    if (!setting || !*setting->text) return NULL;
    tt_document *document = setting->document;
    tt_audio_settings settings = tt_audio_defaults();
    tt_block *block =
        tt_syntax_is_block(setting->text) ? tt_block_open(setting, TT_IN_FRONT_END) : NULL;
    if (block)
        read_options(block, &settings);
    else if (!tt_document_failed(document))
        tt_document_check(document, setting->origin, tt_audio_read_conf(&settings, setting->text));
    tt_text text = {0};
    tt_audio_format_given(&settings, &text);
    const char *kept = tt_text_keep(&text, &document->arena);
    if (!kept) tt_document_check(document, NULL, TT_NO_MEMORY());
    return kept;
}

tutti_stream_options tt_cntk_audio_stream(tt_block *block, tutti_path list) {
    tutti_stream_options stream = tt_cntk_frames_of(block, TUTTI_STREAM_AUDIO, list);
    stream.front_end = plan_front_end(block);
    stream.cmvn = tt_cntk_plan_cmvn(block);
    return stream;
}

static size_t read_count(tt_block *block, const char *key, int64_t min, int64_t max,
                         int64_t fallback) {
    return (size_t)tt_setting_integer(tt_block_get_own(block, key), min, max, fallback);
}

tutti_mask_options tt_cntk_plan_masks(tt_block *stream, bool for_training) {
    tt_setting *setting = tt_block_get_own(stream, "specAugment");
    bool is_block = setting && tt_syntax_is_block(setting->text);
    if (!is_block && !tt_setting_bool(setting, false)) return (tutti_mask_options){0};
    tt_block *block = is_block ? tt_block_open(setting, TT_IN_MASKS) : NULL;
    const tt_setting *fraction = tt_block_get_own(block, "timeFraction");
    tutti_mask_options masks = {
        .n_frequency_masks = read_count(block, "frequencyMasks", 0, INT32_MAX, DEFAULT_MASKS),
        .n_time_masks = read_count(block, "timeMasks", 0, INT32_MAX, DEFAULT_MASKS),
        .frequency_width = read_count(block, "frequencyWidth", 1, INT32_MAX, 0),
        .time_width = read_count(block, "timeWidth", 1, INT32_MAX, 0),
        .time_fraction = tt_setting_real(fraction, TT_REAL_POSITIVE, 0),
        .n_bins = read_count(block, "bins", 1, INT32_MAX, 0)};
    if (masks.time_fraction > 1) tt_setting_reject(fraction, "it must be at most 1");
    return for_training ? masks : (tutti_mask_options){0};
}

void tt_cntk_plan_speeds(tt_block *reader, bool for_training, tutti_reader_options *options) {
    tt_setting *setting = tt_block_get(reader, "speedPerturbation");
    if (!setting || !*setting->text || !for_training) return;
    tutti_schedule speeds = tt_setting_schedule(setting, TT_REAL_POSITIVE);
    bool is_off = speeds.count == 1 && speeds.values[0] == 1;
    options->speeds = speeds.values;
    options->n_speeds = is_off ? 0 : speeds.count;
    options->speeds_origin = setting->origin;
}

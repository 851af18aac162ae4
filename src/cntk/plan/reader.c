/* The three forms of a reader block: classic HTK, text and composite. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/audio.h"
#include "cntk/plan/kaldi.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"
#include "cntk/plan/sampler.h"
#include "cntk/plan/stream.h"

#define WHOLE_CORPUS UINT64_MAX

enum { LEGACY_LONGEST_UTTERANCE = 10000 };

/* An HTKMLFReader in all but the meaning of its streams' keys. */
enum { KALDI_READER = TT_READER_COMPOSITE + 1 };

static const tt_choice reader_types[] = {
    {"HTKMLFReader", TT_READER_LEGACY_HTK},
    {"Cntk.Reader.HTKMLF", TT_READER_LEGACY_HTK},
    {"HTKDeserializers", TT_READER_HTK},
    {"Cntk.Deserializers.HTK", TT_READER_HTK},
    {"CNTKTextFormatReader", TT_READER_TEXT},
    {"Cntk.Deserializers.TextFormat", TT_READER_TEXT},
    {"CompositeDataReader", TT_READER_COMPOSITE},
    {"Cntk.Composite", TT_READER_COMPOSITE},
    {"Kaldi2Reader", KALDI_READER},
    {"Cntk.Reader.Kaldi2", KALDI_READER},
    {"UCIFastReader", TT_NOT_YET},
    {"CNTKBinaryReader", TT_NOT_YET},
    {"ImageReader", TT_NOT_YET},
    {"LMSequenceReader", TT_NOT_YET},
    {"LUSequenceReader", TT_NOT_YET},
    {NULL},
};

/* What kind of streams a block holds. In a classic reader each stream's own keys tell. */
enum { FEATURE_STREAMS, LABEL_STREAMS, TEXT_STREAMS, CLASSIC_STREAMS };

static const tt_choice deserializer_types[] = {
    {"HTKFeatureDeserializer", FEATURE_STREAMS},
    {"HTKMLFDeserializer", LABEL_STREAMS},
    {"CNTKTextFormatDeserializer", TEXT_STREAMS},
    {"LatticeDeserializer", TT_NOT_YET},
    {"ImageDeserializer", TT_NOT_YET},
    {NULL},
};

enum { IN_ORDER, BY_BLOCKS, BY_WINDOW };

static const tt_choice read_methods[] = {
    {"blockRandomize", BY_BLOCKS}, {"rollingWindow", BY_WINDOW}, {"none", IN_ORDER}, {NULL}};

typedef struct reader_draft {
    tt_block *block;
    bool for_training;
    tutti_reader_options options;
    TT_ARRAY(tutti_stream_options) streams;
    bool has_text, is_kaldis;
} reader_draft;

static bool is_word(const tt_setting *setting, const char *word) {
    return setting && strcasecmp(setting->text, word) == 0;
}

static void add_stream(reader_draft *draft, tt_block *block, int kind, const tt_setting *file) {
    bool is_table = kind != TEXT_STREAMS && tt_cntk_names_table(block, draft->is_kaldis);
    if (is_table) {
        kind = tt_cntk_names_labels(block) ? LABEL_STREAMS : FEATURE_STREAMS;
    } else if (kind == CLASSIC_STREAMS) {
        if (tt_block_find(block, "audio") || tt_block_find(block, "scpFile"))
            kind = FEATURE_STREAMS;
        else if (tt_block_find(block, "mlfFile") || tt_block_find(block, "mlfFileList") ||
                 tt_block_find(block, "textFile"))
            kind = LABEL_STREAMS;
        else
            return;
    }
    for (size_t i = 0; i < draft->streams.count; i++)
        if (strcasecmp(draft->streams.items[i].name, block->setting->key) == 0)
            tt_setting_reject(block->setting, "another deserializer has a stream of this name");
    tutti_stream_options stream = is_table                  ? tt_cntk_table_stream(block)
                                  : kind == FEATURE_STREAMS ? tt_cntk_feature_stream(block)
                                  : kind == LABEL_STREAMS   ? tt_cntk_label_stream(block)
                                                            : tt_cntk_text_stream(block, file);
    if (kind == FEATURE_STREAMS) stream.masks = tt_cntk_plan_masks(block, draft->for_training);
    stream.is_counted = tt_setting_bool(tt_block_get_own(block, "definesMBSize"), false);
    tt_document_check(block->document, NULL, TT_PUSH(&draft->streams, stream));
    draft->has_text |= kind == TEXT_STREAMS;
}

static int by_name(const void *a, const void *b) {
    return strcasecmp(((const tutti_stream_options *)a)->name,
                      ((const tutti_stream_options *)b)->name);
}

/* Each block inside `holder` is a stream. CNTK takes them in alphabetical order. */
static void add_streams(reader_draft *draft, tt_block *holder, int kind, const tt_setting *file) {
    size_t first = draft->streams.count;
    for (tt_setting *setting = holder ? holder->first : NULL; setting; setting = setting->next) {
        if (!tt_syntax_is_block(setting->text)) continue;
        tt_block *block = tt_keys_enter(setting, TT_IN_STREAM);
        if (block) add_stream(draft, block, kind, file);
    }
    if (draft->streams.count > first)
        qsort(draft->streams.items + first, draft->streams.count - first,
              sizeof *draft->streams.items, by_name);
}

/* `block` is a text reader or a deserializer. */
static void add_input(reader_draft *draft, tt_block *block, int kind) {
    tutti_reader_options *options = &draft->options;
    const tt_setting *file = kind == TEXT_STREAMS ? tt_block_require(block, "file") : NULL;
    tt_block *input = tt_keys_enter(tt_block_require_own(block, "input"), TT_IN_INPUT);
    add_streams(draft, input, kind, file);
    options->max_sequence_size =
        tt_setting_count(tt_block_get(input, "maxSequenceSize"), 1, options->max_sequence_size);
    options->max_errors =
        tt_setting_count(tt_block_get(block, "maxErrors"), 0, options->max_errors);
    if (kind != TEXT_STREAMS) {
        tt_block_get(block, "chunkSizeInBytes"); /* tunes only CNTK's own label cache */
        return;
    }
    options->skip_sequence_ids = tt_setting_bool(tt_block_get(block, "skipSequenceIds"), false);
    options->chunk_bytes = tt_setting_count(tt_block_get(block, "chunkSizeInBytes"), 1, 0);
}

/* Text and composite readers have a switch, and a window in samples or in chunks. */
static void plan_window(reader_draft *draft, bool in_samples_by_default) {
    tt_block *block = draft->block;
    tutti_reader_options *options = &draft->options;
    const tt_setting *randomize = tt_block_get(block, "randomize");
    options->shuffle = !is_word(randomize, "none") &&
                       (is_word(randomize, "auto") || tt_setting_bool(randomize, true));
    uint64_t window = tt_setting_count(tt_block_get(block, "randomizationWindow"), 1, 0);
    bool in_samples = tt_setting_bool(tt_block_get(block, "sampleBasedRandomizationWindow"),
                                      in_samples_by_default);
    if (window == 0)
        options->window_samples = draft->has_text ? 0 : WHOLE_CORPUS;
    else if (in_samples)
        options->window_samples = window;
    else
        options->window_chunks = window;
}

/* In a classic reader `randomize` is the window itself. */
static uint64_t classic_window(const tt_setting *setting) {
    uint64_t frames = 0;
    if (!setting || is_word(setting, "auto") || is_word(setting, "true")) return WHOLE_CORPUS;
    if (is_word(setting, "none") || is_word(setting, "false")) return 0;
    if (!tt_parse_unsigned(setting->text, &frames))
        tt_setting_reject(setting, "expected auto, none or a number of frames");
    return frames;
}

static void plan_last_minibatch(reader_draft *draft, int type) {
    const tt_setting *mode = tt_block_get(draft->block, "miniBatchMode");
    if (!mode || !draft->for_training || is_word(mode, "partial")) return;
    draft->options.drop_last_partial = type == TT_READER_LEGACY_HTK;
    if (type != TT_READER_LEGACY_HTK)
        tt_document_tell(mode->document, TUTTI_EVENT_WARNING, mode->origin,
                         "miniBatchMode has no effect in HTKDeserializers, only in HTKMLFReader");
    else if (!is_word(mode, "full"))
        tt_document_tell(
            mode->document, TUTTI_EVENT_WARNING, mode->origin,
            "miniBatchMode = %s is not 'partial', so a short last minibatch is dropped",
            mode->text);
}

static void plan_classic(reader_draft *draft, int type) {
    tt_block *block = draft->block;
    tutti_reader_options *options = &draft->options;
    add_streams(draft, block, CLASSIC_STREAMS, NULL);
    int method = tt_setting_choice(tt_block_get(block, "readMethod"), read_methods, BY_BLOCKS);
    options->window_samples = classic_window(tt_block_get(block, "randomize"));
    options->shuffle = method != IN_ORDER && options->window_samples > 0;
    plan_last_minibatch(draft, type);
    bool is_limited =
        type == TT_READER_LEGACY_HTK && !tt_setting_bool(tt_block_get(block, "truncated"), false);
    uint64_t longest = tt_setting_count(tt_block_get(block, "maxUtteranceLength"), 1,
                                        is_limited ? LEGACY_LONGEST_UTTERANCE : 0);
    if (!options->frame_mode) options->max_sequence_size = longest;
}

static void plan_composite(reader_draft *draft) {
    tt_setting_list list = tt_setting_array(tt_block_require(draft->block, "deserializers"));
    for (size_t i = 0; i < list.count && !tt_document_failed(draft->block->document); i++) {
        tt_block *block = tt_keys_enter(&list.items[i], TT_IN_DESERIALIZER);
        add_input(
            draft, block,
            tt_setting_choice(tt_block_require(block, "type"), deserializer_types, TEXT_STREAMS));
    }
    plan_window(draft, true);
}

static tt_cntk_reader_type plan_by_type(reader_draft *draft) {
    tt_block *block = draft->block;
    int type = tt_setting_choice(tt_block_get(block, "readerType"), reader_types,
                                 tt_block_get(block, "deserializers") ? TT_READER_COMPOSITE
                                                                      : TT_READER_TEXT);
    draft->is_kaldis = type == KALDI_READER;
    if (draft->is_kaldis) type = TT_READER_LEGACY_HTK;
    bool is_classic = type == TT_READER_LEGACY_HTK || type == TT_READER_HTK;
    tt_keys_refuse(block);
    draft->options.frame_mode = tt_setting_bool(tt_block_get(block, "frameMode"), is_classic);
    draft->options.max_errors = tt_setting_count(tt_block_get(block, "maxErrors"), 0, 0);
    if (is_classic) {
        plan_classic(draft, type);
    } else if (type == TT_READER_COMPOSITE) {
        plan_composite(draft);
    } else {
        if (!tt_block_get(block, "readerType") && !tt_block_get(block, "file"))
            tt_block_fail_missing(block, "readerType", "a readerType, or a file in text format");
        add_input(draft, block, TEXT_STREAMS);
        plan_window(draft, false);
    }
    return type;
}

tt_cntk_reader tt_cntk_plan_reader(tt_setting *setting, bool for_training, uint64_t seed) {
    reader_draft draft = {tt_block_open(setting, TT_IN_READER), for_training};
    if (!draft.block) return (tt_cntk_reader){0};
    tt_cntk_reader_type type = plan_by_type(&draft);
    /* Training reads these again. Elsewhere whole utterances give the same values. */
    tt_block_get(draft.block, "truncated");
    tt_block_get(draft.block, "truncationLength");
    tt_block_get(draft.block, "nbruttsineachrecurrentiter");
    tutti_reader_options options = draft.options;
    options.shuffle = options.shuffle && for_training;
    if (for_training) tt_cntk_plan_sampler(draft.block, &options);
    tt_cntk_plan_speeds(draft.block, for_training, &options);
    options.cache = tt_setting_path(tt_block_get(draft.block, "cacheDir"));
    options.seed =
        tt_setting_count(tt_block_get(draft.block, "randomizationSeed"), 0, 0) + (seed << 32);
    options.allow_commands = setting->document->allow_commands;
    options.n_streams = draft.streams.count;
    options.streams = tt_arena_copy(&setting->document->arena, draft.streams.items,
                                    options.n_streams, sizeof *options.streams);
    if (!options.streams) tt_document_check(setting->document, NULL, TT_NO_MEMORY());
    free(draft.streams.items);
    const tt_setting *mode = tt_block_get(draft.block, "frameMode");
    const char *origin = tt_block_origin(draft.block);
    return (tt_cntk_reader){options, origin, type, draft.block, mode ? mode->origin : origin};
}

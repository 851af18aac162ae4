/* A config in the making. Each step below fills in its part, from those before it. */
#ifndef TUTTI_INIT_DRAFT_H
#define TUTTI_INIT_DRAFT_H

#include "base/array.h"
#include "base/text.h"
#include "init/init.h"
#include "tutti/reader.h"

#define TT_END_TOKEN "</s>"

typedef enum tt_recipe_kind {
    TT_RECIPE_HYBRID,
    TT_RECIPE_LSTMP,
    TT_RECIPE_CTC,
    TT_RECIPE_CLASSIFIER,
    TT_RECIPE_SEQ2SEQ
} tt_recipe_kind;

typedef struct tt_recipe {
    const char *name;
    tt_recipe_kind kind;
    const char *text;
    bool needs_alignments; /* or else transcripts */
} tt_recipe;

/* A network's output has a frame for so many of its input, at most. */
enum { TT_LONGEST_STRIDE = 4 };

/* The training or the validation data. */
typedef struct tt_data_set {
    const char *flag; /* "--train" */
    const char *given;
    const char *features, *labels; /* as the config has them */
    tutti_stream_format feature_format, label_format;

    size_t n_utterances;
    uint64_t n_frames, n_tokens;
    uint64_t *class_counts;
    size_t n_too_short[TT_LONGEST_STRIDE + 1]; /* for their CTC targets, at each stride */
    bool needs_working_directory;
} tt_data_set;

enum { TT_TRAIN, TT_VALID, TT_DATA_SETS };

typedef struct tt_sizes {
    size_t width, layers, stride;
    size_t minibatch, epochs, warmup_steps;
    double learning_rate;
    uint64_t window; /* frames that are shuffled together; 0 for all */
} tt_sizes;

typedef struct tt_draft {
    const tt_init_request *request;
    tt_arena *arena;
    const tt_recipe *recipe;
    const char *stem, *model; /* the first is the config's absolute path, without its extension */
    tt_data_set sets[TT_DATA_SETS];

    size_t dim;
    double frame_seconds;
    const char *front_end; /* of audio: lines of a Kaldi conf file */
    int sample_rate;

    const char *class_list; /* NULL if classes have only numbers */
    const char **names;     /* for that list; NULL if it is the user's own */
    size_t n_classes;
    tutti_token_unit unit;

    tt_sizes sizes;
} tt_draft;

static inline bool tt_draft_has_audio(const tt_draft *draft) {
    return draft->sets[TT_TRAIN].feature_format == TUTTI_STREAM_AUDIO;
}

static inline double tt_draft_hours(const tt_draft *draft, const tt_data_set *set) {
    return (double)set->n_frames * draft->frame_seconds / 3600;
}

/* How many utterances training will skip, once the stride is chosen. */
static inline size_t tt_draft_too_short(const tt_draft *draft, const tt_data_set *set) {
    return draft->recipe->kind == TT_RECIPE_CTC ? set->n_too_short[draft->sizes.stride] : 0;
}

static inline bool tt_draft_needs_working_directory(const tt_draft *draft) {
    return draft->sets[TT_TRAIN].needs_working_directory ||
           draft->sets[TT_VALID].needs_working_directory;
}

/* The features and labels of both sets, and a state list if there is one. */
TT_MUST_USE tutti_status tt_draft_locate(tt_draft *draft);
/* The size of a frame and, for audio, the front end. */
TT_MUST_USE tutti_status tt_draft_probe_features(tt_draft *draft);
/* The tokens, classes or states. */
TT_MUST_USE tutti_status tt_draft_list_classes(tt_draft *draft);
/* Joins features and labels as training will, with the classes that are in this file for now. */
TT_MUST_USE tutti_status tt_draft_measure(tt_draft *draft, const char *class_list);
TT_MUST_USE tutti_status tt_draft_choose_sizes(tt_draft *draft);
TT_MUST_USE tutti_status tt_draft_format(const tt_draft *draft, tt_text *config);
/* Notes what was found and chosen, and warns of what may surprise. */
void tt_draft_explain(const tt_draft *draft);

typedef struct tt_amount {
    char text[64]; /* "300 utterances, 2.1 minutes" */
} tt_amount;

tt_amount tt_draft_amount(const tt_draft *draft, const tt_data_set *set);
/* What the classes are, such as "words". */
const char *tt_draft_unit(const tt_draft *draft);

#endif

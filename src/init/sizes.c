/* The network and the schedule, from the amount of data. docs/recipes.md has the same rules. */
#include <math.h>

#include "init/draft.h"

typedef struct tier {
    double most_hours;
    size_t width, layers, epochs;
    double learning_rate;
} tier;

static const tier tiers[] = {{2, 128, 1, 50, 0.003},
                             {20, 256, 2, 40, 0.002},
                             {200, 384, 3, 30, 0.001},
                             {INFINITY, 512, 4, 20, 0.001}};

/* How a recipe departs from its tier. A label for each frame is quickly learned, and attention
 * finds its alignment sooner at a lower rate. */
static const struct {
    size_t width_factor, more_layers, percent_of_epochs, percent_of_rate;
} departures[] = {[TT_RECIPE_HYBRID] = {4, 1, 40, 50},
                  [TT_RECIPE_LSTMP] = {1, 1, 40, 100},
                  [TT_RECIPE_CTC] = {1, 0, 100, 100},
                  [TT_RECIPE_CLASSIFIER] = {1, 2, 100, 100},
                  [TT_RECIPE_SEQ2SEQ] = {1, 0, 100, 50}};

enum {
    STEPS_AN_EPOCH = 128, /* unless the minibatch reaches one of its limits */
    FEWEST_UTTERANCES = 4,
    LARGEST_MINIBATCH = 16000,
    SMALLEST_FRAME_MINIBATCH = 256,
    LARGEST_FRAME_MINIBATCH = 2048,
    FEWEST_STEPS = 1500,
    MOST_EPOCHS = 200,
    WARMUP_SHARE = 30, /* one step in so many */
    WINDOW_BYTES = 1 << 30
};

#define LONGEST_OUTPUT_FRAME_SECONDS 0.04
/* Beyond these, CTC is short of frames for its blanks, or loses too many utterances. */
#define MOST_TOKENS_A_FRAME 0.5
#define MOST_LOST_SHARE 0.005

static bool suits_ctc(const tt_data_set *set, size_t stride) {
    size_t n_lost = set->n_too_short[stride] - set->n_too_short[1];
    return (double)(set->n_tokens * stride) <= MOST_TOKENS_A_FRAME * (double)set->n_frames &&
           (double)n_lost <= MOST_LOST_SHARE * (double)set->n_utterances;
}

static size_t choose_stride(const tt_draft *draft) {
    if (draft->recipe->needs_alignments) return 1;
    size_t stride = (size_t)lround(LONGEST_OUTPUT_FRAME_SECONDS / draft->frame_seconds);
    stride = tt_max(1, tt_min(stride, TT_LONGEST_STRIDE));
    while (
        draft->recipe->kind == TT_RECIPE_CTC && stride > 1 &&
        !(suits_ctc(&draft->sets[TT_TRAIN], stride) && suits_ctc(&draft->sets[TT_VALID], stride)))
        stride--;
    return stride;
}

static tutti_status check_ctc_fits(const tt_data_set *set) {
    if (2 * set->n_too_short[1] <= set->n_utterances) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "CTC needs a frame for each token, but %zu of the %zu utterances of %s have "
                   "fewer; check the transcripts, or take the recipe seq2seq",
                   set->n_too_short[1], set->n_utterances, set->given);
}

static size_t choose_minibatch(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    bool takes_frames = draft->recipe->kind == TT_RECIPE_HYBRID;
    size_t least = takes_frames ? SMALLEST_FRAME_MINIBATCH
                                : FEWEST_UTTERANCES * train->n_frames / train->n_utterances;
    size_t most = takes_frames ? LARGEST_FRAME_MINIBATCH : LARGEST_MINIBATCH;
    return tt_round_up(tt_min(most, tt_max(least, train->n_frames / STEPS_AN_EPOCH)), 64);
}

/* The reader holds audio at each of three speeds. */
static uint64_t choose_window(const tt_draft *draft) {
    size_t frame_bytes = draft->dim * sizeof(float) * (tt_draft_has_audio(draft) ? 3 : 1);
    uint64_t n_frames = tt_round_up(WINDOW_BYTES / frame_bytes, 1000);
    return draft->sets[TT_TRAIN].n_frames > n_frames ? n_frames : 0;
}

tutti_status tt_draft_choose_sizes(tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    for (size_t i = 0; i < TT_DATA_SETS && draft->recipe->kind == TT_RECIPE_CTC; i++)
        TT_TRY(check_ctc_fits(&draft->sets[i]));
    const tier *t = tiers;
    while (tt_draft_hours(draft, train) > t->most_hours)
        t++;
    size_t minibatch = choose_minibatch(draft), steps = tt_divide_up(train->n_frames, minibatch);
    tt_recipe_kind kind = draft->recipe->kind;
    size_t usual_epochs = t->epochs * departures[kind].percent_of_epochs / 100;
    size_t epochs = tt_min(MOST_EPOCHS, tt_max(usual_epochs, tt_divide_up(FEWEST_STEPS, steps)));
    draft->sizes = (tt_sizes){.width = t->width * departures[kind].width_factor,
                              .layers = t->layers + departures[kind].more_layers,
                              .stride = choose_stride(draft),
                              .minibatch = minibatch,
                              .epochs = epochs,
                              .warmup_steps = tt_round_up(epochs * steps / WARMUP_SHARE, 10),
                              .learning_rate =
                                  t->learning_rate * (double)departures[kind].percent_of_rate / 100,
                              .window = choose_window(draft)};
    return TUTTI_OK;
}

/* The keys of a reader that say how training draws its samples. */
#include "cntk/plan/sampler.h"

#include "cntk/language/block.h"
#include "cntk/language/setting.h"

enum { IN_ORDER = TUTTI_SAMPLE_WEIGHTED + 1 };

static const tt_choice samplers[] = {{"inOrder", IN_ORDER},
                                     {"permutation", TUTTI_SAMPLE_EACH_ONCE},
                                     {"uniform", TUTTI_SAMPLE_UNIFORM},
                                     {"labelBalanced", TUTTI_SAMPLE_BALANCED},
                                     {"labelWeighted", TUTTI_SAMPLE_WEIGHTED},
                                     {NULL}};

void tt_cntk_plan_sampler(tt_block *block, tutti_reader_options *options) {
    const tt_setting *setting = tt_block_get(block, "sampler");
    if (!setting) return;
    int kind = tt_setting_choice(setting, samplers, TUTTI_SAMPLE_EACH_ONCE);
    if (kind != IN_ORDER && !options->shuffle)
        tt_setting_reject(setting,
                          "it draws at random, but randomize or readMethod turns that off");
    options->shuffle = kind != IN_ORDER;
    if (kind == IN_ORDER) return;
    tutti_sampling *sampling = &options->sampling;
    *sampling = (tutti_sampling){kind, .origin = setting->origin};
    if (kind == TUTTI_SAMPLE_BALANCED || kind == TUTTI_SAMPLE_WEIGHTED)
        sampling->stream = tt_setting_text(tt_block_get(block, "samplerLabels"), NULL);
    if (kind != TUTTI_SAMPLE_WEIGHTED) return;
    tutti_schedule weights =
        tt_setting_schedule(tt_block_require(block, "labelWeights"), TT_REAL_NOT_NEGATIVE);
    sampling->weights = weights.values;
    sampling->n_weights = weights.count;
}

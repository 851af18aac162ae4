/* The learner's keys of the SGD block. */
#include <math.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"

/* One of several keys that give the same thing in different units. */
typedef struct unit_key {
    const char *key;
    int unit;
    tt_real_range range;
} unit_key;

static const unit_key rate_keys[] = {
    {"learningRatesPerMB", TUTTI_RATE_PER_MINIBATCH, TT_REAL_NOT_NEGATIVE},
    {"learningRatesPerSample", TUTTI_RATE_PER_SAMPLE, TT_REAL_NOT_NEGATIVE},
    {NULL},
};

static const unit_key momentum_keys[] = {
    {"momentumPerMB", TUTTI_MOMENTUM_PER_MINIBATCH, TT_REAL_FRACTION},
    {"momentumPerSample", TUTTI_MOMENTUM_PER_SAMPLE, TT_REAL_FRACTION},
    {"momentumAsTimeConstant", TUTTI_MOMENTUM_TIME_CONSTANT, TT_REAL_NOT_NEGATIVE},
    {NULL},
};

/* Returns the unit of the one key that is set. An empty key is not set, which lets an override
 * switch units. */
static int read_in_any_unit(tt_block *sgd, const unit_key *keys, tutti_schedule *schedule) {
    const tt_setting *chosen = NULL;
    int unit = keys[0].unit;
    for (; keys->key; keys++) {
        tt_setting *setting = tt_block_get(sgd, keys->key);
        tutti_schedule values = tt_setting_schedule(setting, keys->range);
        if (values.count == 0) continue;
        if (chosen)
            tt_setting_reject(setting, "%s is set too, at %s; remove one, or set it to \"\"",
                              chosen->key, chosen->origin);
        chosen = setting;
        unit = keys->unit;
        *schedule = values;
    }
    return unit;
}

static double read_weight(tt_block *sgd, const char *key, double fallback) {
    return tt_setting_real(tt_block_get(sgd, key), TT_REAL_NOT_NEGATIVE, fallback);
}

/* CNTK keeps momentum as floats, and a time constant T as the float exp(-1/T) per sample. So close
 * to 1 the rounding changes the gain, 1 - m, in its fifth digit, which shows in the losses. */
static void round_momentum(tt_document *document, tutti_learner_options *learner) {
    bool is_time_constant = learner->momentum_unit == TUTTI_MOMENTUM_TIME_CONSTANT;
    double *values = TT_DOCUMENT_NEW(document, double, learner->momentum.count);
    if (!values) return;
    for (size_t i = 0; i < learner->momentum.count; i++) {
        double value = learner->momentum.values[i];
        if (is_time_constant && value > 0) value = exp(-1 / value);
        values[i] = fminf((float)value, nextafterf(1, 0));
    }
    learner->momentum.values = values;
    if (is_time_constant) learner->momentum_unit = TUTTI_MOMENTUM_PER_SAMPLE;
}

void tt_cntk_plan_learner(tt_block *sgd, tutti_learner_options *learner) {
    static const double default_momentum = 0.9;
    learner->rate_unit = read_in_any_unit(sgd, rate_keys, &learner->rate);
    if (learner->rate.count == 0)
        tt_block_fail_missing(sgd, "learningRatesPerMB",
                              "learningRatesPerMB or learningRatesPerSample");
    learner->momentum = (tutti_schedule){&default_momentum, 1};
    learner->momentum_unit = read_in_any_unit(sgd, momentum_keys, &learner->momentum);
    round_momentum(sgd->document, learner);
    learner->nesterov = tt_setting_bool(tt_block_get(sgd, "useNAG"), false);
    double clip =
        tt_setting_real(tt_block_get(sgd, "clippingThresholdPerSample"), TT_REAL_POSITIVE, 0);
    learner->clip_per_sample = isinf(clip) ? 0 : clip;
    learner->clip_by_norm =
        !tt_setting_bool(tt_block_get(sgd, "gradientClippingWithTruncation"), true);
    learner->l1 = read_weight(sgd, "L1RegWeight", 0);
    learner->l2 = read_weight(sgd, "L2RegWeight", 0);
    learner->noise = read_weight(sgd, "gaussianNoiseInjectStd", 0);
}

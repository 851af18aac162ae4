/* The AutoAdjust block. Its keys are read whether or not their adjustment is switched on, since
 * recipes carry them all and switch with one. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { MOST_REMEMBERED_RATES = 32 };

static const tt_choice rate_controls[] = {
    {"None", TUTTI_RATE_SCHEDULED},
    {"false", TUTTI_RATE_SCHEDULED},
    {"adjustAfterEpoch", TUTTI_RATE_AFTER_EPOCH},
    {"afterEpoch", TUTTI_RATE_AFTER_EPOCH},
    {"after", TUTTI_RATE_AFTER_EPOCH},
    {"searchBeforeEpoch", TUTTI_RATE_SEARCH},
    {"beforeEpoch", TUTTI_RATE_SEARCH},
    {"before", TUTTI_RATE_SEARCH},
    {NULL},
};

/* Each of these leaves the default in place where the key is absent. */
static void read_switch(tt_block *block, const char *key, bool *value) {
    *value = tt_setting_bool(tt_block_get(block, key), *value);
}

static void read_count(tt_block *block, const char *key, int64_t min, int64_t max,
                       uint32_t *value) {
    *value = (uint32_t)tt_setting_integer(tt_block_get(block, key), min, max, *value);
}

static const tt_setting *read_real(tt_block *block, const char *key, tt_real_range range,
                                   double *value) {
    const tt_setting *setting = tt_block_get(block, key);
    *value = tt_setting_real(setting, range, *value);
    return setting;
}

static void plan_after_epoch(tt_block *block, tutti_adjust_options *o) {
    read_switch(block, "UseCVSetControlLRIfCVExists", &o->judge_by_validation);
    read_switch(block, "UseEvalCriterionControlLR", &o->judge_by_metric);
    read_switch(block, "loadBestModel", &o->roll_back);
    read_switch(block, "continueReduce", &o->keep_decreasing);
    read_count(block, "learnRateAdjustInterval", 1, INT32_MAX, &o->interval);
    read_real(block, "reduceLearnRateIfImproveLessThan", TT_REAL_NOT_NEGATIVE, &o->decrease_below);
    read_real(block, "increaseLearnRateIfImproveMoreThan", TT_REAL_LIMIT, &o->increase_above);
    const tt_setting *down =
        read_real(block, "learnRateDecreaseFactor", TT_REAL_POSITIVE, &o->decrease_factor);
    if (o->decrease_factor > 1) tt_setting_reject(down, "must be at most 1");
    const tt_setting *up =
        read_real(block, "learnRateIncreaseFactor", TT_REAL_NOT_NEGATIVE, &o->increase_factor);
    if (o->increase_factor < 1) tt_setting_reject(up, "must be at least 1");
}

static void plan_searches(tt_block *block, tutti_adjust_options *o) {
    read_count(block, "numPrevLearnRates", 1, MOST_REMEMBERED_RATES, &o->remembered_rates);
    read_count(block, "numBestSearchEpoch", 0, INT32_MAX, &o->refined_epochs);
    read_switch(block, "autoAdjustMinibatch", &o->search_minibatch);
    read_count(block, "minibatchSizeTuningFrequency", 1, INT32_MAX, &o->minibatch_every);
    o->largest_minibatch =
        tt_setting_count(tt_block_get(block, "minibatchSizeTuningMax"), 1, o->largest_minibatch);
    double percent = 100 * o->minibatch_margin;
    read_real(block, "minibatchSearchCriterionErrorMargin", TT_REAL_NOT_NEGATIVE, &percent);
    o->minibatch_margin = percent / 100;
    o->trial_samples =
        tt_setting_schedule(tt_block_get(block, "numSamples4Search"), TT_REAL_POSITIVE);
    o->trial_minibatches =
        tt_setting_schedule(tt_block_get(block, "numMiniBatch4LRSearch"), TT_REAL_POSITIVE);
}

tutti_adjust_options *tt_cntk_plan_adjustment(tt_block *sgd) {
    tt_block *block = tt_keys_enter(tt_block_get(sgd, "AutoAdjust"), TT_IN_AUTO_ADJUST);
    tutti_adjust_options *options =
        block ? TT_DOCUMENT_NEW(sgd->document, tutti_adjust_options, 1) : NULL;
    if (!options) return NULL;
    *options = tutti_adjust_defaults();
    options->rate_control =
        tt_setting_choice(tt_block_get(block, "autoAdjustLR"), rate_controls, TUTTI_RATE_SCHEDULED);
    plan_after_epoch(block, options);
    plan_searches(block, options);
    return options;
}

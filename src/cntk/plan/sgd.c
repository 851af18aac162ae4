/* The SGD block and those inside it. */
#include <inttypes.h>
#include <math.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { DEFAULT_MINIBATCH_SIZE = 256, FLOAT_BITS = 32, DOUBLE_BITS = 64 };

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

enum { NO_METHOD, DATA_PARALLEL };

static const tt_choice methods[] = {
    {"DataParallelSGD", DATA_PARALLEL},       {"none", NO_METHOD},
    {"ModelAveragingSGD", TT_NOT_YET},        {"BlockMomentumSGD", TT_NOT_YET},
    {"DataParallelASGD", TT_NOT_YET},         {"ElasticAveragingSGD", TT_NOT_YET},
    {"AsyncElasticAveragingSGD", TT_NOT_YET}, {NULL},
};

static tutti_schedule read_schedule(tt_setting *setting, tt_real_range range) {
    tt_setting_list list = tt_setting_array(setting);
    if (list.count == 0) return (tutti_schedule){0};
    double *values = TT_DOCUMENT_NEW(setting->document, double, list.count);
    if (!values) return (tutti_schedule){0};
    for (size_t i = 0; i < list.count; i++)
        values[i] = tt_setting_real(&list.items[i], range, 0);
    return (tutti_schedule){values, list.count};
}

static double largest(tutti_schedule schedule, size_t n_epochs, double fallback) {
    double most = schedule.count ? schedule.values[0] : fallback;
    for (size_t i = 1; i < tt_min(schedule.count, n_epochs); i++)
        most = fmax(most, schedule.values[i]);
    return most;
}

/* Returns the unit of the one key that is set. An empty key is not set, which lets an override
 * switch units. */
static int read_in_any_unit(tt_block *sgd, const unit_key *keys, tutti_schedule *schedule) {
    const tt_setting *chosen = NULL;
    int unit = keys[0].unit;
    for (; keys->key; keys++) {
        tt_setting *setting = tt_block_get(sgd, keys->key);
        tutti_schedule values = read_schedule(setting, keys->range);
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

static void plan_learner(tt_block *sgd, tutti_learner_options *learner) {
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

void tt_cntk_refuse_splitting(tt_block *block, uint64_t minibatch_size) {
    const tt_setting *setting = tt_block_get(block, "maxSamplesInRAM");
    uint64_t limit = tt_setting_count(setting, 0, 0);
    if (limit > 0 && limit < minibatch_size)
        tt_setting_refuse(setting, "minibatches cannot be split, so lower minibatchSize instead");
}

static void plan_sizes(tt_block *sgd, tt_cntk_training *train) {
    tutti_fit_options *fit = &train->fit;
    fit->epochs = (uint32_t)tt_setting_integer(tt_block_require(sgd, "maxEpochs"), 1, INT32_MAX, 1);

    tt_setting *sizes = tt_block_get(sgd, "minibatchSize");
    tt_setting_list list = tt_setting_array(sizes);
    for (size_t i = 0; i < list.count; i++)
        tt_setting_integer(&list.items[i], 1, INT32_MAX, 1);
    if (tt_document_failed(sgd->document)) return;
    train->trainer.minibatch_size = read_schedule(sizes, TT_REAL_POSITIVE);
    uint64_t most =
        (uint64_t)largest(train->trainer.minibatch_size, fit->epochs, DEFAULT_MINIBATCH_SIZE);
    tt_cntk_refuse_splitting(sgd, most);

    const tt_setting *epoch_size = tt_block_get(sgd, "epochSize");
    fit->epoch_size = tt_setting_count(epoch_size, 0, 0);
    if (fit->epoch_size > 0 && fit->epoch_size < most)
        tt_setting_reject(epoch_size, "must be 0 (one pass) or at least minibatchSize, %" PRIu64,
                          most);
    if (!tt_setting_bool(tt_block_get(sgd, "UseAllDataForPreComputedNode"), true))
        fit->statistics_samples = fit->epoch_size;
}

static void plan_dropout(tt_block *sgd, tt_cntk_training *train) {
    tt_setting *setting = tt_block_get(sgd, "dropoutRate");
    train->trainer.dropout = read_schedule(setting, TT_REAL_FRACTION);
    if (setting && !train->network.dropout && largest(train->trainer.dropout, SIZE_MAX, 0) > 0)
        tt_document_tell(sgd->document, TUTTI_EVENT_WARNING, setting->origin,
                         "dropoutRate has no effect, because the network has no dropout nodes; "
                         "set addDropoutNodes = true in SimpleNetworkBuilder");
}

static void check_gradient_bits(tt_block *block, tutti_precision precision) {
    int full = precision == TUTTI_PRECISION_DOUBLE ? DOUBLE_BITS : FLOAT_BITS;
    tt_setting_list list = tt_setting_array(tt_block_get(block, "gradientBits"));
    for (size_t i = 0; i < list.count; i++) {
        const tt_setting *setting = &list.items[i];
        int64_t bits = tt_setting_integer(setting, 1, full, full);
        if (bits == FLOAT_BITS && bits < full)
            tt_document_tell(block->document, TUTTI_EVENT_WARNING, setting->origin,
                             "gradientBits = 32: in double precision, gradients keep all 64 bits");
        else if (bits < full)
            tt_setting_refuse(setting, tt_document_format(block->document,
                                                          "gradients cannot be quantised, so set "
                                                          "gradientBits = %d",
                                                          full));
    }
}

/* The top level's switch has the same name as this block, and is what a lookup may find. */
static tt_setting *find_parallel_block(tt_block *sgd) {
    tt_setting *setting = tt_block_get(sgd, "ParallelTrain");
    return setting && (setting->owner == sgd || tt_syntax_is_block(setting->text)) ? setting : NULL;
}

static void plan_parallel(tt_block *sgd, const tt_cntk_plan *plan) {
    tt_setting *setting = find_parallel_block(sgd);
    if (setting && !plan->parallel)
        tt_document_tell(
            sgd->document, TUTTI_EVENT_NOTE, setting->origin,
            "this block is ignored, because the top level's parallelTrain is not true");
    tt_block *block = plan->parallel ? tt_block_open(setting, TT_IN_PARALLEL) : NULL;
    int method =
        tt_setting_choice(tt_block_get(block, "parallelizationMethod"), methods, NO_METHOD);
    if (method == DATA_PARALLEL || plan->workers > 1)
        check_gradient_bits(
            tt_keys_enter(tt_block_get(block, "DataParallelSGD"), TT_IN_DATA_PARALLEL),
            plan->model.precision);
    tt_keys_refuse(block);
    if (method == NO_METHOD && plan->workers > 1)
        tt_document_tell(sgd->document, TUTTI_EVENT_NOTE, NULL,
                         "%s, so the %d workers train one model together with DataParallelSGD",
                         plan->parallel ? "No parallelizationMethod is named"
                                        : "Separate trainings would overwrite each other",
                         plan->workers);
}

void tt_cntk_plan_sgd(tt_block *block, const tt_cntk_plan *plan, tt_cntk_training *train) {
    tt_block *sgd = tt_keys_enter(tt_block_require(block, "SGD"), TT_IN_SGD);
    if (!sgd) return;
    plan_parallel(sgd, plan);
    tt_keys_enter(tt_block_get(sgd, "AutoAdjust"), TT_IN_AUTO_ADJUST);
    plan_sizes(sgd, train);
    plan_learner(sgd, &train->trainer.learner);
    plan_dropout(sgd, train);
    train->loss = tt_block_get(sgd, "trainCriterionNodeName");
    train->metric = tt_block_get(sgd, "evalCriterionNodeName");

    tutti_fit_options *fit = &train->fit;
    fit->min_rate = read_weight(sgd, "minLearningRatePerSample", 1e-9);
    fit->keep_checkpoints = tt_setting_bool(tt_block_get(sgd, "keepCheckPointFiles"), false);
    fit->progress_every = tt_setting_count(tt_block_get(sgd, "numMBsToShowResult"), 0, 10);
    fit->progress_first = tt_setting_count(tt_block_get(sgd, "firstMBsToShowResult"), 0, 0);
}

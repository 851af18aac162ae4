/* The blocks of the methods that exchange models, inside ParallelTrain. */
#include <math.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

typedef struct alternative {
    const char *key;
    int meaning;
} alternative;

typedef tt_setting *finder(tt_block *block, const char *key);

static tt_setting *find_one(tt_block *block, finder *find, const alternative *keys, int *meaning) {
    tt_setting *chosen = NULL;
    for (; keys->key; keys++) {
        tt_setting *setting = find(block, keys->key);
        if (!setting || !*setting->text) continue;
        if (chosen)
            tt_setting_reject(setting, "%s is set too, at %s; keep one, or set the other to \"\"",
                              chosen->key, chosen->origin);
        chosen = setting;
        *meaning = keys->meaning;
    }
    return chosen;
}

/* The one of these keys that is set. The block's own wins over one that it inherits. */
static tt_setting *choose(tt_block *block, const alternative *keys, int *meaning) {
    tt_setting *own = find_one(block, tt_block_get_own, keys, meaning);
    return own ? own : find_one(block, tt_block_get, keys, meaning);
}

/* CNTK gives each method other names for this. Here every method takes them all. */
static void plan_block_size(tt_block *block, tutti_sync_options *sync) {
    static const alternative keys[] = {
        {"blockSize", TUTTI_BLOCK_SAMPLES},
        {"blockSizePerWorker", TUTTI_BLOCK_SAMPLES_PER_WORKER},
        {"syncPeriodPerWorker", TUTTI_BLOCK_SAMPLES_PER_WORKER},
        {"syncPeriod", TUTTI_BLOCK_SAMPLES_PER_WORKER},
        {"syncFrequencyInFrames", TUTTI_BLOCK_SAMPLES_PER_WORKER},
        {"blockSteps", TUTTI_BLOCK_STEPS},
        {NULL},
    };
    int unit = TUTTI_BLOCK_SAMPLES;
    tt_setting *setting = choose(block, keys, &unit);
    tt_setting_list sizes = tt_setting_array(setting);
    for (size_t i = 0; i < sizes.count; i++)
        tt_setting_count(&sizes.items[i], 1, 1);
    sync->block_size = tt_setting_schedule(setting, TT_REAL_POSITIVE);
    sync->block_unit = (tutti_block_unit)unit;
}

/* Gives 0, the API's default, for an absent setting. */
static double positive_real(const tt_setting *setting) {
    double value = tt_setting_real(setting, TT_REAL_POSITIVE, 0);
    if (isinf(value)) tt_setting_reject(setting, "must be finite");
    return value;
}

static tutti_block_form plan_form(tt_block *block) {
    static const tt_choice forms[] = {{"classical", TUTTI_BLOCK_CLASSICAL},
                                      {"cntkNesterov", TUTTI_BLOCK_CNTK_NESTEROV},
                                      {"twoModels", TUTTI_BLOCK_TWO_MODELS},
                                      {NULL}};
    const tt_setting *form = tt_block_get(block, "blockMomentumForm");
    if (form) return (tutti_block_form)tt_setting_choice(form, forms, TUTTI_BLOCK_CNTK_NESTEROV);
    return tt_setting_bool(tt_block_get(block, "useNesterovMomentum"), true)
               ? TUTTI_BLOCK_CNTK_NESTEROV
               : TUTTI_BLOCK_CLASSICAL;
}

static void plan_block_momentum(tt_block *block, tutti_block_momentum_options *options) {
    static const alternative keys[] = {
        {"blockMomentumPerSync", false}, {"blockMomentumAsTimeConstant", true}, {NULL}};
    int in_samples = false;
    tt_setting *momentum = choose(block, keys, &in_samples);
    options->momentum =
        tt_setting_schedule(momentum, in_samples ? TT_REAL_NOT_NEGATIVE : TT_REAL_FRACTION);
    options->as_time_constant = in_samples;
    options->rate = positive_real(tt_block_get(block, "blockLearningRate"));
    options->form = plan_form(block);
    options->keep_learner_state = !tt_setting_bool(tt_block_get(block, "resetSGDMomentum"), true);
}

/* `at_once` workers pull at the centre in one exchange. */
static void plan_elastic(tt_block *block, int at_once, tutti_elastic_options *options) {
    const tt_setting *setting = tt_block_get(block, "elasticRate");
    double bound = 2.0 / (at_once + 1);
    options->rate = positive_real(setting);
    if (options->rate >= bound)
        tt_setting_reject(setting,
                          "with %d worker%s pulling at the centre at once, the stability bound is "
                          "2 / (%d + 1) = %g; lower it, or leave it out for 0.9 / workers",
                          at_once, at_once == 1 ? "" : "s", at_once, bound);
}

static void plan_ramp(tt_block *block, tutti_asgd_options *options) {
    static const tt_choice ramps[] = {{"staircase", TUTTI_RAMP_STAIRCASE},
                                      {"linearly", TUTTI_RAMP_LINEAR},
                                      {"none", TUTTI_RAMP_NONE},
                                      {NULL}};
    if (!block) return;
    options->ramp = (tutti_ramp)tt_setting_choice(tt_block_get(block, "adjustType"), ramps,
                                                  TUTTI_RAMP_STAIRCASE);
    if (options->ramp == TUTTI_RAMP_NONE) return;
    const tt_setting *start = tt_block_get(block, "adjustCoefficient");
    options->ramp_start = positive_real(start);
    if (options->ramp_start > 1) tt_setting_reject(start, "must be at most 1");
    options->ramp_pushes = tt_setting_count(tt_block_get(block, "adjustPerMinibatches"), 1, 0);
}

/* A server that waits for all workers and takes 1/N of each one's change averages their models. */
static void simulate_averaging(tutti_sync_options *sync) {
    static const double default_period = 256;
    sync->method = TUTTI_SYNC_MODEL_AVERAGING;
    sync->averaging.equal_weights = true;
    if (sync->block_size.count) return;
    sync->block_size = (tutti_schedule){&default_period, 1};
    sync->block_unit = TUTTI_BLOCK_SAMPLES_PER_WORKER;
}

static void plan_asgd(tt_block *block, tutti_sync_options *sync) {
    if (tt_setting_bool(tt_block_get(block, "SimModelAverage"), false)) {
        simulate_averaging(sync);
        return;
    }
    sync->asgd.pipeline = tt_setting_bool(tt_block_get(block, "UsePipeline"), false);
    plan_ramp(tt_keys_enter(tt_block_get(block, "AdjustLearningRateAtBeginning"), TT_IN_RAMP),
              &sync->asgd);
}

/* Without a block of its own, a method still sees the keys that such a block would inherit. */
static tt_block *enter(tt_block *parallel, tutti_sync_method method) {
    static const struct {
        const char *name;
        unsigned scope;
    } blocks[] = {
        [TUTTI_SYNC_MODEL_AVERAGING] = {"ModelAveragingSGD"},
        [TUTTI_SYNC_BLOCK_MOMENTUM] = {"BlockMomentumSGD", TT_IN_BLOCK_MOMENTUM},
        [TUTTI_SYNC_ELASTIC] = {"ElasticAveragingSGD", TT_IN_ELASTIC},
        [TUTTI_SYNC_ASYNC_ELASTIC] = {"AsyncElasticAveragingSGD", TT_IN_ELASTIC},
        [TUTTI_SYNC_ASGD] = {"DataParallelASGD", TT_IN_ASGD},
    };
    if ((size_t)method >= TT_COUNT(blocks)) return parallel; /* it has no keys of its own */
    tt_block *block = tt_keys_enter(tt_block_get(parallel, blocks[method].name),
                                    TT_IN_MODEL_EXCHANGE | blocks[method].scope);
    return block ? block : parallel;
}

void tt_cntk_plan_model_exchange(tt_block *parallel, int workers, tutti_sync_options *sync) {
    tutti_sync_method method = sync->method;
    tt_block *block = enter(parallel, method);
    plan_block_size(block, sync);
    if (method == TUTTI_SYNC_BLOCK_MOMENTUM) plan_block_momentum(block, &sync->block_momentum);
    if (method == TUTTI_SYNC_ELASTIC) plan_elastic(block, workers, &sync->elastic);
    if (method == TUTTI_SYNC_ASYNC_ELASTIC) plan_elastic(block, 1, &sync->elastic);
    if (method == TUTTI_SYNC_ASGD) plan_asgd(block, sync);
}

/* The learner's keys of the SGD block. */
#include <float.h>
#include <math.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"

/* Sets of rules. */
enum {
    SGD = 1 << TUTTI_RULE_SGD,
    ADAGRAD = 1 << TUTTI_RULE_ADAGRAD,
    RMSPROP = 1 << TUTTI_RULE_RMSPROP,
    FSADAGRAD = 1 << TUTTI_RULE_FSADAGRAD,
    ADAMW = 1 << TUTTI_RULE_ADAMW,
    ADAMS = 1 << TUTTI_RULE_ADAM | ADAMW,
    ADADELTA = 1 << TUTTI_RULE_ADADELTA,
    WITH_MOMENTUM = SGD | FSADAGRAD | ADAMS,
    AS_IN_PYTORCH = ADAMS | ADADELTA, /* the others are as in CNTK */
    ALL = -1
};

/* A rule's first word is its name. */
static const tt_choice rules[] = {
    {"None", TUTTI_RULE_SGD},
    {"normal", TUTTI_RULE_SGD},
    {"simple", TUTTI_RULE_SGD},
    {"SGD", TUTTI_RULE_SGD},
    {"AdaGrad", TUTTI_RULE_ADAGRAD},
    {"RmsProp", TUTTI_RULE_RMSPROP},
    {"FSAdaGrad", TUTTI_RULE_FSADAGRAD},
    {"Adam", TUTTI_RULE_ADAM},
    {"AdamW", TUTTI_RULE_ADAMW},
    {"AdaDelta", TUTTI_RULE_ADADELTA},
    {NULL},
};

static const tt_choice conventions[] = {
    {"configuredMB", TUTTI_RATE_PER_MINIBATCH},
    {"actualMB", TUTTI_RATE_PER_ACTUAL_MINIBATCH},
    {"meanGradient", TUTTI_RATE_MEAN_GRADIENT},
    {NULL},
};

/* One of several keys that give the same thing in different units. */
typedef struct unit_key {
    const char *key;
    int unit;
    tt_real_range range;
    int rules;
} unit_key;

static const unit_key rate_keys[] = {
    {"learningRatesPerMB", TUTTI_RATE_PER_MINIBATCH, TT_REAL_NOT_NEGATIVE, ALL},
    {"learningRatesPerSample", TUTTI_RATE_PER_SAMPLE, TT_REAL_NOT_NEGATIVE, ALL},
    {NULL},
};

static const unit_key momentum_keys[] = {
    {"momentumPerMB", TUTTI_MOMENTUM_PER_MINIBATCH, TT_REAL_FRACTION, WITH_MOMENTUM},
    {"momentumPerSample", TUTTI_MOMENTUM_PER_SAMPLE, TT_REAL_FRACTION, WITH_MOMENTUM},
    {"momentumAsTimeConstant", TUTTI_MOMENTUM_TIME_CONSTANT, TT_REAL_NOT_NEGATIVE, WITH_MOMENTUM},
    {"momentumPerStep", TUTTI_MOMENTUM_PER_STEP, TT_REAL_FRACTION, WITH_MOMENTUM},
    {NULL},
};

static const unit_key variance_keys[] = {
    {"variancePerStep", TUTTI_MOMENTUM_PER_STEP, TT_REAL_FRACTION, FSADAGRAD | AS_IN_PYTORCH},
    {"varianceTimeConstant", TUTTI_MOMENTUM_TIME_CONSTANT, TT_REAL_NOT_NEGATIVE,
     FSADAGRAD | AS_IN_PYTORCH},
    {"rms_gamma", TUTTI_MOMENTUM_PER_STEP, TT_REAL_FRACTION, RMSPROP},
    {NULL},
};

typedef struct planner {
    tt_block *sgd;
    tutti_learner_options *learner;
} planner;

static bool is_one_of(planner p, int set) {
    return set & (1 << p.learner->rule);
}

static const char *rule_name(planner p) {
    const tt_choice *choice = rules;
    while (choice->value != (int)p.learner->rule)
        choice++;
    return choice->word;
}

/* An empty key is not set, which lets an override take one back. Nor is one that only other rules
 * than the chosen one use, which draws a warning. */
static tt_setting *get(planner p, const char *key, int users) {
    tt_setting *setting = tt_block_get(p.sgd, key);
    if (!setting || !*setting->text) return NULL;
    if (is_one_of(p, users)) return setting;
    tt_document_tell(p.sgd->document, TUTTI_EVENT_WARNING, setting->origin,
                     "%s has no effect with gradUpdateType = %s", setting->key, rule_name(p));
    return NULL;
}

static void reject_both(const tt_setting *setting, const tt_setting *other) {
    tt_setting_reject(setting, "%s is set too, at %s; remove one, or set it to \"\"", other->key,
                      other->origin);
}

/* Returns the unit of the one key that is set. */
static int read_in_any_unit(planner p, const unit_key *keys, tutti_schedule *schedule) {
    const tt_setting *chosen = NULL;
    int unit = keys[0].unit;
    for (; keys->key; keys++) {
        tt_setting *setting = get(p, keys->key, keys->rules);
        tutti_schedule values = tt_setting_schedule(setting, keys->range);
        if (values.count == 0) continue;
        if (chosen) reject_both(setting, chosen);
        chosen = setting;
        unit = keys->unit;
        *schedule = values;
    }
    return unit;
}

static double read_weight(planner p, const char *key) {
    return tt_setting_real(get(p, key, ALL), TT_REAL_NOT_NEGATIVE, 0);
}

/* 0, which selects the default, where the key is not set. */
static double read_positive(planner p, const char *key, int users) {
    const tt_setting *setting = get(p, key, users);
    double value = tt_setting_real(setting, TT_REAL_POSITIVE, 0);
    if (value > 0 && (value < FLT_MIN || value > FLT_MAX))
        tt_setting_reject(setting, "must be between %.2g and %.2g", FLT_MIN, FLT_MAX);
    return value;
}

static void plan_rule(planner p) {
    const tt_setting *type = get(p, "gradUpdateType", ALL), *old = get(p, "useAdagrad", ALL);
    p.learner->rule = tt_setting_choice(type, rules, TUTTI_RULE_SGD);
    if (!tt_setting_bool(old, false)) return;
    if (!is_one_of(p, SGD | ADAGRAD)) reject_both(old, type);
    p.learner->rule = TUTTI_RULE_ADAGRAD;
}

/* A search looks among the rates that suit SGD per sample. Those suit Adam as its step size. */
static tutti_rate_unit default_convention(planner p) {
    if (p.learner->rate.count == 0 && is_one_of(p, ADAMS)) return TUTTI_RATE_PER_SAMPLE;
    return is_one_of(p, AS_IN_PYTORCH) ? TUTTI_RATE_MEAN_GRADIENT : TUTTI_RATE_PER_MINIBATCH;
}

static void plan_rate(planner p, bool needs_rate) {
    tutti_learner_options *learner = p.learner;
    learner->rate_unit = read_in_any_unit(p, rate_keys, &learner->rate);
    if (learner->rate.count == 0 && needs_rate)
        tt_block_fail_missing(p.sgd, "learningRatesPerMB",
                              "learningRatesPerMB or learningRatesPerSample");
    const tt_setting *convention = get(p, "rateConvention", ALL);
    if (learner->rate_unit == TUTTI_RATE_PER_MINIBATCH)
        learner->rate_unit = tt_setting_choice(convention, conventions, (int)default_convention(p));
    else if (convention)
        tt_setting_reject(convention,
                          "applies to learningRatesPerMB, not to learningRatesPerSample");
}

static void plan_shape(planner p) {
    tutti_learner_options *learner = p.learner;
    const tt_setting *length = get(p, "cosineEpochs", ALL), *floor = get(p, "cosineFloor", ALL);
    learner->warmup_steps = tt_setting_count(get(p, "warmupSteps", ALL), 0, 0);
    learner->cosine_epochs = tt_setting_real(length, TT_REAL_NOT_NEGATIVE, 0);
    learner->cosine_floor = tt_setting_real(floor, TT_REAL_FRACTION, 0);
    double epochs = (double)tt_setting_count(tt_block_get(p.sgd, "maxEpochs"), 1, 1);
    if (learner->cosine_epochs == 0 && learner->cosine_floor > 0)
        tt_setting_reject(floor, "needs cosineEpochs, the length of the decay");
    else if (learner->cosine_epochs > 0 && learner->cosine_epochs < epochs &&
             learner->cosine_floor == 0)
        tt_document_tell(p.sgd->document, TUTTI_EVENT_WARNING, length->origin,
                         "the learning rate is 0 after %g of the %g epochs; raise cosineEpochs, or "
                         "set cosineFloor",
                         learner->cosine_epochs, epochs);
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

static void plan_momentum(planner p) {
    static const double cntk_momentum = 0.9;
    tutti_learner_options *learner = p.learner;
    bool as_in_cntk = is_one_of(p, SGD | FSADAGRAD);
    if (as_in_cntk) learner->momentum = (tutti_schedule){&cntk_momentum, 1};
    learner->momentum_unit = read_in_any_unit(p, momentum_keys, &learner->momentum);
    if (as_in_cntk && learner->momentum_unit != TUTTI_MOMENTUM_PER_STEP)
        round_momentum(p.sgd->document, learner);
    learner->no_unit_gain = !tt_setting_bool(get(p, "unitGain", WITH_MOMENTUM), true);
    learner->nesterov = tt_setting_bool(get(p, "useNAG", SGD), false);
}

static void plan_adaptation(planner p) {
    tutti_learner_options *learner = p.learner;
    learner->variance_unit = read_in_any_unit(p, variance_keys, &learner->variance);
    learner->epsilon = read_positive(p, "epsilon", ADAGRAD | RMSPROP | AS_IN_PYTORCH);
    learner->target_denominator = read_positive(p, "fsAdagradTargetAvDenom", FSADAGRAD);
    learner->no_average_multiplier =
        !tt_setting_bool(get(p, "normWithAveMultiplier", ADAGRAD | RMSPROP), true);
}

static void plan_rmsprop(planner p) {
    tutti_rmsprop_options *rms = &p.learner->rmsprop;
    rms->increase = read_positive(p, "rms_wgt_inc", RMSPROP);
    rms->decrease = read_positive(p, "rms_wgt_dec", RMSPROP);
    rms->least = read_positive(p, "rms_wgt_min", RMSPROP);
    rms->most = read_positive(p, "rms_wgt_max", RMSPROP);
    double least = rms->least > 0 ? rms->least : 0.1, most = rms->most > 0 ? rms->most : 10;
    if (least > most)
        tt_setting_reject(get(p, rms->least > 0 ? "rms_wgt_min" : "rms_wgt_max", RMSPROP),
                          "rms_wgt_min, %g, must not be above rms_wgt_max, %g", least, most);
}

static double read_limit(const tt_setting *setting) {
    double limit = tt_setting_real(setting, TT_REAL_POSITIVE, 0);
    return isinf(limit) ? 0 : limit;
}

static void plan_clipping(planner p) {
    const tt_setting *each = get(p, "clippingThresholdPerSample", ALL);
    const tt_setting *global = get(p, "clipGlobalNorm", ALL);
    p.learner->clip_per_sample = read_limit(global);
    if (p.learner->clip_per_sample > 0) {
        p.learner->clipping = TUTTI_CLIP_GLOBAL_NORM;
        if (read_limit(each) > 0) reject_both(global, each);
        return;
    }
    p.learner->clip_per_sample = read_limit(each);
    if (!tt_setting_bool(get(p, "gradientClippingWithTruncation", ALL), true))
        p.learner->clipping = TUTTI_CLIP_TENSOR_NORMS;
}

static void plan_regularizers(planner p) {
    tutti_learner_options *learner = p.learner;
    learner->l1 = read_weight(p, "L1RegWeight");
    learner->l2 = read_weight(p, "L2RegWeight");
    learner->noise = read_weight(p, "gaussianNoiseInjectStd");
    const tt_setting *decay = get(p, "weightDecay", ADAMW);
    learner->weight_decay = tt_setting_real(decay, TT_REAL_NOT_NEGATIVE, 0);
    /* To AdamW, 0 would mean its default. */
    if (decay && learner->weight_decay == 0) learner->rule = TUTTI_RULE_ADAM;
}

void tt_cntk_plan_learner(tt_block *sgd, bool needs_rate, tutti_learner_options *learner) {
    planner p = {sgd, learner};
    plan_rule(p);
    plan_rate(p, needs_rate);
    plan_shape(p);
    plan_momentum(p);
    plan_adaptation(p);
    plan_rmsprop(p);
    plan_clipping(p);
    plan_regularizers(p);
}

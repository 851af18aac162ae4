#include "train/learners/learner_rules.h"

#include <math.h>

#include "base/array.h"

/* The velocity holds the rate, so a change of rate takes effect gradually. */
static void prepare_sgd(const tutti_learner_options *options, double n_samples,
                        tt_rule_memory *memory, tt_update *u) {
    (void)n_samples, (void)memory;
    u->rate *= u->gain;
    u->nesterov = options->nesterov;
}

/* The first gradient is the whole average, and every factor starts at the same small value. */
static void prepare_rmsprop(const tutti_learner_options *options, double n_samples,
                            tt_rule_memory *memory, tt_update *u) {
    (void)n_samples;
    u->factor.increase = options->rmsprop.increase;
    u->factor.decrease = options->rmsprop.decrease;
    u->factor.least = options->rmsprop.least;
    u->factor.most = options->rmsprop.most;
    if (memory->updates++ > 0) return;
    u->variance = 0;
    u->factor.start = 0.02;
}

static void prepare_fsadagrad(const tutti_learner_options *options, double n_samples,
                              tt_rule_memory *memory, tt_update *u) {
    memory->samples = u->variance * memory->samples + (1 - u->variance) * n_samples;
    u->root_scale = options->target_denominator * sqrt(memory->samples);
}

/* For a constant momentum m the mass is Adam's 1 - m^t. Unlike that, it stays right when m varies:
 * after a short minibatch m is close to 1, and 1 - m^t would magnify the step many times. */
static void prepare_adam(const tutti_learner_options *options, double n_samples,
                         tt_rule_memory *memory, tt_update *u) {
    (void)n_samples;
    memory->momentum_mass = u->momentum * memory->momentum_mass + (1 - u->momentum);
    memory->variance_mass = u->variance * memory->variance_mass + (1 - u->variance);
    u->decay = u->rate * options->weight_decay;
    u->rate /= memory->momentum_mass;
    u->root_scale = 1 / sqrt(memory->variance_mass);
}

static const tt_rule rules[] = {
    [TUTTI_RULE_SGD] = {"SGD", TT_UPDATE_MOMENTUM, TT_TAKES_MOMENTUM | TT_TAKES_NESTEROV,
                        .velocity = "velocity", .prepare = prepare_sgd},
    [TUTTI_RULE_ADAGRAD] = {"AdaGrad", TT_UPDATE_ADAGRAD, TT_TAKES_EPSILON | TT_TAKES_AVERAGE,
                            .states = {"adagrad.squares"}, .epsilon = 1e-16},
    [TUTTI_RULE_RMSPROP] = {"RMSProp", TT_UPDATE_RMSPROP,
                            TT_TAKES_VARIANCE | TT_TAKES_EPSILON | TT_TAKES_AVERAGE |
                                TT_TAKES_FACTOR,
                            .states = {"rmsprop.squares", "rmsprop.factors", "rmsprop.signs"},
                            .memory = "rmsprop", .prepare = prepare_rmsprop, .variance = 0.99,
                            .variance_unit = TUTTI_MOMENTUM_PER_STEP, .epsilon = 1e-6},
    [TUTTI_RULE_FSADAGRAD] = {"FSAdaGrad", TT_UPDATE_FSADAGRAD,
                              TT_TAKES_MOMENTUM | TT_TAKES_VARIANCE | TT_TAKES_TARGET,
                              .velocity = "fsadagrad.velocity", .states = {"fsadagrad.squares"},
                              .memory = "fsadagrad", .prepare = prepare_fsadagrad,
                              .variance = 720000, .variance_unit = TUTTI_MOMENTUM_TIME_CONSTANT},
    [TUTTI_RULE_ADAM] = {"Adam", TT_UPDATE_ADAM,
                         TT_TAKES_MOMENTUM | TT_TAKES_VARIANCE | TT_TAKES_EPSILON,
                         .velocity = "adam.velocity", .states = {"adam.squares"}, .memory = "adam",
                         .prepare = prepare_adam, .momentum = 0.9, .variance = 0.999,
                         .variance_unit = TUTTI_MOMENTUM_PER_STEP, .epsilon = 1e-8},
    [TUTTI_RULE_ADAMW] = {"AdamW", TT_UPDATE_ADAM,
                          TT_TAKES_MOMENTUM | TT_TAKES_VARIANCE | TT_TAKES_EPSILON | TT_TAKES_DECAY,
                          .velocity = "adamw.velocity", .states = {"adamw.squares"},
                          .memory = "adamw", .prepare = prepare_adam, .momentum = 0.9,
                          .variance = 0.999, .variance_unit = TUTTI_MOMENTUM_PER_STEP,
                          .epsilon = 1e-8, .weight_decay = 0.01},
    [TUTTI_RULE_ADADELTA] = {"AdaDelta", TT_UPDATE_ADADELTA, TT_TAKES_VARIANCE | TT_TAKES_EPSILON,
                             .states = {"adadelta.squares", "adadelta.steps"}, .variance = 0.9,
                             .variance_unit = TUTTI_MOMENTUM_PER_STEP, .epsilon = 1e-6},
};

const tt_rule *tt_rule_find(tutti_rule rule) {
    return (size_t)rule < TT_COUNT(rules) ? &rules[rule] : NULL;
}

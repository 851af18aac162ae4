/* The learning rules, as rows of a table. */
#ifndef TUTTI_TRAIN_LEARNERS_LEARNER_RULES_H
#define TUTTI_TRAIN_LEARNERS_LEARNER_RULES_H

#include "backend/update.h"
#include "base/arena.h"
#include "tutti/learner.h"

/* The options that only some rules take. */
typedef enum tt_rule_option {
    TT_TAKES_MOMENTUM = 1 << 0,
    TT_TAKES_NESTEROV = 1 << 1,
    TT_TAKES_VARIANCE = 1 << 2,
    TT_TAKES_EPSILON = 1 << 3,
    TT_TAKES_DECAY = 1 << 4,
    TT_TAKES_TARGET = 1 << 5,
    TT_TAKES_AVERAGE = 1 << 6,
    TT_TAKES_FACTOR = 1 << 7
} tt_rule_option;

/* What a rule remembers beside its arrays. It starts as zeros. */
typedef struct tt_rule_memory {
    double updates;
    double samples;                      /* per update, smoothed as the squared gradient is */
    double momentum_mass, variance_mass; /* what each average would be of a constant 1 */
} tt_rule_memory;

typedef struct tt_rule {
    const char *name;
    tt_update_rule instruction;
    unsigned takes;
    /* Of its state. No two rules share a name, so none resumes from another's checkpoint. */
    const char *velocity, *states[TT_MOST_UPDATE_STATES], *memory;
    /* Completes an instruction whose `rate` is the step size so far. May be NULL. */
    void (*prepare)(const tutti_learner_options *options, double n_samples, tt_rule_memory *memory,
                    tt_update *update);
    double momentum, variance, epsilon, weight_decay; /* defaults; the momentum is per step */
    tutti_momentum_unit variance_unit;
} tt_rule;

/* NULL if there is no such rule. */
const tt_rule *tt_rule_find(tutti_rule rule);

/* Checks the options, fills in their rule's defaults, and copies their schedules to the arena. */
TT_MUST_USE tutti_status tt_learner_options_adopt(tutti_learner_options *options, tt_arena *arena);

#endif

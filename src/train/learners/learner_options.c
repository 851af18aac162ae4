/* A learner's options: what is refused, and what zero stands for. */
#include <float.h>
#include <math.h>

#include "base/array.h"
#include "base/schedule.h"
#include "train/learners/learner_rules.h"

static tutti_status check_choice(unsigned value, unsigned last, const char *what) {
    if (value <= last) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "there is no %s number %u", what, value);
}

static tutti_status check_choices(const tutti_learner_options *o) {
    TT_TRY(check_choice(o->rate_unit, TUTTI_RATE_MEAN_GRADIENT, "rate unit"));
    TT_TRY(check_choice(o->momentum_unit, TUTTI_MOMENTUM_PER_STEP, "momentum unit"));
    TT_TRY(check_choice(o->variance_unit, TUTTI_MOMENTUM_PER_STEP, "variance unit"));
    return check_choice(o->clipping, TUTTI_CLIP_GLOBAL_NORM, "kind of clipping");
}

static tutti_status refuse_unused(const tutti_learner_options *o, const tt_rule *rule) {
    const tutti_rmsprop_options *r = &o->rmsprop;
    const struct {
        tt_rule_option option;
        bool is_set;
        const char *name;
    } uses[] = {
        {TT_TAKES_MOMENTUM, o->momentum.count > 0, "momentum"},
        {TT_TAKES_MOMENTUM, o->no_unit_gain, "no_unit_gain"},
        {TT_TAKES_NESTEROV, o->nesterov, "nesterov"},
        {TT_TAKES_VARIANCE, o->variance.count > 0, "variance"},
        {TT_TAKES_EPSILON, o->epsilon != 0, "epsilon"},
        {TT_TAKES_DECAY, o->weight_decay != 0, "weight_decay"},
        {TT_TAKES_TARGET, o->target_denominator != 0, "target_denominator"},
        {TT_TAKES_AVERAGE, o->no_average_multiplier, "no_average_multiplier"},
        {TT_TAKES_FACTOR, r->increase != 0 || r->decrease != 0 || r->least != 0 || r->most != 0,
         "rmsprop"},
    };
    for (size_t i = 0; i < TT_COUNT(uses); i++)
        if (uses[i].is_set && !(rule->takes & uses[i].option))
            return TT_FAIL(TUTTI_ERR_USAGE, "%s cannot use the option %s; leave it unset",
                           rule->name, uses[i].name);
    if (o->cosine_floor != 0 && o->cosine_epochs == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "cosine_floor needs cosine_epochs");
    return TUTTI_OK;
}

static void fill_in_schedules(tutti_learner_options *o, const tt_rule *rule) {
    if (o->momentum.count == 0 && rule->momentum > 0) {
        o->momentum = (tutti_schedule){&rule->momentum, 1};
        o->momentum_unit = TUTTI_MOMENTUM_PER_STEP;
    }
    if (o->variance.count == 0) {
        o->variance = (tutti_schedule){&rule->variance, 1};
        o->variance_unit = rule->variance_unit;
    }
}

static tutti_status adopt_numbers(tutti_learner_options *o, const tt_rule *rule) {
    if (o->clip_per_sample == INFINITY) o->clip_per_sample = 0;
    const struct {
        double *value;
        const char *what;
        double fallback, least, bound;
    } numbers[] = {
        {&o->cosine_epochs, "the length of the cosine", 0, 0, INFINITY},
        {&o->cosine_floor, "the floor of the cosine", 0, 0, 1},
        /* A smaller one would be 0 as a float, and a gradient of 0 would then give 0 / 0. */
        {&o->epsilon, "epsilon", rule->epsilon, rule->epsilon > 0 ? FLT_MIN : 0, INFINITY},
        {&o->weight_decay, "the weight decay", rule->weight_decay, 0, INFINITY},
        {&o->target_denominator, "the target denominator", 1, 0, INFINITY},
        {&o->rmsprop.increase, "RMSProp's increase", 1.2, 0, INFINITY},
        {&o->rmsprop.decrease, "RMSProp's decrease", 0.75, 0, INFINITY},
        {&o->rmsprop.least, "RMSProp's least factor", 0.1, 0, INFINITY},
        {&o->rmsprop.most, "RMSProp's largest factor", 10, 0, INFINITY},
        {&o->clip_per_sample, "the clipping threshold", 0, 0, INFINITY},
        {&o->l1, "the L1 weight", 0, 0, INFINITY},
        {&o->l2, "the L2 weight", 0, 0, INFINITY},
        {&o->noise, "the noise", 0, 0, INFINITY},
    };
    for (size_t i = 0; i < TT_COUNT(numbers); i++) {
        double *value = numbers[i].value;
        if (*value == 0) *value = numbers[i].fallback;
        TT_TRY(tt_check_range(*value, numbers[i].what, numbers[i].least, numbers[i].bound));
    }
    if (o->rmsprop.least <= o->rmsprop.most) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "RMSProp's least factor, %g, is above its largest, %g",
                   o->rmsprop.least, o->rmsprop.most);
}

static tutti_status adopt_momentum(tutti_schedule *schedule, tutti_momentum_unit unit,
                                   tt_arena *arena, const char *what) {
    double bound = unit == TUTTI_MOMENTUM_TIME_CONSTANT ? INFINITY : 1;
    return tt_schedule_adopt(schedule, arena, what, 0, bound);
}

tutti_status tt_learner_options_adopt(tutti_learner_options *o, tt_arena *arena) {
    const tt_rule *rule = tt_rule_find(o->rule);
    if (!rule) return TT_FAIL(TUTTI_ERR_USAGE, "there is no learning rule number %u", o->rule);
    TT_TRY(check_choices(o));
    TT_TRY(refuse_unused(o, rule));
    TT_TRY(adopt_numbers(o, rule));
    fill_in_schedules(o, rule);
    TT_TRY(tt_schedule_adopt(&o->rate, arena, "the learning rate", 0, INFINITY));
    TT_TRY(adopt_momentum(&o->momentum, o->momentum_unit, arena, "momentum"));
    return adopt_momentum(&o->variance, o->variance_unit, arena, "the variance's momentum");
}

/* A learner's whole update, in one pass over memory. Each rule is inlined into a loop of its own.
 */
#include "backend/cpu/kernels/set.h"
#include "base/random.h"

/* The instruction's numbers in every lane. `news` is 1 - variance. */
typedef struct factors {
    vec gradient_scale, clip, l2, rate, momentum, gain, variance, news, epsilon, root_scale, decay;
    vec increase, decrease, least, most, start, shrink;
    bool nesterov;
} factors;

/* Some neighbouring places of a tensor, and their multipliers where the rule has them. */
typedef struct elements {
    vec w, g, v, state[TT_MOST_UPDATE_STATES], multiplier;
} elements;

/* Advances the elements' state, and returns their steps. */
typedef vec rule_function(const factors *f, elements *e);

INLINE vec clamp(vec v, vec limit) {
    return at_most(at_least(v, -limit), limit);
}

INLINE vec smooth_square(const factors *f, vec *average, vec x) {
    return *average = multiply_add(f->variance, *average, f->news * x * x);
}

INLINE vec momentum(const factors *f, elements *e) {
    vec push = f->rate * e->g;
    e->v = multiply_add(f->momentum, e->v, push);
    return f->nesterov ? multiply_add(f->momentum, e->v, push) : e->v;
}

INLINE vec adagrad(const factors *f, elements *e) {
    e->state[0] = multiply_add(e->g, e->g, e->state[0]);
    e->multiplier = 1 / square_root(e->state[0] + f->epsilon);
    return f->rate * (e->multiplier * e->g);
}

INLINE vec rmsprop(const factors *f, elements *e) {
    vec sign = to_float((e->g < 0) - (e->g > 0)); /* a true comparison is -1 */
    vec z = e->state[1] + f->start;
    e->state[1] = choose(sign * e->state[2] > 0, at_most(z * f->increase, f->most),
                         at_least(z * f->decrease, f->least));
    e->state[2] = sign;
    e->multiplier = e->state[1] / square_root(smooth_square(f, &e->state[0], e->g) + f->epsilon);
    return f->rate * (e->multiplier * e->g);
}

INLINE vec fsadagrad(const factors *f, elements *e) {
    vec s = smooth_square(f, &e->state[0], e->g);
    vec a = at_most(f->root_scale / square_root(s), splat(TT_FSADAGRAD_LIMIT));
    e->v = multiply_add(f->momentum, e->v, f->gain * choose(s == 0, e->g, a * e->g));
    return f->rate * e->v;
}

INLINE vec adam(const factors *f, elements *e) {
    vec root = square_root(smooth_square(f, &e->state[0], e->g));
    e->v = multiply_add(f->momentum, e->v, f->gain * e->g);
    vec direction = e->v / multiply_add(f->root_scale, root, f->epsilon);
    return multiply_add(f->decay, e->w, f->rate * direction);
}

INLINE vec adadelta(const factors *f, elements *e) {
    vec s = smooth_square(f, &e->state[0], e->g);
    vec x = e->g * square_root((e->state[1] + f->epsilon) / (s + f->epsilon));
    smooth_square(f, &e->state[1], x);
    return f->rate * x;
}

INLINE vec spread(double x) {
    return splat((float)x);
}

INLINE factors factors_of(const tt_update *u) {
    return (factors){.gradient_scale = spread(u->gradient_scale),
                     .clip = spread(u->clip),
                     .l2 = spread(u->l2),
                     .rate = spread(u->rate),
                     .momentum = spread(u->momentum),
                     .gain = spread(u->gain),
                     .variance = spread(u->variance),
                     .news = spread(1 - u->variance),
                     .epsilon = spread(u->epsilon),
                     .root_scale = spread(u->root_scale),
                     .decay = spread(u->decay),
                     .increase = spread(u->factor.increase),
                     .decrease = spread(u->factor.decrease),
                     .least = spread(u->factor.least),
                     .most = spread(u->factor.most),
                     .start = spread(u->factor.start),
                     .shrink = spread(u->shrink),
                     .nesterov = u->nesterov};
}

INLINE vec load_at(const void *array, size_t i, size_t count) {
    return load_some((const float *)array + i, count, splat(0));
}

INLINE elements load_elements(const tt_update *u, const factors *f, size_t n_states, size_t i,
                              size_t count) {
    elements e = {.w = load_at(u->on.values, i, count)};
    vec g = clamp(f->gradient_scale * load_at(u->on.gradient, i, count), f->clip);
    e.g = multiply_add(f->l2, e.w, g);
    if (u->on.velocity) e.v = load_at(u->on.velocity, i, count);
    UNROLL for (size_t k = 0; k < n_states; k++) e.state[k] = load_at(u->on.state[k], i, count);
    return e;
}

static vec noise_at(double deviation, uint64_t key, size_t first) {
    vec noise;
    for (size_t lane = 0; lane < LANES; lane++)
        noise[lane] = (float)(deviation * tt_random_normal(key, first + lane));
    return noise;
}

/* Stores nothing unless all is finite. One test of a sum tells that for values and state. */
INLINE bool update_vector(const tt_update *u, const factors *f, rule_function *rule,
                          size_t n_states, size_t i, size_t count) {
    elements e = load_elements(u, f, n_states, i, count);
    vec step = rule(f, &e), w = e.w - step, all = w + e.v;
    UNROLL for (size_t k = 0; k < n_states; k++) all += e.state[k];
    if (count < LANES) all = choose(count_from(0) < (int32_t)count, all, splat(0));
    if (__builtin_expect(!is_all_finite(all), 0)) return false;
    if (u->on.velocity) store_some((float *)u->on.velocity + i, count, e.v);
    UNROLL for (size_t k = 0; k < n_states; k++)
        store_some((float *)u->on.state[k] + i, count, e.state[k]);
    if (__builtin_expect(u->noise > 0, 0)) w += noise_at(u->noise, u->noise_key, i);
    if (u->shrink > 0) w -= clamp(w, f->shrink);
    store_some((float *)u->on.values + i, count, w);
    return true;
}

INLINE bool update_part(const tt_update *update, tt_range part, rule_function *rule,
                        size_t n_states) {
    const tt_update u = *update; /* a copy, which the stores below cannot alias */
    const factors f = factors_of(&u);
    size_t i = part.begin;
    for (; i + LANES <= part.end; i += LANES)
        if (!update_vector(&u, &f, rule, n_states, i, LANES)) return false;
    return i == part.end || update_vector(&u, &f, rule, n_states, i, part.end - i);
}

INLINE vec multipliers_at(const tt_update *u, const factors *f, rule_function *rule,
                          size_t n_states, size_t i, size_t count) {
    elements e = load_elements(u, f, n_states, i, count);
    rule(f, &e);
    return choose(count_from(0) < (int32_t)count, e.multiplier, splat(0));
}

/* Short runs are added as floats, and the runs as doubles. */
INLINE double measure_part(const tt_update *u, tt_range part, rule_function *rule,
                           size_t n_states) {
    const factors f = factors_of(u);
    double total = 0;
    size_t i = part.begin;
    while (i + LANES <= part.end) {
        vec sums = splat(0);
        for (size_t end = tt_min(i + (size_t)32 * LANES, part.end); i + LANES <= end; i += LANES)
            sums += multipliers_at(u, &f, rule, n_states, i, LANES);
        total += lane_sum(sums);
    }
    if (i < part.end) total += lane_sum(multipliers_at(u, &f, rule, n_states, i, part.end - i));
    return total;
}

#define UPDATE(rule, n_states)                                                                     \
    static bool update_##rule(const tt_update *u, tt_range part) {                                 \
        return update_part(u, part, rule, n_states);                                               \
    }
#define UPDATE_AND_MEASURE(rule, n_states)                                                         \
    UPDATE(rule, n_states)                                                                         \
    static double measure_##rule(const tt_update *u, tt_range part) {                              \
        return measure_part(u, part, rule, n_states);                                              \
    }

UPDATE(momentum, 0)
UPDATE_AND_MEASURE(adagrad, 1)
UPDATE_AND_MEASURE(rmsprop, 3)
UPDATE(fsadagrad, 1)
UPDATE(adam, 1)
UPDATE(adadelta, 2)

static const struct {
    bool (*update)(const tt_update *u, tt_range part);
    double (*measure)(const tt_update *u, tt_range part);
} rules[TT_UPDATE_RULE_COUNT] = {
    [TT_UPDATE_MOMENTUM] = {update_momentum},
    [TT_UPDATE_ADAGRAD] = {update_adagrad, measure_adagrad},
    [TT_UPDATE_RMSPROP] = {update_rmsprop, measure_rmsprop},
    [TT_UPDATE_FSADAGRAD] = {update_fsadagrad},
    [TT_UPDATE_ADAM] = {update_adam},
    [TT_UPDATE_ADADELTA] = {update_adadelta},
};

bool ISA(update)(const tt_update *update, tt_team team) {
    return rules[update->rule].update(
        update, share_in_units(update->on.count, LINE_FLOATS, team.index, team.size));
}

double ISA(sum_of_multipliers)(const tt_update *update, tt_range part) {
    return rules[update->rule].measure(update, part);
}

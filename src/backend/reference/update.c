#include "backend/reference/reference.h"

#include <math.h>

#include "base/random.h"

static double clamp(double x, double limit) {
    if (x > limit) return limit;
    return x < -limit ? -limit : x;
}

/* One place of a tensor, and its multiplier where the rule has one. */
typedef struct element {
    double w, g, v, state[TT_MOST_UPDATE_STATES], multiplier;
} element;

static double smooth(const tt_update *u, double *average, double x) {
    return *average = u->variance * *average + (1 - u->variance) * x;
}

static double momentum(const tt_update *u, element *e) {
    e->v = u->momentum * e->v + u->rate * e->g;
    return u->nesterov ? u->momentum * e->v + u->rate * e->g : e->v;
}

static double adagrad(const tt_update *u, element *e) {
    e->state[0] += e->g * e->g;
    e->multiplier = 1 / sqrt(e->state[0] + u->epsilon);
    return u->rate * e->multiplier * e->g;
}

static double rmsprop(const tt_update *u, element *e) {
    double sign = (e->g > 0) - (e->g < 0), z = e->state[1] + u->factor.start;
    e->state[1] = sign * e->state[2] > 0 ? fmin(z * u->factor.increase, u->factor.most)
                                         : fmax(z * u->factor.decrease, u->factor.least);
    e->state[2] = sign;
    e->multiplier = e->state[1] / sqrt(smooth(u, &e->state[0], e->g * e->g) + u->epsilon);
    return u->rate * e->multiplier * e->g;
}

static double fsadagrad(const tt_update *u, element *e) {
    double s = smooth(u, &e->state[0], e->g * e->g);
    double a = s == 0 ? 1 : fmin(TT_FSADAGRAD_LIMIT, u->root_scale / sqrt(s));
    e->v = u->momentum * e->v + u->gain * a * e->g;
    return u->rate * e->v;
}

static double adam(const tt_update *u, element *e) {
    double s = smooth(u, &e->state[0], e->g * e->g);
    e->v = u->momentum * e->v + u->gain * e->g;
    return u->rate * e->v / (u->root_scale * sqrt(s) + u->epsilon) + u->decay * e->w;
}

static double adadelta(const tt_update *u, element *e) {
    double s = smooth(u, &e->state[0], e->g * e->g);
    double x = e->g * sqrt((e->state[1] + u->epsilon) / (s + u->epsilon));
    smooth(u, &e->state[1], x * x);
    return u->rate * x;
}

/* Each advances the element's state, and returns its step. */
static double (*const rules[TT_UPDATE_RULE_COUNT])(const tt_update *, element *) = {
    [TT_UPDATE_MOMENTUM] = momentum, [TT_UPDATE_ADAGRAD] = adagrad,
    [TT_UPDATE_RMSPROP] = rmsprop,   [TT_UPDATE_FSADAGRAD] = fsadagrad,
    [TT_UPDATE_ADAM] = adam,         [TT_UPDATE_ADADELTA] = adadelta,
};

static double get(const void *array, size_t i) {
    return array ? ((const double *)array)[i] : 0;
}

static void put(void *array, size_t i, double value) {
    if (array) ((double *)array)[i] = value;
}

static element element_at(const tt_update *u, size_t i) {
    element e = {.w = get(u->on.values, i), .v = get(u->on.velocity, i)};
    e.g = clamp(u->gradient_scale * get(u->on.gradient, i), u->clip) + u->l2 * e.w;
    for (size_t k = 0; k < TT_MOST_UPDATE_STATES; k++)
        e.state[k] = get(u->on.state[k], i);
    return e;
}

static double mean_multiplier(const tt_update *u) {
    double sum = 0;
    for (size_t i = 0; i < u->on.count; i++) {
        element e = element_at(u, i);
        rules[u->rule](u, &e);
        sum += e.multiplier;
    }
    return sum / (double)u->on.count;
}

bool tt_reference_update(tt_device *device, const tt_update *update) {
    (void)device;
    tt_update u = tt_update_clipped(update);
    if (u.averages) u.rate /= mean_multiplier(&u);
    for (size_t i = 0; i < u.on.count; i++) {
        element e = element_at(&u, i);
        double step = rules[u.rule](&u, &e), w = e.w - step;
        if (u.noise > 0) w += u.noise * tt_random_normal(u.noise_key, i);
        if (!isfinite(w + e.v + e.state[0] + e.state[1])) return false;
        put(u.on.values, i, w - clamp(w, u.shrink));
        put(u.on.velocity, i, e.v);
        for (size_t k = 0; k < TT_MOST_UPDATE_STATES; k++)
            put(u.on.state[k], i, e.state[k]);
    }
    return true;
}

double tt_reference_sum_of_squares(tt_device *device, const void *values, size_t count) {
    (void)device;
    const double *x = values;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i] * x[i];
    return sum;
}

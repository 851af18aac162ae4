/* The instruction that learners run: one pass over a tensor, its gradient and its state. */
#ifndef TUTTI_BACKEND_UPDATE_H
#define TUTTI_BACKEND_UPDATE_H

#include <math.h>

#include "base/error.h"

/* Each rule gives a step d. v is the velocity, s, z and p the state in that order, and
 * smooth(s, x) = variance s + (1 - variance) x. */
typedef enum tt_update_rule {
    /* v = momentum v + rate g;  d = v, or with `nesterov` momentum v + rate g */
    TT_UPDATE_MOMENTUM,
    /* s += g g;  a = 1 / sqrt(s + epsilon);  d = rate a g */
    TT_UPDATE_ADAGRAD,
    /* s = smooth(s, g g);  z grows if g has the sign p, and else shrinks;  p = sign(g);
     * a = z / sqrt(s + epsilon);  d = rate a g */
    TT_UPDATE_RMSPROP,
    /* s = smooth(s, g g);  a = min(TT_FSADAGRAD_LIMIT, root_scale / sqrt(s)), or 1 if s is 0;
     * v = momentum v + gain a g;  d = rate v */
    TT_UPDATE_FSADAGRAD,
    /* s = smooth(s, g g);  v = momentum v + gain g;
     * d = rate v / (root_scale sqrt(s) + epsilon) + decay w */
    TT_UPDATE_ADAM,
    /* s = smooth(s, g g);  x = g sqrt((z + epsilon) / (s + epsilon));  z = smooth(z, x x);
     * d = rate x */
    TT_UPDATE_ADADELTA,
    TT_UPDATE_RULE_COUNT
} tt_update_rule;

enum { TT_MOST_UPDATE_STATES = 3, TT_FSADAGRAD_LIMIT = 10 };

typedef struct tt_update_arrays {
    size_t count;
    void *values;
    const void *gradient;
    void *velocity;                     /* NULL where there is never any momentum */
    void *state[TT_MOST_UPDATE_STATES]; /* as many as the rule has */
} tt_update_arrays;

/*   g = clamp(gradient_scale n g, clip) + l2 w,  with n = min(1, norm_limit / sqrt(*squares))
 *   w -= d
 *   w += noise N(0, 1);  w moves towards 0 by `shrink` */
typedef struct tt_update {
    tt_update_rule rule;
    tt_update_arrays on;

    double gradient_scale, clip, l2;
    double rate, momentum, gain, variance, epsilon, root_scale, decay;
    bool nesterov;
    bool averages; /* divides the rate by the mean of a, which takes a pass of its own first */
    struct {
        double increase, decrease, least, most;
        double start; /* is added to z beforehand */
    } factor;
    double noise;
    uint64_t noise_key;
    double shrink;
    const double *squares; /* in the device's memory; NULL for n = 1 */
    double norm_limit;
} tt_update;

/* For a back end in the host's memory: the same update, with n taken into its scale. */
static inline tt_update tt_update_clipped(const tt_update *update) {
    tt_update u = *update;
    if (u.squares && sqrt(*u.squares) > u.norm_limit)
        u.gradient_scale *= u.norm_limit / sqrt(*u.squares);
    return u;
}

#endif

/* Elementary functions of a vector, good to a few units in the last place. */
#ifndef TUTTI_BACKEND_CPU_FUNCTIONS_H
#define TUTTI_BACKEND_CPU_FUNCTIONS_H

#include "backend/cpu/kernels/vector.h"

/* ln 2 in two parts; the first has few bits, so that its product with an exponent is exact. */
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)
#define LOG2_E 1.44269504F
#define ROUNDER 0x1.8p23F /* adding it leaves the nearest integer in the low bits */

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))

/* The coefficients start at the highest power. */
INLINE vec polynomial(vec x, const float *coefficients, size_t count) {
    vec sum = splat(coefficients[0]);
    UNROLL for (size_t i = 1; i < count; i++) {
        sum = multiply_add(sum, x, splat(coefficients[i]));
    }
    return sum;
}

/* 2^n from n + ROUNDER. At -127 it becomes 0, and at 128 infinity. */
INLINE vec power_of_two(vec shifted) {
    return (vec)(((uvec)shifted + 127) << 23);
}

/* e^x / 2^n, for the whole n that brings it nearest to 1. */
INLINE vec exp_of_remainder(vec x, vec n) {
    vec r = multiply_add(n, splat(-LN2_LOW), multiply_add(n, splat(-LN2_HIGH), x));
    return POLYNOMIAL(r, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1);
}

INLINE vec vec_exp(vec x) {
    x = at_most(at_least(x, splat(-88.0F)), splat(89.0F));
    vec shifted = multiply_add(x, splat(LOG2_E), splat(ROUNDER));
    return power_of_two(shifted) * exp_of_remainder(x, shifted - ROUNDER);
}

/* 2^x for x <= 0, in fewer operations. The polynomial has the least relative error. */
INLINE vec vec_exp2(vec x) {
    x = at_least(x, splat(-127.0F));
    vec shifted = x + ROUNDER;
    return power_of_two(shifted) * POLYNOMIAL(x - (shifted - ROUNDER), 0.00132647271F,
                                              0.00967151286F, 0.0555073375F, 0.240222421F,
                                              0.693146978F, 1);
}

/* For x > 0. x = 2^n m with m within a factor sqrt(2) of 1, and ln m = 2 artanh((m-1)/(m+1)). */
INLINE vec vec_log(vec x) {
    const uint32_t root_half = 0x3F3504F3;
    ivec n = (ivec)((uvec)x - root_half) >> 23;
    vec m = (vec)((uvec)x - ((uvec)n << 23));
    vec s = (m - 1) / (m + 1);
    vec log_m = s * POLYNOMIAL(s * s, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2);
    vec sum = multiply_add(to_float(n), splat(LN2_LOW), log_m);
    sum = multiply_add(to_float(n), splat(LN2_HIGH), sum);
    return choose(x < __builtin_inff(), sum, x);
}

INLINE vec vec_sigmoid(vec x) {
    return 1 / (1 + vec_exp(-x));
}

/* Near 0 the quotient cancels, and the series takes over. */
INLINE vec vec_tanh(vec x) {
    vec series = x * POLYNOMIAL(x * x, 62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3, 1);
    return choose(magnitude(x) < 0.3F, series, 1 - 2 / (vec_exp(x + x) + 1));
}

/* Of tanh, where its value is y. */
INLINE vec tanh_slope(vec y) {
    return multiply_add(-y, y, splat(1));
}

INLINE vec vec_softplus(vec x) {
    return at_least(x, splat(0)) + vec_log(1 + vec_exp(-magnitude(x)));
}

/* P(N(0, 1) < x), to 1e-7, by formula 7.1.26 of Abramowitz and Stegun. */
INLINE vec vec_normal_below(vec x) {
    vec t = 1 / multiply_add(magnitude(x), splat(0.231641888F), splat(1));
    vec tail = POLYNOMIAL(t, 0.5307027145F, -0.7265760135F, 0.7107068705F, -0.142248368F,
                          0.127414796F, 0) *
               vec_exp(x * x * -0.5F);
    return choose(x > 0, 1 - tail, tail);
}

/* For |x| <= pi / 2. */
INLINE vec vec_sin(vec x) {
    return x * POLYNOMIAL(x * x, -1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120,
                          -1.0F / 6, 1);
}

#endif

/* Positive numbers with a float's precision and next to no limit on their range: mantissa
 * 2^exponent.
 *
 * The probability of a long alignment underflows even a double, and its logarithm in a float keeps
 * too few digits. Scaling each frame is no cure, since the states that matter in the end may be far
 * below that frame's largest. These numbers need neither exp nor log to be added. */
#ifndef TUTTI_BACKEND_CPU_RANGED_H
#define TUTTI_BACKEND_CPU_RANGED_H

#include "backend/cpu/kernels/functions.h"

/* An exponent is a whole number held as a float, so that it cannot overflow. */
typedef struct ranged {
    vec mantissa, exponent;
} ranged;

#define ZERO_EXPONENT (-1e20F) /* what stands for 0 */

/* An array of them, as two arrays of floats. */
typedef struct ranged_array {
    float *mantissas, *exponents;
} ranged_array;

INLINE ranged ranged_load(ranged_array from, size_t i) {
    return (ranged){load(from.mantissas + i), load(from.exponents + i)};
}

INLINE void ranged_store(ranged_array to, size_t i, ranged x) {
    store(to.mantissas + i, x.mantissa);
    store(to.exponents + i, x.exponent);
}

INLINE ranged ranged_choose(ivec condition, ranged if_true, ranged if_false) {
    return (ranged){choose(condition, if_true.mantissa, if_false.mantissa),
                    choose(condition, if_true.exponent, if_false.exponent)};
}

/* x / 2^exponent as a float. Below 2^-100 nothing matters beside 1, so it stays there. */
INLINE vec ranged_over(ranged x, vec exponent) {
    return x.mantissa * power_of_two(at_least(x.exponent - exponent, splat(-100)) + ROUNDER);
}

INLINE ranged ranged_add(ranged a, ranged b) {
    vec exponent = at_least(a.exponent, b.exponent);
    return (ranged){ranged_over(a, exponent) + ranged_over(b, exponent), exponent};
}

INLINE ranged ranged_multiply(ranged a, ranged b) {
    return (ranged){a.mantissa * b.mantissa, a.exponent + b.exponent};
}

/* The same number with a mantissa from 1 up to 2, which the other operations let drift. */
INLINE ranged ranged_normalize(ranged x) {
    ivec bits = (ivec)x.mantissa;
    return (ranged){(vec)((bits & 0x7FFFFF) | 0x3F800000),
                    x.exponent + to_float((bits >> 23) - 127)};
}

/* e^x for x <= 0. What lies below -10^6 counts as that. */
INLINE ranged ranged_exp(vec x) {
    x = at_least(x, splat(-1e6F));
    vec n = multiply_add(x, splat(LOG2_E), splat(ROUNDER)) - ROUNDER;
    return (ranged){exp_of_remainder(x, n), n};
}

#endif

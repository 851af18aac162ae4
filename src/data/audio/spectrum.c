/* A band 100 dB below its frame's peak is partly the FFT's rounding: the exact logarithm is over
 * 0.001 away from Kaldi's. So powers of two take Kaldi's course, and round as it does: a
 * split-radix transform with three products to a turn, and roots that are found by repeated
 * multiplication. */
#include "data/audio/spectrum.h"

#include <math.h>

typedef struct tt_root {
    float re, im;
} root;

typedef struct tt_turn {
    float cosine, minus_sum, difference; /* of sine and cosine */
} turn;

/* Laid over pairs of samples. */
typedef struct __attribute__((may_alias)) pair {
    tt_quad re, im;
} pair;

static inline pair add(pair a, pair b) {
    return (pair){a.re + b.re, a.im + b.im};
}

static inline pair subtract(pair a, pair b) {
    return (pair){a.re - b.re, a.im - b.im};
}

static inline pair multiply(pair a, root w) {
    return (pair){a.re * w.re - a.im * w.im, a.re * w.im + a.im * w.re};
}

static inline pair times_minus_i(pair a) {
    return (pair){a.im, -a.re};
}

static inline pair rotate(pair a, turn t) {
    tt_quad both = t.cosine * (a.re + a.im);
    return (pair){t.difference * a.im + both, t.minus_sum * a.re + both};
}

static inline pair rotate_an_eighth(pair a) {
    return (pair){(float)M_SQRT1_2 * (a.re + a.im), (float)M_SQRT1_2 * (a.im - a.re)};
}

static root root_of(double angle) {
    return (root){(float)cos(angle), (float)sin(angle)};
}

static void plan_power_of_two(size_t size, root *roots, turn *turns, uint32_t *places) {
    size_t n = size / 2;
    root step = root_of((float)(-2 * M_PI / (double)size));
    for (size_t k = 1; k < n; k++) {
        root last = roots[k - 1], w = root_of((float)(2 * M_PI * (double)k / (double)n));
        roots[k] =
            (root){last.re * step.re - last.im * step.im, last.re * step.im + last.im * step.re};
        turns[k] = (turn){w.re, -(w.im + w.re), w.im - w.re};
        places[k] = (uint32_t)(places[k / 2] / 2 + k % 2 * n / 2); /* its bits, reversed */
    }
}

tutti_status tt_fft_plan(tt_fft *fft, size_t size, tt_arena *arena) {
    root *roots = TT_ARENA_NEW(arena, root, size);
    turn *turns = TT_ARENA_NEW(arena, turn, size / 2);
    uint32_t *places = TT_ARENA_NEW(arena, uint32_t, size);
    if (!roots || !turns || !places) return TT_NO_MEMORY();
    for (size_t k = 0; k < size; k++) {
        roots[k] = root_of(-2 * M_PI * (double)k / (double)size);
        places[k] = (uint32_t)k;
    }
    bool splits = size >= 16 && (size & (size - 1)) == 0;
    if (splits) plan_power_of_two(size, roots, turns, places);
    *fft = (tt_fft){size, roots, splits ? turns : NULL, places};
    return TUTTI_OK;
}

static inline void transform_two(pair *x) {
    pair sum = add(x[0], x[1]);
    x[1] = subtract(x[0], x[1]);
    x[0] = sum;
}

/* Of one value from each quarter, before the last two are turned. */
static inline void split(pair *x, size_t quarter) {
    pair a = x[0], b = x[quarter], c = x[2 * quarter], d = x[3 * quarter];
    pair even = subtract(a, c), odd = times_minus_i(subtract(b, d));
    x[0] = add(a, c);
    x[quarter] = add(b, d);
    x[2 * quarter] = add(even, odd);
    x[3 * quarter] = subtract(even, odd);
}

static inline void transform_four(pair *x) {
    split(x, 1);
    transform_two(x);
}

/* In place, for 8 or more. `stride` is the whole length over `n`. */
static void split_radix(pair *x, size_t n, const turn *turns, size_t stride) {
    size_t quarter = n / 4;
    pair *third = x + 2 * quarter, *fourth = x + 3 * quarter;
    split(x, quarter);
    for (size_t k = 1; k < quarter; k++) {
        split(x + k, quarter);
        bool is_eighth = 2 * k == quarter;
        third[k] = is_eighth ? rotate_an_eighth(third[k]) : rotate(third[k], turns[k * stride]);
        fourth[k] = is_eighth ? times_minus_i(rotate_an_eighth(fourth[k]))
                              : rotate(fourth[k], turns[3 * k * stride]);
    }
    if (n == 8)
        transform_four(x);
    else
        split_radix(x, n / 2, turns, 2 * stride);
    for (pair *part = third; part <= fourth; part += quarter) {
        if (quarter == 2) transform_two(part);
        if (quarter == 4) transform_four(part);
        if (quarter > 4) split_radix(part, quarter, turns, 4 * stride);
    }
}

/* A pass of Stockham's algorithm cuts each of `stride` interleaved transforms into `radix` shorter
 * ones. */
static void pass(const tt_fft *fft, size_t radix, size_t stride, const pair *restrict in,
                 pair *restrict out) {
    size_t part = fft->size / 2 / radix;
    for (size_t first = 0; first < part; first += stride)
        for (size_t j = 0; j < radix; j++)
            for (size_t i = first; i < first + stride; i++) {
                pair sum = in[i];
                for (size_t k = 1; k < radix; k++)
                    sum =
                        add(sum, multiply(in[i + k * part], fft->roots[j * k % radix * 2 * part]));
                *out++ = multiply(sum, fft->roots[2 * j * first]);
            }
}

/* For any length. Returns the buffer that holds the result. */
static pair *mixed_radix(const tt_fft *fft, pair *in, pair *out) {
    for (size_t n = fft->size / 2, stride = 1, radix = 2; stride < n; stride *= radix) {
        while (n / stride % radix)
            radix++;
        pass(fft, radix, stride, in, out);
        pair *done = out;
        out = in;
        in = done;
    }
    return in;
}

/* The even and the odd samples were transformed together, as real and imaginary parts. */
static void untangle(const tt_fft *fft, const pair *restrict both, tt_quad *restrict powers) {
    size_t n = fft->size / 2;
    powers[0] = (both[0].re + both[0].im) * (both[0].re + both[0].im);
    for (size_t k = 1; 2 * k <= n; k++) {
        pair own = both[fft->places[k]], mirror = both[fft->places[n - k]];
        mirror.im = -mirror.im;
        pair even = add(own, mirror),
             odd = multiply(times_minus_i(subtract(own, mirror)), fft->roots[k]);
        pair low = add(even, odd), high = subtract(even, odd);
        powers[k] = 0.25F * (low.re * low.re + low.im * low.im);
        powers[n - k] = 0.25F * (high.re * high.re + high.im * high.im);
    }
}

tt_quad *tt_power_spectrum(const tt_fft *fft, tt_quad *samples, tt_quad *spare) {
    pair *both = (pair *)samples;
    if (fft->turns)
        split_radix(both, fft->size / 2, fft->turns, 1);
    else
        both = mixed_radix(fft, both, (pair *)spare);
    tt_quad *powers = both == (pair *)spare ? samples : spare;
    untangle(fft, both, powers);
    return powers;
}

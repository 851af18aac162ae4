/* A vector of floats, as wide as the instruction set that this file is compiled for. */
#ifndef TUTTI_BACKEND_CPU_VECTOR_H
#define TUTTI_BACKEND_CPU_VECTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__SSE__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__) && TT_LANES == 16
#define IS_AVX512 1
#else
#define IS_AVX512 0
#endif
#if defined(__AVX2__) && defined(__FMA__) && TT_LANES == 8
#define IS_AVX2 1
#else
#define IS_AVX2 0
#endif

enum { LANES = TT_LANES };

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES))); /* also what comparisons give */
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))

/* Builds for tests keep one loop for all sizes of a tile. Unrolled, they compile for minutes. */
#if defined(TT_KEEP_LOOPS) || defined(__SANITIZE_ADDRESS__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

INLINE vec splat(float x) {
    return x - (vec){0};
}

INLINE vec load(const float *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(float *to, vec v) {
    memcpy(to, &v, sizeof v);
}

/* first, first + 1, ... */
INLINE ivec count_from(size_t first) {
    static const int32_t steps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    ivec v;
    memcpy(&v, steps, sizeof v);
    return v + (int32_t)first;
}

INLINE vec choose(ivec condition, vec if_true, vec if_false) {
    return (vec)((condition & (ivec)if_true) | (~condition & (ivec)if_false));
}

/* The first `count` lanes come from memory, and the others from `rest`. */
INLINE vec load_some(const float *from, size_t count, vec rest) {
    if (count >= LANES) return load(from);
#if IS_AVX512
    return _mm512_mask_loadu_ps(rest, (__mmask16)((1U << count) - 1), from);
#elif IS_AVX2
    ivec wanted = count_from(0) < (int32_t)count;
    return choose(wanted, _mm256_maskload_ps(from, (__m256i)wanted), rest);
#else
    memcpy(&rest, from, count * sizeof(float));
    return rest;
#endif
}

INLINE void store_some(float *to, size_t count, vec v) {
    if (count >= LANES) {
        store(to, v);
        return;
    }
#if IS_AVX512
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
#elif IS_AVX2
    _mm256_maskstore_ps(to, (__m256i)(count_from(0) < (int32_t)count), v);
#else
    memcpy(to, &v, count * sizeof(float));
#endif
}

/* a b + c, rounded once where the CPU can. Nothing else is fused, so results do not depend on the
 * compiler's choices. */
INLINE vec multiply_add(vec a, vec b, vec c) {
#if IS_AVX512
    return _mm512_fmadd_ps(a, b, c);
#elif IS_AVX2
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__) && TT_LANES == 4
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE vec square_root(vec v) {
#if IS_AVX512
    return _mm512_sqrt_ps(v);
#elif IS_AVX2
    return _mm256_sqrt_ps(v);
#elif defined(__SSE__) && TT_LANES == 4
    return _mm_sqrt_ps(v);
#elif defined(__aarch64__) && TT_LANES == 4
    return vsqrtq_f32(v);
#else
    for (int i = 0; i < LANES; i++)
        v[i] = __builtin_sqrtf(v[i]);
    return v;
#endif
}

/* These two keep a NaN in `v`, so that divergence stays visible. */
INLINE vec at_least(vec v, vec bound) {
#if IS_AVX512
    return _mm512_max_ps(bound, v);
#elif IS_AVX2
    return _mm256_max_ps(bound, v);
#else
    return choose(v < bound, bound, v);
#endif
}

INLINE vec at_most(vec v, vec bound) {
#if IS_AVX512
    return _mm512_min_ps(bound, v);
#elif IS_AVX2
    return _mm256_min_ps(bound, v);
#else
    return choose(v > bound, bound, v);
#endif
}

INLINE vec magnitude(vec v) {
    return (vec)((ivec)v & INT32_MAX);
}

INLINE bool is_all_finite(vec v) {
#if IS_AVX512
    return _mm512_cmp_ps_mask(magnitude(v), splat(__builtin_inff()), _CMP_NLT_UQ) == 0;
#elif IS_AVX2
    return !_mm256_movemask_ps(_mm256_cmp_ps(magnitude(v), splat(__builtin_inff()), _CMP_NLT_UQ));
#else
    ivec is_beyond = (ivec)magnitude(v) >= 0x7F800000;
    uint64_t pairs[LANES / 2], any = 0;
    memcpy(pairs, &is_beyond, sizeof pairs);
    UNROLL for (int i = 0; i < LANES / 2; i++) any |= pairs[i];
    return !any;
#endif
}

/* Ties go to even. */
INLINE vec nearest_bf16(vec v) {
    uvec word = (uvec)v, rounded = (word + 0x7FFF + (word >> 16 & 1)) & 0xFFFF0000;
    return choose((ivec)magnitude(v) > 0x7F800000, splat(__builtin_nanf("")), (vec)rounded);
}

INLINE vec to_float(ivec v) {
    return __builtin_convertvector(v, vec);
}

/* Each lane gets the one whose number differs from its own in that bit. */
INLINE vec swap_lanes(vec v, int bit) {
#if defined(__clang__)
    vec swapped = v;
    UNROLL for (int i = 0; i < LANES; i++) {
        swapped[i] = v[i ^ bit];
    }
    return swapped;
#else
    return __builtin_shuffle(v, count_from(0) ^ bit);
#endif
}

INLINE float lane_sum(vec v) {
    UNROLL for (int bit = LANES / 2; bit > 0; bit /= 2) {
        v += swap_lanes(v, bit);
    }
    return v[0];
}

INLINE float lane_max(vec v) {
    UNROLL for (int bit = LANES / 2; bit > 0; bit /= 2) {
        v = at_least(v, swap_lanes(v, bit));
    }
    return v[0];
}

#endif

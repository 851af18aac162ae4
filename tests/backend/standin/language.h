/* What kernels use of CUDA C++. */
#ifndef TUTTI_TESTS_STANDIN_LANGUAGE_H
#define TUTTI_TESTS_STANDIN_LANGUAGE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__
/* One block runs at a time. The section is poisoned before each launch; GCC leaves the variables of
 * templates out of it. */
#define __shared__ static __attribute__((section("standin_shared")))

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned first = 1, unsigned second = 1, unsigned third = 1)
        : x(first), y(second), z(third) {
    }
};

#pragma GCC visibility push(hidden)
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace standin {

/* Prints what the module did wrong, and aborts. */
[[noreturn]] void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

void meet_block(int line);
/* Every lane gives a value, and gets all 32. */
const uint64_t *meet_warp(unsigned mask, uint64_t value);

template <class To, class From> To same_bits(From from) {
    To to = {};
    memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
    return to;
}

/* A GPU faults on a vector that is not aligned to its size. */
template <class Vector> void copy_vector(Vector *to, const Vector *from) {
    uintptr_t bits = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
    asm("" : "+r"(bits)); /* or the compiler takes the alignment for granted */
    if (bits % sizeof *to) refuse("a vector of %zu bytes is misaligned", sizeof *to);
    memcpy(static_cast<void *>(to), static_cast<const void *>(from), sizeof *to);
}

} // namespace standin
#pragma GCC visibility pop

#define STANDIN_VECTOR(name, type, count, ...)                                                     \
    struct alignas((count) * sizeof(type)) name {                                                  \
        type __VA_ARGS__;                                                                          \
        name() = default;                                                                          \
        name(const name &other) {                                                                  \
            standin::copy_vector(this, &other);                                                    \
        }                                                                                          \
        void operator=(const name &other) {                                                        \
            standin::copy_vector(this, &other);                                                    \
        }                                                                                          \
    }

STANDIN_VECTOR(float4, float, 4, x, y, z, w);
STANDIN_VECTOR(uint2, unsigned, 2, x, y);

inline float4 make_float4(float x, float y, float z, float w) {
    float4 v;
    v.x = x, v.y = y, v.z = z, v.w = w;
    return v;
}

inline uint2 make_uint2(unsigned x, unsigned y) {
    uint2 v;
    v.x = x, v.y = y;
    return v;
}

inline void __syncthreads(int line = __builtin_LINE()) {
    standin::meet_block(line);
}

inline void __syncwarp(unsigned mask = 0xFFFFFFFF) {
    standin::meet_warp(mask, 0);
}

template <class T> T __shfl_sync(unsigned mask, T value, unsigned lane) {
    return standin::same_bits<T>(
        standin::meet_warp(mask, standin::same_bits<uint64_t>(value))[lane % 32]);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, threadIdx.x ^ distance);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const uint64_t *votes = standin::meet_warp(mask, vote);
    unsigned bits = 0;
    for (unsigned lane = 0; lane < 32; lane++)
        bits |= static_cast<unsigned>(votes[lane]) << lane;
    return bits;
}

inline int __ffs(unsigned bits) {
    return __builtin_ffs(static_cast<int>(bits));
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline unsigned __float_as_uint(float value) {
    return standin::same_bits<unsigned>(value);
}

inline float __uint_as_float(unsigned bits) {
    return standin::same_bits<float>(bits);
}

#endif

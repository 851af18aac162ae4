/* Gradients fade into denormal numbers, on which some CPUs are a hundred times slower. Kernels run
 * with them flushed to zero, and the caller's mode is put back afterwards. */
#ifndef TUTTI_BASE_DENORMALS_H
#define TUTTI_BASE_DENORMALS_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#define TT_FLUSH_DENORMALS 0x8040U /* MXCSR's FTZ and DAZ */
static inline uint64_t tt_float_mode(void) {
    return _mm_getcsr();
}
static inline void tt_set_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
#define TT_FLUSH_DENORMALS 0x1000000U /* FPCR's FZ */
static inline uint64_t tt_float_mode(void) {
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void tt_set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#define TT_FLUSH_DENORMALS 0U
static inline uint64_t tt_float_mode(void) {
    return 0;
}
static inline void tt_set_float_mode(uint64_t mode) {
    (void)mode;
}
#endif

#endif

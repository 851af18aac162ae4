#include "backend/cpu/barrier.h"

#include <sched.h>

/* A few microseconds. A thread that is later than that may be waiting for this very core. */
enum { MOST_SPINS = 200 };

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

void tt_barrier_wait(tt_barrier *barrier, size_t size) {
    if (size == 1) return;
    size_t before = atomic_fetch_add_explicit(&barrier->arrivals, 1, memory_order_acq_rel);
    size_t all = (before / size + 1) * size;
    for (size_t spins = 0; atomic_load_explicit(&barrier->arrivals, memory_order_acquire) < all;
         spins++) {
        if (spins < MOST_SPINS)
            relax();
        else
            sched_yield();
    }
}

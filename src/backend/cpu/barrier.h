/* Where the threads of a team wait for each other. It is light enough for every step in time. */
#ifndef TUTTI_BACKEND_CPU_BARRIER_H
#define TUTTI_BACKEND_CPU_BARRIER_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

/* A zeroed one is ready. It fills a cache line. */
typedef struct tt_barrier {
    alignas(64) atomic_size_t arrivals; /* over all rounds */
} tt_barrier;

/* Returns when `size` threads have called it. Each then sees what the others wrote before. */
void tt_barrier_wait(tt_barrier *barrier, size_t size);

#endif

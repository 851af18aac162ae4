/* A background thread, or several alike, with the lock and the condition that steer them. */
#ifndef TUTTI_DATA_LOADING_THREAD_H
#define TUTTI_DATA_LOADING_THREAD_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

enum { TT_MOST_THREADS = 32 };

typedef struct tt_thread {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t handles[TT_MOST_THREADS];
    size_t n_running;
    atomic_bool must_stop;
} tt_thread;

#define TT_THREAD_INIT                                                                             \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* Starts one more. It takes no signals, so that they reach the program's own threads. */
TT_MUST_USE tutti_status tt_thread_start(tt_thread *thread, void *(*run)(void *), void *argument);
/* Sets `must_stop` and waits for all that run. They can then be started again. */
void tt_thread_stop(tt_thread *thread);

static inline void tt_thread_lock(tt_thread *thread) {
    pthread_mutex_lock(&thread->lock);
}

static inline void tt_thread_unlock(tt_thread *thread) {
    pthread_mutex_unlock(&thread->lock);
}

/* Both need the lock. */
static inline void tt_thread_wait(tt_thread *thread) {
    pthread_cond_wait(&thread->changed, &thread->lock);
}

static inline void tt_thread_notify(tt_thread *thread) {
    pthread_cond_broadcast(&thread->changed);
}

#endif

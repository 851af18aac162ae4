/* Threads that run beside a worker, and waits by the clock of tt_now. */
#ifndef TUTTI_BASE_BACKGROUND_H
#define TUTTI_BASE_BACKGROUND_H

#include <pthread.h>

#include "base/error.h"

/* Signals are for the worker, so the thread blocks them. */
TT_MUST_USE tutti_status tt_background_start(pthread_t *thread, void *(*run)(void *),
                                             void *argument);

void tt_condition_init(pthread_cond_t *condition);
/* Under the lock. */
void tt_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time);

#endif

#include "base/background.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <time.h>

tutti_status tt_background_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
}

void tt_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void tt_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time) {
    struct timespec deadline = {(time_t)time, (long)(1e9 * (time - floor(time)))};
    pthread_cond_timedwait(condition, lock, &deadline);
}

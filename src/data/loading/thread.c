#include "data/loading/thread.h"

#include <signal.h>
#include <string.h>

tutti_status tt_thread_start(tt_thread *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (thread->n_running == 0) thread->must_stop = false;
    int error = pthread_create(&thread->handles[thread->n_running], NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->n_running += error == 0;
    if (error != 0)
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot start a thread to read data: %s", strerror(error));
    /* It works ahead of need, so on waking it should not push the trainer off its core. */
    pthread_setschedparam(thread->handles[thread->n_running - 1], SCHED_BATCH,
                          &(struct sched_param){0});
    return TUTTI_OK;
}

void tt_thread_stop(tt_thread *thread) {
    tt_thread_lock(thread);
    thread->must_stop = true;
    tt_thread_notify(thread);
    tt_thread_unlock(thread);
    while (thread->n_running > 0)
        pthread_join(thread->handles[--thread->n_running], NULL);
}

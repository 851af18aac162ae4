#include "data/thread.h"

#include <signal.h>
#include <string.h>

tutti_status tt_thread_start(tt_thread *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread->must_stop = false;
    int error = pthread_create(&thread->handle, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->is_running = error == 0;
    if (thread->is_running) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot start a thread to read data: %s", strerror(error));
}

void tt_thread_stop(tt_thread *thread) {
    if (!thread->is_running) return;
    tt_thread_lock(thread);
    thread->must_stop = true;
    tt_thread_notify(thread);
    tt_thread_unlock(thread);
    pthread_join(thread->handle, NULL);
    thread->is_running = false;
}

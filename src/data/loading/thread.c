#include "data/loading/thread.h"

#include "base/background.h"

tutti_status tt_thread_start(tt_thread *thread, void *(*run)(void *), void *argument) {
    if (thread->n_running == 0) thread->must_stop = false;
    TT_TRY(tt_background_start(&thread->handles[thread->n_running], run, argument));
    thread->n_running++;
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

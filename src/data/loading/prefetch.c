#include "data/loading/prefetch.h"

void tt_prefetcher_init(tt_prefetcher *p, tt_orders *orders, tt_window *window) {
    *p = (tt_prefetcher){.assembler = {orders, window}, .thread = TT_THREAD_INIT};
}

void tt_prefetcher_free(tt_prefetcher *p) {
    tt_thread_stop(&p->thread);
    for (size_t i = 0; i < TT_RING_SIZE; i++)
        tt_batch_buffer_free(&p->ring[i], p->assembler.orders->corpus);
    tt_assembler_free(&p->assembler);
}

static void *run(void *argument) {
    tt_prefetcher *p = argument;
    tt_thread_lock(&p->thread);
    while (!p->thread.must_stop && !p->has_ended) {
        if (p->n_made - p->n_taken == TT_RING_SIZE - 1) {
            tt_thread_wait(&p->thread);
            continue;
        }
        tt_batch_buffer *buffer = &p->ring[p->n_made % TT_RING_SIZE];
        tt_thread_unlock(&p->thread);
        tutti_status status = tt_assemble(&p->assembler, buffer, &p->thread.must_stop);
        tt_thread_lock(&p->thread);
        tt_failure_capture(&p->failure, status);
        p->has_ended = status != TUTTI_OK || buffer->batch.n_global_rows == 0;
        p->n_made += status == TUTTI_OK;
        tt_thread_notify(&p->thread);
    }
    tt_thread_unlock(&p->thread);
    return NULL;
}

tutti_status tt_prefetcher_start(tt_prefetcher *p, const tt_chooser *chooser,
                                 const tt_read_plan *plan, uint64_t *n_samples) {
    tt_thread_stop(&p->thread);
    p->n_made = p->n_taken = 0;
    p->has_ended = false;
    p->failure.status = TUTTI_OK;
    TT_TRY(tt_assembler_start(&p->assembler, chooser, plan, n_samples));
    return tt_thread_start(&p->thread, run, p);
}

tutti_status tt_prefetcher_next(tt_prefetcher *p, const tt_batch **batch) {
    if (p->thread.n_running == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "the reader has not been started");
    tt_thread_lock(&p->thread);
    while (p->n_taken == p->n_made && !p->has_ended)
        tt_thread_wait(&p->thread);
    tutti_status status = TUTTI_OK;
    if (p->n_taken < p->n_made)
        p->n_taken++;
    else
        status = tt_failure_raise(&p->failure);
    *batch = status == TUTTI_OK ? &p->ring[(p->n_taken - 1) % TT_RING_SIZE].batch : NULL;
    tt_thread_notify(&p->thread);
    tt_thread_unlock(&p->thread);
    return status;
}

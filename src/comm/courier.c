#include "comm/courier.h"

#include <stdlib.h>
#include <time.h>

#include "base/background.h"
#include "base/clock.h"
#include "comm/thread.h"

/* Under the lock. */
static void alert(tt_courier *courier) {
    courier->has_news = true;
    pthread_cond_signal(&courier->to_thread);
}

/* Under the lock. */
static void await_thread(tt_courier *courier) {
    const char *activity = tt_pulse_enter(courier->pulse, tt_waiting_for_others);
    pthread_cond_wait(&courier->to_worker, &courier->lock);
    tt_pulse_enter(courier->pulse, activity);
}

/* Under the lock. */
static void ask_for(tt_courier *courier, tt_stage wanted) {
    courier->wanted = wanted;
    alert(courier);
    while (wanted < TT_CLOSED && courier->reached < wanted)
        await_thread(courier);
}

static tutti_status start_thread(tt_courier *courier) {
    tt_condition_init(&courier->to_thread);
    tt_condition_init(&courier->to_worker);
    pthread_mutex_init(&courier->lock, NULL);
    return tt_background_start(&courier->thread, tt_courier_thread, courier);
}

static void destroy(tt_courier *courier) {
    tt_watch_free(&courier->watch);
    tt_desk_free(&courier->desk);
    tt_lanes_free(&courier->lanes);
    pthread_cond_destroy(&courier->to_thread);
    pthread_cond_destroy(&courier->to_worker);
    pthread_mutex_destroy(&courier->lock);
    free(courier);
}

static tutti_status await_opening(tt_courier *courier) {
    double timeout = courier->pulse->timeout, deadline = tt_now() + timeout;
    pthread_mutex_lock(&courier->lock);
    while (courier->reached < TT_SERVING && tt_now() < deadline)
        tt_wait_until(&courier->to_worker, &courier->lock, fmin(deadline, tt_now() + 60));
    courier->is_abandoned = courier->reached < TT_SERVING;
    pthread_mutex_unlock(&courier->lock);
    if (courier->is_abandoned) return tt_cannot_connect("MPI did not start", timeout);
    if (courier->is_open) return TUTTI_OK;
    pthread_join(courier->thread, NULL);
    return tt_failure_raise(&courier->outcome);
}

tutti_status tt_courier_open(const tt_transport *transport, const int64_t *communicator,
                             tt_pulse *pulse, tt_courier **courier, int *rank, int *workers) {
    tt_courier *made = calloc(1, sizeof *made);
    if (!made) return TT_NO_MEMORY();
    made->link.transport = transport;
    made->link.communicator = communicator;
    made->pulse = pulse;
    made->wanted = TT_SERVING;
    tutti_status status = start_thread(made);
    if (status == TUTTI_OK) status = await_opening(made);
    if (status != TUTTI_OK) {
        if (!made->is_abandoned) destroy(made); /* else its thread is still inside MPI */
        return status;
    }
    *courier = made;
    *rank = made->link.rank;
    *workers = made->link.workers;
    return TUTTI_OK;
}

tutti_status tt_courier_place(tt_courier *courier, const tt_placement *placement) {
    return tt_lanes_place(&courier->lanes, placement);
}

/* Under the lock. */
static tutti_status await(tt_courier *courier, tt_ticket ticket) {
    if (courier->done >= ticket) return TUTTI_OK;
    courier->awaited = ticket;
    alert(courier);
    while (courier->done < ticket && courier->reached == TT_SERVING)
        await_thread(courier);
    courier->awaited = 0;
    return courier->done >= ticket ? TUTTI_OK : tt_failure_raise(&courier->outcome);
}

tutti_status tt_courier_start(tt_courier *courier, const tt_collective *collective,
                              tt_ticket *ticket) {
    pthread_mutex_lock(&courier->lock);
    tt_ticket next = courier->started + 1;
    tutti_status status = tt_failure_raise(&courier->outcome);
    if (status == TUTTI_OK && next > TT_QUEUE_SIZE) status = await(courier, next - TT_QUEUE_SIZE);
    if (status == TUTTI_OK) {
        courier->queue[next % TT_QUEUE_SIZE] = *collective;
        *ticket = courier->started = next;
        alert(courier);
    }
    pthread_mutex_unlock(&courier->lock);
    return status;
}

tutti_status tt_courier_wait(tt_courier *courier, tt_ticket ticket) {
    pthread_mutex_lock(&courier->lock);
    tutti_status status = await(courier, ticket < courier->started ? ticket : courier->started);
    pthread_mutex_unlock(&courier->lock);
    return status;
}

bool tt_courier_is_done(tt_courier *courier, tt_ticket ticket) {
    pthread_mutex_lock(&courier->lock);
    bool is_done = courier->done >= ticket;
    pthread_mutex_unlock(&courier->lock);
    return is_done;
}

tutti_status tt_courier_check(tt_courier *courier) {
    pthread_mutex_lock(&courier->lock);
    tutti_status status = tt_failure_raise(&courier->outcome);
    pthread_mutex_unlock(&courier->lock);
    return status;
}

tt_desk *tt_courier_desk(tt_courier *courier) {
    return &courier->desk;
}

tutti_status tt_courier_start_trade(tt_courier *courier, tt_centre *centre, tt_trade trade) {
    tt_desk_post(&courier->desk, centre, trade);
    pthread_mutex_lock(&courier->lock);
    tutti_status status = tt_failure_raise(&courier->outcome);
    alert(courier);
    pthread_mutex_unlock(&courier->lock);
    if (status == TUTTI_OK) tt_desk_serve_self(&courier->desk, centre);
    return status;
}

tutti_status tt_courier_await_trade(tt_courier *courier, const tt_centre *centre) {
    if (centre->due == 0) return TUTTI_OK;
    pthread_mutex_lock(&courier->lock);
    courier->awaited_trade = centre;
    alert(courier);
    while (centre->due > 0 && courier->reached == TT_SERVING)
        await_thread(courier);
    courier->awaited_trade = NULL;
    tutti_status status = centre->due > 0 ? tt_failure_raise(&courier->outcome) : TUTTI_OK;
    pthread_mutex_unlock(&courier->lock);
    return status;
}

void tt_courier_fail(tt_courier *courier, const tt_failure *failure) {
    pthread_mutex_lock(&courier->lock);
    courier->own = *failure;
    ask_for(courier, TT_HALTED);
    pthread_mutex_unlock(&courier->lock);
}

void tt_courier_settle(tt_courier *courier, tt_failure *failure, int *speaker) {
    pthread_mutex_lock(&courier->lock);
    ask_for(courier, TT_HALTED);
    courier->own = *failure;
    ask_for(courier, TT_SETTLED);
    *failure = courier->outcome;
    *speaker = courier->speaker;
    pthread_mutex_unlock(&courier->lock);
}

void tt_courier_close(tt_courier *courier) {
    pthread_mutex_lock(&courier->lock);
    ask_for(courier, TT_CLOSED);
    pthread_mutex_unlock(&courier->lock);
    /* MPI's end waits for all workers, and nothing watches them any more. */
    struct timespec deadline = {time(NULL) + (time_t)fmin(courier->pulse->timeout + 60, 1e6)};
    if (pthread_timedjoin_np(courier->thread, NULL, &deadline) != 0) return;
    /* With a worker lost MPI cannot be ended, and may yet write to the lanes: they must stay. */
    if (courier->can_close) destroy(courier);
}

uint64_t tt_courier_bytes_sent(const tt_courier *courier, tt_purpose purpose) {
    return courier->lanes.bytes_sent[purpose];
}

uint64_t tt_courier_bytes_to(const tt_courier *courier, size_t worker) {
    return courier->lanes.bytes_to[worker];
}

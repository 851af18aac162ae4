#include "comm/thread.h"

#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/background.h"
#include "base/clock.h"

static const double SPIN_S = 300e-6, SHORTEST_NAP_S = 50e-6, LONGEST_NAP_S = 20e-3;
static const double LONGEST_BUSY_NAP_S = 1e-3;
enum { SLICE_NS = 100000 }; /* the shortest that Linux grants */

/* Under the lock. News from the worker cuts it short. */
static void nap(tt_courier *courier, double seconds) {
    tt_wait_until(&courier->to_thread, &courier->lock, tt_now() + seconds);
}

/* Each look takes the core from the worker. A round needs about four, so on a slow link twice as
 * many keep it full; and where the looks are what takes the time, this shortens them. */
static double busy_nap(const tt_courier *courier) {
    return fmin(tt_lanes_age(&courier->lanes) / 8, LONGEST_BUSY_NAP_S);
}

/* Under the lock. While its worker computes, the thread only ever naps. While the worker is blocked
 * its core is free, so the thread polls for a moment first. Naps grow with the quiet, so that they
 * add little to any wait and a long wait costs nothing. */
static void pace(tt_courier *courier, bool has_work) {
    double quiet = tt_now() - courier->last_movement;
    bool is_blocked = courier->awaited > courier->done ||
                      (courier->awaited_trade && courier->awaited_trade->due > 0);
    if (is_blocked && quiet < SPIN_S) {
        pthread_mutex_unlock(&courier->lock);
        sched_yield();
        pthread_mutex_lock(&courier->lock);
        return;
    }
    double seconds = fmin(SHORTEST_NAP_S + quiet / 32, LONGEST_NAP_S);
    if (!is_blocked) seconds = fmax(seconds, busy_nap(courier));
    nap(courier, has_work ? seconds : LONGEST_NAP_S);
}

typedef struct orders {
    tt_stage wanted;
    tt_ticket started;
} orders;

/* Publishes what is done, pauses unless things are moving, and reads what the worker wants. */
static orders confer(tt_courier *courier, bool moved, bool has_work) {
    pthread_mutex_lock(&courier->lock);
    if (courier->awaited > courier->done && courier->awaited <= courier->lanes.done)
        pthread_cond_signal(&courier->to_worker);
    if (courier->awaited_trade && courier->awaited_trade->due == 0)
        pthread_cond_signal(&courier->to_worker);
    courier->done = courier->lanes.done;
    if (!moved && !courier->has_news) pace(courier, has_work);
    if (moved || courier->has_news) courier->last_movement = tt_now();
    courier->has_news = false;
    orders now = {courier->wanted, courier->started};
    pthread_mutex_unlock(&courier->lock);
    return now;
}

static void reach(tt_courier *courier, tt_stage reached, const tt_failure *outcome) {
    pthread_mutex_lock(&courier->lock);
    courier->reached = reached;
    courier->outcome = *outcome;
    courier->done = courier->lanes.done;
    pthread_cond_signal(&courier->to_worker);
    pthread_mutex_unlock(&courier->lock);
}

static bool poll_link(tt_courier *courier) {
    bool moved = tt_link_test(&courier->link);
    tt_watch_poll(&courier->watch);
    return moved;
}

static bool carry(tt_courier *courier, tt_ticket started) {
    tt_lanes *lanes = &courier->lanes;
    bool moved = poll_link(courier);
    tutti_status status = tt_lanes_advance(lanes);
    if (status == TUTTI_OK) status = tt_desk_advance(&courier->desk, &moved);
    if (status != TUTTI_OK) {
        tt_failure disagreement;
        tt_failure_capture(&disagreement, status);
        tt_watch_raise(&courier->watch, TT_NOBODY, &disagreement);
        return true;
    }
    while (lanes->begun < started &&
           tt_lanes_offer(lanes, &courier->queue[(lanes->begun + 1) % TT_QUEUE_SIZE]))
        moved = true;
    return moved;
}

/* What the failed worker had finished, the others finish too. So where all are about to make the
 * same mistake, each gets to make it, and the message blames no one in particular. */
static bool must_halt(const tt_courier *courier) {
    const tt_bulletin *alarm = &courier->watch.alarm;
    return alarm->failure.status != TUTTI_OK && courier->lanes.done >= alarm->done;
}

static void serve(tt_courier *courier) {
    orders now = confer(courier, true, false);
    while (now.wanted == TT_SERVING && !must_halt(courier)) {
        bool moved = carry(courier, now.started) || must_halt(courier);
        /* A request for a centre may come at any moment. */
        bool has_work = courier->lanes.done < now.started || courier->desk.n_centres > 0;
        now = confer(courier, moved, has_work);
    }
    if (now.wanted != TT_SERVING && courier->own.status != TUTTI_OK)
        tt_watch_raise(&courier->watch, courier->link.rank, &courier->own);
    tt_failure outcome;
    tt_bulletin_explain(&courier->watch.alarm, &outcome);
    reach(courier, TT_HALTED, &outcome);
}

/* Lets every message arrive, as a clean end of MPI demands. That takes all workers. */
static bool drain(tt_courier *courier) {
    tt_watch *watch = &courier->watch;
    double deadline = tt_now() + courier->pulse->timeout;
    while (!courier->link.problem && tt_now() < deadline) {
        bool is_whole = watch->absentee == TT_NOBODY;
        bool drained = !is_whole || tt_lanes_drain(&courier->lanes);
        if (is_whole && !tt_desk_drain(&courier->desk)) drained = false;
        if (drained && !tt_watch_is_sending(watch)) return is_whole;
        confer(courier, tt_link_test(&courier->link), true);
    }
    return false;
}

static void settle(tt_courier *courier) {
    tt_watch *watch = &courier->watch;
    while (confer(courier, poll_link(courier), false).wanted < TT_SETTLED) {
    }
    tt_watch_leave(watch, &courier->own);
    while (!tt_watch_all_gone(watch) && !courier->link.problem)
        confer(courier, poll_link(courier), true);
    courier->can_close = drain(courier);
    courier->speaker = tt_watch_speaker(watch);
    tt_failure outcome;
    tt_watch_outcome(watch, &outcome);
    reach(courier, TT_SETTLED, &outcome);
}

static tutti_status join(tt_courier *courier) {
    tt_link *link = &courier->link;
    const char *problem = link->transport->open(link->communicator, &link->rank, &link->workers);
    if (problem) return TT_FAIL(TUTTI_ERR_WORKERS, "cannot join the job: %s", problem);
    TT_TRY(tt_lanes_init(&courier->lanes, link));
    TT_TRY(tt_desk_init(&courier->desk, &courier->lanes));
    return tt_watch_init(&courier->watch, link, &courier->lanes, courier->pulse);
}

/* Linux lets a waking thread take the core at once only if its time slice is the shorter one.
 * Kernels before 6.12 ignore the wish. */
static void ask_for_short_slices(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice_ns = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void *tt_courier_thread(void *argument) {
    tt_courier *courier = argument;
    tt_failure outcome;
    tt_process_overlook_thread();
    tt_failure_capture(&outcome, join(courier));
    courier->is_open = outcome.status == TUTTI_OK;
    reach(courier, TT_SERVING, &outcome);
    if (!courier->is_open || courier->is_abandoned) return NULL;
    ask_for_short_slices();
    serve(courier);
    settle(courier);
    while (confer(courier, false, false).wanted < TT_CLOSED) {
    }
    if (courier->can_close) courier->link.transport->close();
    return NULL;
}

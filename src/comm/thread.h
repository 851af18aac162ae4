/* What a worker and its communication thread share. */
#ifndef TUTTI_COMM_THREAD_H
#define TUTTI_COMM_THREAD_H

#include <pthread.h>

#include "comm/courier.h"
#include "comm/desk.h"
#include "comm/health/watch.h"

enum { TT_QUEUE_SIZE = 256 };

/* The worker moves `wanted` forward, and the thread answers by moving `reached`. It also halts
 * unasked, when the job fails. */
typedef enum tt_stage { TT_STARTING, TT_SERVING, TT_HALTED, TT_SETTLED, TT_CLOSED } tt_stage;

struct tt_courier {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t to_thread, to_worker;
    tt_pulse *pulse;

    /* Under the lock. */
    tt_collective queue[TT_QUEUE_SIZE]; /* by ticket */
    tt_ticket started, done;
    tt_ticket awaited;              /* by the worker, which is blocked until then */
    const tt_centre *awaited_trade; /* the same */
    bool has_news; /* the worker has changed something since the thread last looked */
    tt_stage wanted, reached;
    tt_failure own, outcome; /* this worker's failure, and the job's */
    int speaker;
    bool is_abandoned; /* by a worker that would wait no longer for the transport to open */

    /* The thread's alone, once it is serving. */
    tt_link link;
    tt_lanes lanes;
    tt_desk desk; /* but for its centres, which have their own lock */
    tt_watch watch;
    double last_movement;
    bool is_open, can_close;
};

/* The thread's whole life. Takes the courier. */
void *tt_courier_thread(void *argument);

#endif

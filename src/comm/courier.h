/* The thread that owns the transport, as its worker sees it. */
#ifndef TUTTI_COMM_COURIER_H
#define TUTTI_COMM_COURIER_H

#include "comm/collective.h"
#include "comm/desk.h"
#include "comm/health/pulse.h"
#include "comm/transport.h"

typedef struct tt_courier tt_courier;

/* Collective. Starts the thread, which opens the transport. It borrows the pulse. */
TT_MUST_USE tutti_status tt_courier_open(const tt_transport *transport, const int64_t *communicator,
                                         tt_pulse *pulse, tt_courier **courier, int *rank,
                                         int *workers);
/* As tt_lanes_place, when all collectives so far have been waited for. */
TT_MUST_USE tutti_status tt_courier_place(tt_courier *courier, const tt_placement *placement);

TT_MUST_USE tutti_status tt_courier_start(tt_courier *courier, const tt_collective *collective,
                                          tt_ticket *ticket);
TT_MUST_USE tutti_status tt_courier_wait(tt_courier *courier, tt_ticket ticket);
bool tt_courier_is_done(tt_courier *courier, tt_ticket ticket);

/* Fails once the job has. */
TT_MUST_USE tutti_status tt_courier_check(tt_courier *courier);

tt_desk *tt_courier_desk(tt_courier *courier);
TT_MUST_USE tutti_status tt_courier_start_trade(tt_courier *courier, tt_centre *centre,
                                                tt_trade trade);
TT_MUST_USE tutti_status tt_courier_await_trade(tt_courier *courier, const tt_centre *centre);

/* Raises the alarm, and returns once the thread has let go of all collectives and centres. */
void tt_courier_fail(tt_courier *courier, const tt_failure *failure);

/* Collective. Takes this worker's own failure, if any, and gives the job's, and who reports it. */
void tt_courier_settle(tt_courier *courier, tt_failure *failure, int *speaker);
/* Collective, after settling. */
void tt_courier_close(tt_courier *courier);

uint64_t tt_courier_bytes_sent(const tt_courier *courier, tt_purpose purpose);
uint64_t tt_courier_bytes_to(const tt_courier *courier, size_t worker);

#endif

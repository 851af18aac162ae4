/* A centre is one array that all workers share. Each keeps a stripe of it, which its communication
 * thread serves while the worker computes, so a trade waits for no other worker's step.
 *
 * Trades of different workers interleave, but each value sees them one at a time. */
#ifndef TUTTI_COMM_CENTRE_H
#define TUTTI_COMM_CENTRE_H

#include <stdatomic.h>

#include "base/array.h"
#include "comm/comm.h"

/* What becomes of the centre c and the caller's values x. */
typedef enum tt_trade_kind {
    TT_TRADE_FETCH,  /* x = c */
    TT_TRADE_ADD,    /* c += x;  x = c */
    TT_TRADE_ATTRACT /* d = rate (x - c);  c += d;  x -= d */
} tt_trade_kind;

typedef struct tt_trade {
    tt_trade_kind kind;
    double rate;
    void *values; /* as many as the whole centre has */
} tt_trade;

typedef struct tt_centre {
    size_t count;
    tt_comm_type type;
    tt_range mine;
    void *stripe; /* the values of `mine`. Use them only while no worker trades. */

    /* The rest belongs to the desk. */
    uint64_t id;
    struct tt_centre *next;
    tt_trade trade;
    tt_range *unsent;   /* of this worker's trade, for each stripe */
    _Atomic size_t due; /* values of that trade that have yet to come back */
} tt_centre;

/* All workers open their centres in the same order, and meet in a collective before they trade. A
 * centre starts as zeros, and stays in place until it is closed, even after a failure. */
TT_MUST_USE tutti_status tt_comm_open_centre(tt_comm *comm, size_t count, tt_comm_type type,
                                             tt_centre *centre);
/* Abandons this worker's trade. Another's then fails the job. Accepts a zeroed centre. */
void tt_comm_close_centre(tt_comm *comm, tt_centre *centre);

/* A worker has one trade at a time with a centre, and the values belong to it until it has been
 * awaited. After a failure, neither they nor the stripe are touched. */
TT_MUST_USE tutti_status tt_comm_start_trade(tt_comm *comm, tt_centre *centre, tt_trade trade);
TT_MUST_USE tutti_status tt_comm_await_trade(tt_comm *comm, tt_centre *centre);

/* Sets this worker's stripe from values for the whole centre. */
void tt_centre_load(tt_centre *centre, const void *values);

/* For src/comm. */

TT_MUST_USE tutti_status tt_centre_init(tt_centre *centre, size_t count, tt_comm_type type,
                                        const tutti_job_info *job);
void tt_centre_free(tt_centre *centre);
size_t tt_centre_bytes(const tt_centre *centre, size_t count);
/* Trades a part of this worker's stripe. `trade.values` are those of the part alone, and the
 * answer, which may take their place, is what they become. */
void tt_centre_serve(tt_centre *centre, tt_trade trade, tt_range part, void *answer);
/* The same for this worker's own trade, whose values are those of the whole centre. */
void tt_centre_serve_self(tt_centre *centre, tt_trade trade, tt_range part);

#endif

/* Carries trades with centres: sends this worker's requests, and answers those of the others.
 *
 * Two *lines* lead to each other worker, so that one packet travels while another is served. A line
 * has at most one request under way in each direction. As with the lanes, the transport sees only
 * the lines' own buffers, whose size is fixed. */
#ifndef TUTTI_COMM_DESK_H
#define TUTTI_COMM_DESK_H

#include <pthread.h>

#include "comm/centre.h"
#include "comm/lanes.h"

typedef struct tt_desk {
    tt_lanes *lanes; /* for their link, their size of packet and their count of bytes */
    struct tt_line *lines;
    size_t n_lines;
    char *packets;

    pthread_mutex_t lock; /* over the centres, which the worker uses too */
    tt_centre *centres;
    _Atomic size_t n_centres;
    uint64_t n_opened;
} tt_desk;

/* For the thread. `desk` starts zeroed, and is to be freed even after a failure. */
TT_MUST_USE tutti_status tt_desk_init(tt_desk *desk, tt_lanes *lanes);
void tt_desk_free(tt_desk *desk);
/* Deals with what has arrived, and sends what can go. Fails if a request was turned down. */
TT_MUST_USE tutti_status tt_desk_advance(tt_desk *desk, bool *moved);
/* Once no worker serves any more: turns requests down and hangs up, so that every message meets its
 * receive. Touches no centre, and tells whether nothing is pending. */
bool tt_desk_drain(tt_desk *desk);

/* For the worker. */
void tt_desk_add(tt_desk *desk, tt_centre *centre);
void tt_desk_remove(tt_desk *desk, tt_centre *centre);
/* Leaves the other workers' stripes to the thread. */
void tt_desk_post(tt_desk *desk, tt_centre *centre, tt_trade trade);
/* Trades with this worker's own stripe. */
void tt_desk_serve_self(tt_desk *desk, tt_centre *centre);

#endif

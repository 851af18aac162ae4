/* Collectives on a device's memory. The host's own goes to the communication thread as it is. A
 * GPU's goes through its fabric where there is one, and else through a mirror in pinned memory. */
#ifndef TUTTI_SYNC_BRIDGE_H
#define TUTTI_SYNC_BRIDGE_H

#include "backend/mirror.h"
#include "sync/fabric.h"

/* A sum on its way through a mirror. */
typedef struct tt_crossing {
    tt_mirror mirror;
    tt_ticket ticket; /* 0 once it is back, and the mirror is free for the same values again */
} tt_crossing;

/* Set the first three, and leave the rest zero. It connects in its first sum. */
typedef struct tt_bridge {
    tt_comm *comm;
    tt_device *device;
    tt_notifier notifier;

    bool has_sought_fabric;
    tt_fabric *fabric;
    TT_ARRAY(tt_crossing) crossings;
} tt_bridge;

/* Once the communication thread is done with its sums. */
void tt_bridge_close(tt_bridge *bridge);

/* As tt_comm_start_sum_with. Only a sum by hosts may take the fabric, which has its own order. */
TT_MUST_USE tutti_status tt_bridge_start_sum(tt_bridge *bridge, tt_purpose purpose, tt_route route,
                                             void *values, size_t count, tt_ticket *ticket);

/* These two take the tickets of comm.h as well. After the wait, it is the device's later work that
 * sees the sum; the host may well be ahead of it. */
TT_MUST_USE tutti_status tt_bridge_wait(tt_bridge *bridge, tt_ticket ticket);
bool tt_bridge_is_done(const tt_bridge *bridge, tt_ticket ticket);

/* Fails if a sum that the device has gone past was given up. */
TT_MUST_USE tutti_status tt_bridge_check(const tt_bridge *bridge);

#endif

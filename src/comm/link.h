/* An open transport. Its first error sticks and turns later calls into no-ops, so that only the
 * loop that polls it has to check. */
#ifndef TUTTI_COMM_LINK_H
#define TUTTI_COMM_LINK_H

#include "comm/transport.h"

/* The desk takes four channels, and the lanes all from TT_CHANNEL_LANES up. */
enum { TT_CHANNEL_WATCH, TT_CHANNEL_DESK, TT_CHANNEL_LANES = TT_CHANNEL_DESK + 4 };

typedef struct tt_link {
    const tt_transport *transport;
    const int64_t *communicator; /* while it opens */
    int rank, workers;
    const char *problem;
} tt_link;

static inline void tt_link_send(tt_link *link, int to, int channel, const void *bytes, size_t size,
                                tt_transfer *transfer) {
    transfer->pending = true;
    if (!link->problem) link->problem = link->transport->send(to, channel, bytes, size, transfer);
}

static inline void tt_link_receive(tt_link *link, int from, int channel, void *bytes,
                                   size_t capacity, tt_transfer *transfer) {
    transfer->pending = true;
    if (!link->problem)
        link->problem = link->transport->receive(from, channel, bytes, capacity, transfer);
}

/* Tells whether any transfer has finished. */
static inline bool tt_link_test(tt_link *link) {
    bool any_finished = false;
    if (!link->problem) link->problem = link->transport->test(&any_finished);
    return any_finished;
}

#endif

/* Carries the pieces of collectives, a few at a time, so that one travels while another is added.
 *
 * Piece n of the job takes lane n mod TT_LANES on every worker. The transport sees only the lanes'
 * own buffers, never a caller's: their size is fixed, and a caller can have its memory back at any
 * moment, even if another worker has died in the middle of a message. */
#ifndef TUTTI_COMM_LANES_H
#define TUTTI_COMM_LANES_H

#include <stdatomic.h>

#include "comm/collective.h"
#include "comm/link.h"

enum { TT_LANES = 4 };

typedef struct tt_lane {
    tt_piece piece;
    bool finished;
    uint64_t rounds;               /* begun since the job's start */
    char *outbox, *inbox;          /* a packet for each worker */
    tt_transfer *sends, *receives; /* one for each worker */
} tt_lane;

typedef struct tt_lanes {
    tt_link *link;
    size_t capacity; /* of a packet, in bytes after its intent */
    tt_lane lanes[TT_LANES];
    tt_payload *payloads;
    uint64_t pieces_begun, pieces_done;
    size_t next_index;     /* of the next piece, within its collective */
    tt_ticket begun, done; /* collectives of which every piece is so */
    _Atomic uint64_t bytes_sent[TT_PURPOSES];
} tt_lanes;

/* `lanes` starts zeroed, and is to be freed even after a failure. */
TT_MUST_USE tutti_status tt_lanes_init(tt_lanes *lanes, tt_link *link);
void tt_lanes_free(tt_lanes *lanes);

/* Begins the next piece of `collective`, which must be number `begun + 1`, if a lane is free. */
bool tt_lanes_offer(tt_lanes *lanes, const tt_collective *collective);
/* Deals with the rounds that have arrived. Fails where the workers' intents differ. */
TT_MUST_USE tutti_status tt_lanes_advance(tt_lanes *lanes);

/* For a job that stopped midway: runs empty rounds until each lane has had `rounds`, so that every
 * message meets its receive. Tells whether that is so and nothing is pending. */
bool tt_lanes_drain(tt_lanes *lanes, const uint64_t rounds[TT_LANES]);

#endif

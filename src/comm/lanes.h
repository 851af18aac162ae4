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

/* So many keep a link busy while the thread waits some milliseconds for a core. */
enum { TT_LANES = 16 };

typedef struct tt_lane {
    tt_piece piece;
    bool finished;
    double round_start;
    char *outbox, *inbox;          /* a packet for each worker */
    tt_transfer *sends, *receives; /* one for each worker */
    bool *has_parted;              /* from each worker, by its last packet */
} tt_lane;

typedef struct tt_lanes {
    tt_link *link;
    const tt_placement *placement;  /* NULL while the workers find out */
    size_t capacity, host_capacity; /* as a piece's */
    size_t *slots; /* where each worker's packet starts in a box, and then the box's size */
    tt_lane lanes[TT_LANES];
    tt_payload *payloads;
    uint64_t pieces_begun, pieces_done;
    size_t next_index;     /* of the next piece, within its collective */
    tt_ticket begun, done; /* collectives of which every piece is so */
    _Atomic uint64_t bytes_sent[TT_PURPOSES];
    _Atomic uint64_t *bytes_to; /* each worker */
} tt_lanes;

/* The bytes of a packet after its intent, among so many workers. */
size_t tt_packet_capacity(size_t n_peers);

/* `lanes` starts zeroed, and is to be freed even after a failure. */
TT_MUST_USE tutti_status tt_lanes_init(tt_lanes *lanes, tt_link *link);
/* Call it once, while no piece is on its way. Only gathers and barriers can run before it. */
TT_MUST_USE tutti_status tt_lanes_place(tt_lanes *lanes, const tt_placement *placement);
void tt_lanes_free(tt_lanes *lanes);

/* Begins the next piece of `collective`, which must be number `begun + 1`, if a lane is free. */
bool tt_lanes_offer(tt_lanes *lanes, const tt_collective *collective);
/* Deals with the rounds that have arrived. Fails where the workers' intents differ. */
TT_MUST_USE tutti_status tt_lanes_advance(tt_lanes *lanes);
/* For how long the oldest piece's present round has been on its way; 0 without a piece. */
double tt_lanes_age(const tt_lanes *lanes);

/* At the job's end, which may have come in the middle of any round: sends a last packet to every
 * worker, and takes in all up to theirs. Tells whether that is done. */
bool tt_lanes_drain(tt_lanes *lanes);

#endif

/* What each kind of collective sends, and what it makes of what it receives.
 *
 * A collective is cut into *pieces* that do not depend on each other, and a piece takes one or more
 * *rounds*. In a round, any two workers that *meet* swap one packet, which may be empty.
 * A new kind needs a name below and a row in the table of collective.c. */
#ifndef TUTTI_COMM_COLLECTIVE_H
#define TUTTI_COMM_COLLECTIVE_H

#include "base/array.h"
#include "comm/comm.h"

enum { TT_PURPOSES = TT_FOR_CLOSING + 1 };
enum { TT_DIRECT_LIMIT = 32 * 1024 }; /* bytes that a worker may send to sum in one round */

typedef enum tt_pattern {
    TT_PATTERN_SUM_FLOATS,
    TT_PATTERN_SUM_DOUBLES,
    TT_PATTERN_BROADCAST,
    TT_PATTERN_GATHER,
    TT_PATTERN_BARRIER,
    TT_PATTERN_ALL_TO_ALL,
    TT_PATTERN_SHARE_KNOWN,
    TT_PATTERN_SHARE,
    TT_PATTERNS
} tt_pattern;

/* Heads every packet, and must be the same on all workers. */
typedef struct tt_intent {
    uint32_t pattern;
    uint16_t purpose, route;
    uint64_t count; /* values of a sum, or else bytes */
} tt_intent;

typedef struct tt_collective {
    tt_intent intent;
    const void *source; /* unless it works in place */
    void *target;
} tt_collective;

typedef struct tt_piece {
    tt_collective collective;
    size_t rank, workers;
    const tt_placement *placement;
    size_t capacity, host_capacity; /* of a packet after its intent, and of one between mates */
    size_t index, round;
} tt_piece;

typedef struct tt_payload {
    void *bytes; /* may be changed */
    size_t size;
} tt_payload;

typedef struct tt_pattern_ops {
    const char *verb, *unit; /* for messages */
    /* The bytes of the collective that one piece covers. */
    size_t (*piece_size)(const tt_piece *piece);
    /* Fills this round's packet for `peer`, and returns its size. */
    size_t (*pack)(const tt_piece *piece, size_t peer, void *packet);
    /* Takes this round's packets, indexed by worker. Tells whether the piece is finished. */
    bool (*unpack)(const tt_piece *piece, const tt_payload *from);
    size_t item_size;
    /* Whether this worker and `peer` meet in this round, as both must see it. NULL for always. */
    bool (*meets)(const tt_piece *piece, size_t peer);
} tt_pattern_ops;

const tt_pattern_ops *tt_piece_ops(const tt_piece *piece);
/* The bytes of the collective that this piece covers. */
tt_range tt_piece_range(const tt_piece *piece);
bool tt_piece_is_last(const tt_piece *piece);

/* Fails with a message that says who wanted what. */
tutti_status tt_intents_differ(size_t worker_a, tt_intent a, size_t worker_b, tt_intent b);

extern const tt_pattern_ops tt_sum_floats, tt_sum_doubles, tt_all_to_all, tt_share_known,
    tt_share_messages;

#endif

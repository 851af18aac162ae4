/* Which sample stands at each position of the endless stream. That is a pure function of the
 * position, so the stream can be entered anywhere, and no share can change it.
 *
 * Position p belongs to lane p mod n_lanes. Each lane stays within a few chunks at a time, so a
 * worker that takes the rows of a few lanes reads only their part of the corpus. */
#ifndef TUTTI_DATA_ORDER_ORDER_H
#define TUTTI_DATA_ORDER_ORDER_H

#include "data/order/chunks.h"
#include "data/reader.h"

typedef struct tt_sample {
    uint64_t pass, id;
    uint32_t chunk;
} tt_sample;

typedef enum tt_order_kind {
    TT_IN_FILE_ORDER, /* each lane runs through its part of the stretch */
    TT_FULL_SHUFFLE,
    TT_CNTK_SHUFFLE,
    TT_ROLLING_SHUFFLE
} tt_order_kind;

/* What a shuffle keeps for one pass. */
typedef struct tt_pass_layout {
    uint64_t pass;
    bool is_set;
    uint32_t *items;  /* the chunks in shuffled order or, for CNTK, the samples */
    uint64_t *starts; /* of those chunks, laid end to end */
} tt_pass_layout;

/* The slot of the rolling shuffle that a lane was last in. Its next positions mostly are too. */
typedef struct tt_lane_slot {
    uint64_t pass, start, end; /* the last two count the lane's positions */
    uint64_t key;
    struct tt_slot_piece {
        uint64_t begin, count;     /* among its segment's shuffled samples */
        uint64_t first, size, key; /* of that segment */
    } pieces[TT_LANE_SEGMENTS];
} tt_lane_slot;

typedef struct tt_order {
    const tt_chunks *chunks;
    uint64_t n_samples, seed;
    tt_order_kind training_kind;
    tt_pass_layout layouts[2]; /* of an even and an odd pass */
    tt_lane_slot slots[TT_MOST_LANES];

    tt_order_kind kind; /* this and the rest follow the current plan */
    size_t n_lanes;
    uint64_t origin, span; /* the stretch that the lanes divide, in file order */
} tt_order;

/* Free the order whatever this returns. */
TT_MUST_USE tutti_status tt_order_init(tt_order *order, const tt_chunks *chunks, bool shuffle,
                                       uint64_t seed);
void tt_order_free(tt_order *order);
void tt_order_follow(tt_order *order, const tt_read_plan *plan);

tt_sample tt_order_sample(tt_order *order, uint64_t position);

/* The samples of some rows of a minibatch. Its rows are its positions, sorted by lane. */
void tt_order_rows(tt_order *order, uint64_t first_position, size_t n_rows, tt_range rows,
                   tt_sample *samples);
/* A bit for each lane that has some of those rows. */
uint32_t tt_order_lanes_of(const tt_order *order, uint64_t first_position, size_t n_rows,
                           tt_range rows);

/* Names, perhaps more than once, the chunks that lane `which` may draw on at these positions. */
typedef void tt_chunk_taker(uint32_t chunk, void *user);
void tt_order_foresee(tt_order *order, size_t which, tt_range positions, tt_chunk_taker *take,
                      void *user);

#endif

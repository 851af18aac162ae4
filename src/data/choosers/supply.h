/* What the choosers of sequences share: the plan's stretch of the stream, this worker's part of a
 * minibatch, and the look ahead. */
#ifndef TUTTI_DATA_CHOOSERS_SUPPLY_H
#define TUTTI_DATA_CHOOSERS_SUPPLY_H

#include "data/choosers/chooser.h"

typedef struct tt_supply {
    tt_sequence_order *order;
    tt_read_plan plan;
    uint64_t next, end; /* the ordinals that are left */

    size_t n_parts; /* of a minibatch: its slices, or else its shares */
    tt_range own_parts, own_lanes;
} tt_supply;

/* Leaves out the last few sequences, so that their number is a multiple of `unit`. */
TT_MUST_USE tutti_status tt_supply_start(tt_supply *supply, tt_sequence_order *order,
                                         const tt_read_plan *plan, size_t unit,
                                         uint64_t *n_samples);

static inline bool tt_supply_lasts(const tt_supply *supply) {
    return supply->next < supply->end;
}

static inline tt_pick tt_supply_take(tt_supply *supply) {
    return tt_sequence_at(supply->order, supply->next++);
}

static inline bool tt_range_holds(tt_range range, size_t index) {
    return range.begin <= index && index < range.end;
}

/* The lanes that lie level with some of `n` equal parts. */
tt_range tt_supply_lanes(const tt_supply *supply, tt_range parts, size_t n);
/* The whole of a sequence that is in one of this worker's parts. */
tt_piece tt_supply_piece(const tt_supply *supply, tt_pick pick, size_t part);

/* For a sequence that this worker will take. */
void tt_supply_want(const tt_supply *supply, tt_pick pick, tt_window *window);
/* For one that some worker will soon take. */
void tt_supply_expect(const tt_supply *supply, tt_pick pick, tt_window *window);
/* For those that are left, as tt_chooser's `foresee`. */
uint64_t tt_supply_foresee(const tt_supply *supply, tt_window *window);

#endif

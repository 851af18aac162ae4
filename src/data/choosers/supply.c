#include "data/choosers/supply.h"

tt_range tt_supply_lanes(const tt_supply *supply, tt_range parts, size_t n) {
    size_t n_lanes = supply->order->n_lanes;
    if (parts.begin == parts.end) return (tt_range){0, 0};
    return (tt_range){parts.begin * n_lanes / n, tt_divide_up(parts.end * n_lanes, n)};
}

tutti_status tt_supply_start(tt_supply *supply, tt_sequence_order *order, const tt_read_plan *plan,
                             size_t unit, uint64_t *n_samples) {
    TT_TRY(tt_sequence_order_follow(order, plan));
    *supply = (tt_supply){order, *plan, .n_parts = plan->n_shares,
                          .own_parts = {plan->share, plan->share + 1}};
    if (plan->n_slices) {
        supply->n_parts = plan->n_slices;
        supply->own_parts = tt_slices_share(0, plan->n_slices, plan->share, plan->n_shares).mine;
    }
    supply->own_lanes = tt_supply_lanes(supply, supply->own_parts, supply->n_parts);
    supply->next = tt_sequence_from(order, plan->first_sample);
    supply->end = tt_sequence_from(order, plan->first_sample + plan->n_samples);
    supply->end -= (supply->end - supply->next) % unit;
    *n_samples = tt_sequence_samples(order, supply->next, supply->end);
    return TUTTI_OK;
}

static uint32_t chunk_of(const tt_supply *supply, tt_pick pick) {
    const tt_chunks *chunks = supply->order->chunks;
    return (uint32_t)tt_find_start(chunks->starts.items, chunks->count,
                                   supply->order->corpus->starts[pick.utterance]);
}

tt_piece tt_supply_piece(const tt_supply *supply, tt_pick pick, size_t part) {
    return (tt_piece){tt_sequence_pass(supply->order, pick.ordinal), chunk_of(supply, pick),
                      pick.utterance, .n_frames = pick.length,
                      .slice = (uint32_t)(part - supply->own_parts.begin)};
}

void tt_supply_want(const tt_supply *supply, tt_pick pick, tt_window *window) {
    tt_window_want(window, chunk_of(supply, pick));
}

/* A chunk stays while any of it is to come, even in another's lane, so that none is read twice. */
static void keep(const tt_supply *supply, tt_pick pick, tt_window *window) {
    uint32_t chunk = chunk_of(supply, pick);
    if (tt_window_wants(window, chunk)) tt_window_want(window, chunk);
}

void tt_supply_expect(const tt_supply *supply, tt_pick pick, tt_window *window) {
    (tt_range_holds(supply->own_lanes, pick.lane) ? tt_supply_want : keep)(supply, pick, window);
}

/* Training looks past the plan's end, since the next epoch starts there. */
static uint64_t last_foreseen(const tt_supply *supply) {
    size_t n_utterances = supply->order->corpus->n_utterances;
    uint64_t end = supply->next + n_utterances;
    return supply->plan.order == TT_TRAINING_ORDER ? end : tt_min(end, supply->end);
}

uint64_t tt_supply_foresee(const tt_supply *supply, tt_window *window) {
    tt_sequence_order *order = supply->order;
    if (order->kind == TT_FULL_SHUFFLE || order->kind == TT_CNTK_SHUFFLE) {
        for (uint32_t chunk = 0; chunk < order->chunks->count; chunk++)
            tt_window_want(window, chunk);
        return order->corpus->n_samples;
    }
    uint64_t near = order->n_lanes * order->segment, end = last_foreseen(supply);
    uint64_t far = order->kind == TT_ROLLING_SHUFFLE ? (TT_LANE_SEGMENTS + 2) * near : 2 * near;
    for (uint64_t ordinal = supply->next, distance = 0; ordinal < end && distance < far;) {
        tt_pick pick = tt_sequence_at(order, ordinal++);
        (distance < near ? tt_supply_expect : keep)(supply, pick, window);
        distance += pick.length;
    }
    return tt_divide_up(near, TT_LOOK_AHEAD_STEPS);
}

#include "data/order/order.h"

#include <stdlib.h>

#include "data/order/shuffle.h"

static void shuffle_chunks(const tt_order *order, tt_pass_layout *layout) {
    uint64_t key = tt_pass_key(order->seed, layout->pass, TT_FOR_CHUNKS), start = 0;
    for (size_t i = 0; i < order->chunks->count; i++) {
        layout->items[i] = (uint32_t)tt_permute(key, i, order->chunks->count);
        layout->starts[i] = start;
        start += tt_chunk_frames(order->chunks, layout->items[i]);
    }
}

static const tt_pass_layout *layout_of(tt_order *order, uint64_t pass) {
    tt_pass_layout *layout = &order->layouts[pass % 2];
    if (layout->is_set && layout->pass == pass) return layout;
    layout->is_set = true;
    layout->pass = pass;
    if (order->kind == TT_CNTK_SHUFFLE)
        tt_shuffle_as_cntk(order->seed, pass, layout->items, (uint32_t)order->n_samples);
    else
        shuffle_chunks(order, layout);
    return layout;
}

static tt_order_kind choose_shuffle(const tt_chunks *chunks, uint64_t n_samples) {
    if (chunks->is_one_text_chunk && n_samples < UINT32_MAX) return TT_CNTK_SHUFFLE;
    return chunks->window == n_samples ? TT_FULL_SHUFFLE : TT_ROLLING_SHUFFLE;
}

tutti_status tt_order_init(tt_order *order, const tt_chunks *chunks, bool shuffle, uint64_t seed) {
    uint64_t n_samples = chunks->starts.items[chunks->count];
    tt_order_kind kind = shuffle ? choose_shuffle(chunks, n_samples) : TT_IN_FILE_ORDER;
    *order = (tt_order){chunks, n_samples, seed, kind};
    if (kind != TT_CNTK_SHUFFLE && kind != TT_ROLLING_SHUFFLE) return TUTTI_OK;
    for (size_t i = 0; i < TT_COUNT(order->layouts); i++) {
        tt_pass_layout *layout = &order->layouts[i];
        layout->items =
            calloc(kind == TT_CNTK_SHUFFLE ? n_samples : chunks->count, sizeof(uint32_t));
        layout->starts = calloc(chunks->count, sizeof(uint64_t));
        if (!layout->items || !layout->starts) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

void tt_order_free(tt_order *order) {
    for (size_t i = 0; i < TT_COUNT(order->layouts); i++) {
        free(order->layouts[i].items);
        free(order->layouts[i].starts);
    }
}

void tt_order_follow(tt_order *order, const tt_read_plan *plan) {
    bool is_training = plan->order == TT_TRAINING_ORDER;
    bool is_large = tt_min(plan->n_samples, order->n_samples) > order->chunks->window;
    order->kind = is_training ? order->training_kind : TT_IN_FILE_ORDER;
    bool has_lanes =
        order->kind == TT_ROLLING_SHUFFLE || (plan->order == TT_STORAGE_ORDER && is_large);
    order->n_lanes = has_lanes ? order->chunks->n_lanes : 1;
    order->origin = is_training ? 0 : plan->first_sample;
    order->span = is_training ? UINT64_MAX : plan->n_samples;
}

/* A stretch of frames is cut into lanes, and its positions are dealt out to them in turn. */
typedef struct lane {
    uint64_t start, size;
    uint64_t index; /* of one position within it */
} lane;

static lane lane_at(uint64_t offset, uint64_t span, size_t n_lanes) {
    uint64_t which = offset % n_lanes, size = span / n_lanes, n_longer = span % n_lanes;
    return (lane){which * size + tt_min(which, n_longer), size + (which < n_longer),
                  offset / n_lanes};
}

/* The rolling shuffle cuts a lane into segments, and each segment at random into K pieces. Slot k
 * is a shuffle of piece j of segment k - j, for every j. So K segments are mixed at any time, and
 * they come and go one by one. With K = 3:   a0 | a1 b0 | a2 b1 c0 | b2 c1 d0 | c2 d1 | d2 */
enum { K = TT_LANE_SEGMENTS };

static uint64_t segment_size(const lane *l, uint64_t segment, uint64_t s) {
    return s * segment < l->size ? tt_min(segment, l->size - s * segment) : 0;
}

static uint64_t oldest_segment(uint64_t slot) {
    return slot < K ? 0 : slot - K + 1;
}

static uint64_t slot_start(const lane *l, uint64_t segment, uint64_t slot) {
    uint64_t start = tt_min(oldest_segment(slot) * segment, l->size);
    for (uint64_t s = oldest_segment(slot); s < slot; s++)
        start += tt_share(segment_size(l, segment, s), slot - s, K).begin;
    return start;
}

static uint64_t find_slot(const lane *l, uint64_t segment) {
    uint64_t slot = l->index / segment;
    while (slot_start(l, segment, slot + 1) <= l->index)
        slot++;
    return slot;
}

static void enter_slot(const tt_order *order, uint64_t pass, const lane *l, tt_lane_slot *found) {
    uint64_t segment = order->chunks->segment, slot = find_slot(l, segment);
    *found = (tt_lane_slot){pass, slot_start(l, segment, slot), slot_start(l, segment, slot + 1)};
    found->key = tt_random(tt_pass_key(order->seed, pass, TT_FOR_SLOTS), l->start + found->start);
    for (uint64_t s = oldest_segment(slot); s <= slot; s++) {
        uint64_t first = l->start + s * segment, size = segment_size(l, segment, s);
        tt_range piece = tt_share(size, slot - s, K);
        found->pieces[s - oldest_segment(slot)] = (struct tt_slot_piece){
            piece.begin, piece.end - piece.begin, first, size,
            tt_random(tt_pass_key(order->seed, pass, TT_FOR_SEGMENTS), first)};
    }
}

/* The place of the lane's sample among the pass's shuffled chunks, laid end to end. */
static uint64_t roll(const tt_order *order, uint64_t pass, const lane *l, tt_lane_slot *slot) {
    if (slot->pass != pass || l->index < slot->start || l->index >= slot->end)
        enter_slot(order, pass, l, slot);
    uint64_t i = tt_permute(slot->key, l->index - slot->start, slot->end - slot->start);
    const struct tt_slot_piece *piece = slot->pieces;
    for (; i >= piece->count; piece++)
        i -= piece->count;
    return piece->first + tt_permute(piece->key, piece->begin + i, piece->size);
}

static tt_sample rolling_sample(tt_order *order, uint64_t pass, uint64_t offset) {
    const tt_pass_layout *layout = layout_of(order, pass);
    lane l = lane_at(offset, order->n_samples, order->n_lanes);
    uint64_t place = roll(order, pass, &l, &order->slots[offset % order->n_lanes]);
    size_t i = tt_find_start(layout->starts, order->chunks->count, place);
    uint32_t chunk = layout->items[i];
    return (tt_sample){pass, order->chunks->starts.items[chunk] + place - layout->starts[i], chunk};
}

tt_sample tt_order_sample(tt_order *order, uint64_t position) {
    if (order->kind == TT_IN_FILE_ORDER) {
        lane l = lane_at(position - order->origin, order->span, order->n_lanes);
        position = order->origin + l.start + l.index;
    }
    uint64_t pass = position / order->n_samples, id = position % order->n_samples;
    if (order->kind == TT_ROLLING_SHUFFLE) return rolling_sample(order, pass, id);
    if (order->kind == TT_CNTK_SHUFFLE) id = layout_of(order, pass)->items[id];
    if (order->kind == TT_FULL_SHUFFLE)
        id = tt_permute(tt_pass_key(order->seed, pass, TT_FOR_SAMPLES), id, order->n_samples);
    const tt_chunks *chunks = order->chunks;
    return (tt_sample){pass, id, (uint32_t)tt_find_start(chunks->starts.items, chunks->count, id)};
}

/* The first of a lane's positions in this range, and how many it has there. */
static uint64_t lane_positions(const tt_order *order, size_t which, tt_range positions,
                               uint64_t *first) {
    size_t n_lanes = order->n_lanes;
    *first = positions.begin + (which + n_lanes - positions.begin % n_lanes) % n_lanes;
    return *first < positions.end ? tt_divide_up(positions.end - *first, n_lanes) : 0;
}

void tt_order_rows(tt_order *order, uint64_t first_position, size_t n_rows, tt_range rows,
                   tt_sample *samples) {
    tt_range positions = {first_position, first_position + n_rows};
    for (size_t which = 0, start = 0; start < rows.end; which++) {
        uint64_t first = 0, end = start + lane_positions(order, which, positions, &first);
        for (size_t row = tt_max(start, rows.begin); row < tt_min(end, rows.end); row++)
            *samples++ = tt_order_sample(order, first + (row - start) * order->n_lanes);
        start = end;
    }
}

uint32_t tt_order_lanes_of(const tt_order *order, uint64_t first_position, size_t n_rows,
                           tt_range rows) {
    tt_range positions = {first_position, first_position + n_rows};
    uint32_t lanes = 0;
    for (size_t which = 0, start = 0; start < rows.end; which++) {
        uint64_t first = 0, end = start + lane_positions(order, which, positions, &first);
        if (tt_max(start, rows.begin) < tt_min(end, rows.end)) lanes |= UINT32_C(1) << which;
        start = end;
    }
    return lanes;
}

static void foresee_in_file_order(tt_order *order, uint64_t position, uint64_t n,
                                  tt_chunk_taker *take, void *user) {
    const tt_chunks *chunks = order->chunks;
    tt_sample first = tt_order_sample(order, position);
    uint64_t reach = tt_min(first.id - chunks->starts.items[first.chunk] + n, order->n_samples);
    for (size_t chunk = first.chunk; reach > 0; chunk = (chunk + 1) % chunks->count) {
        take((uint32_t)chunk, user);
        reach -= tt_min(reach, tt_chunk_frames(chunks, chunk));
    }
}

/* Covers up to `n` of the lane's positions, within one pass, and returns how many. */
static uint64_t foresee_rolling(tt_order *order, uint64_t position, uint64_t n,
                                tt_chunk_taker *take, void *user) {
    const tt_pass_layout *layout = layout_of(order, position / order->n_samples);
    uint64_t segment = order->chunks->segment;
    lane l = lane_at(position % order->n_samples, order->n_samples, order->n_lanes);
    n = tt_min(n, l.size - l.index);
    uint64_t begin = l.start + oldest_segment(find_slot(&l, segment)) * segment;
    l.index += n - 1;
    uint64_t end = l.start + tt_min((find_slot(&l, segment) + 1) * segment, l.size);
    size_t count = order->chunks->count;
    for (size_t i = tt_find_start(layout->starts, count, begin);
         i < count && layout->starts[i] < end; i++)
        if (tt_chunk_frames(order->chunks, layout->items[i])) take(layout->items[i], user);
    return n;
}

void tt_order_foresee(tt_order *order, size_t which, tt_range positions, tt_chunk_taker *take,
                      void *user) {
    positions.end = tt_min(positions.end, order->origin + order->span);
    uint64_t first = 0, n = lane_positions(order, which, positions, &first);
    if (n == 0) return;
    if (order->kind == TT_IN_FILE_ORDER) {
        foresee_in_file_order(order, first, n, take, user);
    } else if (order->kind == TT_ROLLING_SHUFFLE) {
        for (uint64_t done = 0; done < n;)
            done += foresee_rolling(order, first + done * order->n_lanes, n - done, take, user);
    } else {
        for (uint32_t chunk = 0; chunk < order->chunks->count; chunk++)
            take(chunk, user);
    }
}

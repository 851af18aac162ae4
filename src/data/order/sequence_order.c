#include "data/order/sequence_order.h"

#include <stdlib.h>
#include <string.h>

#include "data/order/balance.h"
#include "data/order/shuffle.h"

/* An utterance in its lane's queue. */
typedef struct tt_queued {
    uint64_t turn;
    uint32_t utterance, lane;
} tt_queued;

static int by_lane_and_turn(const void *left, const void *right) {
    const tt_queued *a = left, *b = right;
    if (a->lane != b->lane) return tt_compare(a->lane, b->lane);
    return a->turn != b->turn ? tt_compare(a->turn, b->turn)
                              : tt_compare(a->utterance, b->utterance);
}

static uint32_t draw(const tt_sequence_order *order, uint64_t pass, size_t index) {
    return tt_sampler_utterance(order->sampler, (tt_range){0, order->corpus->n_utterances},
                                tt_random(tt_pass_key(order->seed, pass, TT_FOR_DRAWS), index));
}

/* Returns the samples in the pass. */
static uint64_t count_draws(tt_sequence_order *order, uint64_t pass) {
    const tt_corpus *corpus = order->corpus;
    if (!order->sampler) return corpus->n_samples;
    uint64_t n_samples = 0;
    memset(order->n_draws.items, 0, corpus->n_utterances * sizeof(uint32_t));
    for (size_t i = 0; i < corpus->n_utterances; i++) {
        uint32_t u = draw(order, pass, i);
        order->n_draws.items[u]++;
        n_samples += tt_utterance_length(corpus, u);
    }
    return n_samples;
}

/* The chunks are laid end to end and cut into lanes. A shuffle puts off each utterance by a random
 * distance, short enough that the chunks in use fill no more than the lane's part of the window. */
static void queue_up(tt_sequence_order *order, uint64_t pass) {
    const tt_chunks *chunks = order->chunks;
    bool shuffles = order->kind == TT_ROLLING_SHUFFLE;
    uint64_t chunk_key = tt_pass_key(order->seed, pass, TT_FOR_CHUNKS);
    uint64_t delay_key = tt_pass_key(order->seed, pass, TT_FOR_SAMPLES);
    uint64_t reach = shuffles ? (TT_LANE_SEGMENTS - 1) * order->segment : 1, place = 0;
    uint64_t n_samples = count_draws(order, pass);
    tt_queued *next = order->queues.items;
    for (size_t i = 0; i < chunks->count; i++) {
        const uint32_t *first =
            &chunks->first_utterances.items[shuffles ? tt_permute(chunk_key, i, chunks->count) : i];
        for (uint32_t u = first[0]; u < first[1]; u++) {
            uint32_t length = tt_utterance_length(order->corpus, u);
            for (uint64_t n = order->sampler ? order->n_draws.items[u] : 1; n-- > 0;
                 place += length)
                *next++ = (tt_queued){place + tt_random(delay_key, n << 32 | u) % reach, u,
                                      tt_part_at(place, length, n_samples, order->n_lanes)};
        }
    }
    qsort(order->queues.items, order->corpus->n_utterances, sizeof(tt_queued), by_lane_and_turn);
}

static void interleave_lanes(tt_sequence_order *order, tt_sequence_layout *layout) {
    const tt_corpus *corpus = order->corpus;
    const tt_queued *queues = order->queues.items;
    tt_balance balance = {0};
    size_t heads[TT_MOST_LANES] = {0};
    queue_up(order, layout->pass);
    for (size_t i = corpus->n_utterances; i-- > 0;) {
        heads[queues[i].lane] = i;
        tt_balance_expect(&balance, queues[i].lane,
                          tt_utterance_length(corpus, queues[i].utterance));
    }
    for (size_t i = 0; i < corpus->n_utterances; i++) {
        uint32_t lane = tt_balance_next(&balance), u = queues[heads[lane]++].utterance;
        tt_balance_record(&balance, lane, tt_utterance_length(corpus, u));
        layout->utterances.items[i] = u;
        layout->lanes.items[i] = (uint8_t)lane;
    }
}

static bool has_queues(const tt_sequence_order *order) {
    return order->kind == TT_ROLLING_SHUFFLE || order->n_lanes > 1;
}

static void lay_out(tt_sequence_order *order, tt_sequence_layout *layout) {
    uint32_t n = (uint32_t)order->corpus->n_utterances, *utterances = layout->utterances.items;
    uint64_t key = tt_pass_key(order->seed, layout->pass, TT_FOR_SAMPLES);
    memset(layout->lanes.items, 0, n);
    if (has_queues(order))
        interleave_lanes(order, layout);
    else if (order->sampler)
        for (uint32_t i = 0; i < n; i++)
            utterances[i] = draw(order, layout->pass, i);
    else if (order->kind == TT_CNTK_SHUFFLE)
        tt_shuffle_as_cntk(order->seed, layout->pass, utterances, n);
    else
        for (uint32_t i = 0; i < n; i++)
            utterances[i] = order->kind == TT_FULL_SHUFFLE ? (uint32_t)tt_permute(key, i, n) : i;
}

tt_pick tt_sequence_at(tt_sequence_order *order, uint64_t ordinal) {
    uint64_t pass = ordinal / order->corpus->n_utterances;
    size_t index = ordinal % order->corpus->n_utterances;
    tt_sequence_layout *layout = &order->layouts[pass % 2];
    if (!layout->is_set || layout->pass != pass) {
        layout->is_set = true;
        layout->pass = pass;
        lay_out(order, layout);
    }
    uint32_t u = layout->utterances.items[index];
    return (tt_pick){ordinal, u, tt_utterance_length(order->corpus, u), layout->lanes.items[index]};
}

uint64_t tt_sequence_from(tt_sequence_order *order, uint64_t position) {
    uint64_t ordinal = position / order->corpus->n_samples * order->corpus->n_utterances;
    if (order->sampler) {
        double part =
            (double)(position % order->corpus->n_samples) / (double)order->corpus->n_samples;
        return ordinal + (uint64_t)(part * (double)order->corpus->n_utterances);
    }
    for (uint64_t reached = 0; reached < position % order->corpus->n_samples;)
        reached += tt_sequence_at(order, ordinal++).length;
    return ordinal;
}

uint64_t tt_sequence_samples(tt_sequence_order *order, uint64_t first, uint64_t end) {
    const tt_corpus *corpus = order->corpus;
    uint64_t n_samples = 0;
    while (first < end) {
        bool is_whole_pass = !order->sampler && first % corpus->n_utterances == 0 &&
                             end - first >= corpus->n_utterances;
        uint64_t n_passes = is_whole_pass ? (end - first) / corpus->n_utterances : 0;
        n_samples +=
            is_whole_pass ? n_passes * corpus->n_samples : tt_sequence_at(order, first).length;
        first += is_whole_pass ? n_passes * corpus->n_utterances : 1;
    }
    return n_samples;
}

uint64_t tt_sequence_pass(const tt_sequence_order *order, uint64_t ordinal) {
    return order->sampler ? ordinal : ordinal / order->corpus->n_utterances;
}

/* Part of a pass in storage order is the start of the files, so only whole passes have lanes. */
static bool needs_lanes(const tt_sequence_order *order, const tt_read_plan *plan) {
    uint64_t n_samples = order->corpus->n_samples;
    if (plan->order != TT_STORAGE_ORDER)
        return plan->order == TT_TRAINING_ORDER && order->training_kind == TT_ROLLING_SHUFFLE;
    return n_samples > order->chunks->window && plan->first_sample % n_samples == 0 &&
           plan->n_samples % n_samples == 0;
}

tutti_status tt_sequence_order_follow(tt_sequence_order *order, const tt_read_plan *plan) {
    tt_order_kind kind = plan->order == TT_TRAINING_ORDER ? order->training_kind : TT_IN_FILE_ORDER;
    size_t n_lanes = needs_lanes(order, plan) ? order->chunks->n_lanes : 1;
    if (kind != order->kind || n_lanes != order->n_lanes)
        order->layouts[0].is_set = order->layouts[1].is_set = false;
    order->kind = kind;
    order->n_lanes = n_lanes;
    order->sampler = plan->order == TT_TRAINING_ORDER ? order->training_sampler : NULL;
    order->segment = order->sampler ? order->sampler->drawn.segment : order->chunks->segment;
    if (order->sampler) TT_TRY(TT_RESERVE(&order->n_draws, order->corpus->n_utterances));
    for (size_t i = 0; i < TT_COUNT(order->layouts); i++) {
        TT_TRY(TT_RESERVE(&order->layouts[i].utterances, order->corpus->n_utterances));
        TT_TRY(TT_RESERVE(&order->layouts[i].lanes, order->corpus->n_utterances));
    }
    return has_queues(order) ? TT_RESERVE(&order->queues, order->corpus->n_utterances) : TUTTI_OK;
}

void tt_sequence_order_free(tt_sequence_order *order) {
    for (size_t i = 0; i < TT_COUNT(order->layouts); i++) {
        free(order->layouts[i].utterances.items);
        free(order->layouts[i].lanes.items);
    }
    free(order->queues.items);
    free(order->n_draws.items);
}

/* Minibatches of single frames: consecutive positions of the order, cut into equal shares. */
#include <stdlib.h>

#include "data/choosers/chooser.h"
#include "data/order/shuffle.h"

typedef struct frames {
    const tt_corpus *corpus;
    tt_order *order;
    tt_read_plan plan;  /* what is left of it */
    tt_range positions; /* of the last selection */
    uint32_t lanes;     /* a bit for each that this share draws on */
    TT_ARRAY(tt_sample) samples;
    const tt_sampler *sampler; /* if this plan is drawn by one */
} frames;

static tt_range share_of(const tt_read_plan *plan, size_t n_rows) {
    if (!plan->n_slices) return tt_share(n_rows, plan->share, plan->n_shares);
    return tt_slices_rows(tt_slices_share(n_rows, plan->n_slices, plan->share, plan->n_shares));
}

/* Where the lanes do not divide a minibatch, the edges of a share move from one to the next. */
static uint32_t find_own_lanes(const tt_order *order, const tt_read_plan *plan) {
    size_t n_rows = tt_min(plan->minibatch_size, plan->n_samples);
    tt_range share = share_of(plan, n_rows);
    uint32_t lanes = 0;
    for (size_t i = 0; i < order->n_lanes; i++)
        lanes |= tt_order_lanes_of(order, (plan->first_sample + i * n_rows) % order->n_lanes,
                                   n_rows, share);
    return lanes;
}

static tutti_status start(void *state, tt_orders *orders, const tt_read_plan *plan,
                          uint64_t *n_samples) {
    frames *f = state;
    *f = (frames){orders->corpus, &orders->of_frames, *plan};
    if (plan->order == TT_TRAINING_ORDER && orders->sampler) {
        f->sampler = orders->sampler;
        f->order = &orders->of_drawn_frames;
    }
    if (plan->order == TT_TRAINING_ORDER && orders->drops_last_partial)
        f->plan.n_samples -= plan->n_samples % plan->minibatch_size;
    tt_order_follow(f->order, &f->plan);
    f->lanes = find_own_lanes(f->order, &f->plan);
    *n_samples = f->plan.n_samples;
    return TUTTI_OK;
}

static tutti_status skip(void *state, uint64_t n_minibatches) {
    tt_read_plan *plan = &((frames *)state)->plan;
    uint64_t n_samples = n_minibatches > plan->n_samples / plan->minibatch_size
                             ? plan->n_samples
                             : n_minibatches * plan->minibatch_size;
    plan->first_sample += n_samples;
    plan->n_samples -= n_samples;
    return TUTTI_OK;
}

static tt_piece piece_of(const frames *f, const tt_sample *sample) {
    const tt_chunks *chunks = f->order->chunks;
    const uint32_t *utterances = &chunks->first_utterances.items[sample->chunk];
    if (f->sampler) {
        uint64_t key =
            tt_random(tt_pass_key(f->order->seed, sample->pass, TT_FOR_DRAWS), sample->id);
        tt_range among = {utterances[0], utterances[1]};
        return (tt_piece){key, sample->chunk, tt_sampler_utterance(f->sampler, among, key),
                          .n_frames = 1};
    }
    const uint64_t *starts = f->corpus->starts + utterances[0];
    size_t n_utterances = utterances[1] - utterances[0];
    bool are_single = n_utterances == tt_chunk_frames(chunks, sample->chunk);
    size_t u =
        are_single ? sample->id - starts[0] : tt_find_start(starts, n_utterances, sample->id);
    return (tt_piece){sample->pass, sample->chunk, (uint32_t)(utterances[0] + u),
                      (uint32_t)(sample->id - starts[u]), .n_frames = 1};
}

static tutti_status choose(void *state, tt_selection *selection) {
    frames *f = state;
    size_t n_rows = selection->n_global_rows = tt_min(f->plan.minibatch_size, f->plan.n_samples);
    tt_range share = share_of(&f->plan, n_rows);
    TT_TRY(TT_RESERVE(&f->samples, share.end - share.begin));
    tt_order_rows(f->order, f->plan.first_sample, n_rows, share, f->samples.items);
    for (size_t i = 0; i < share.end - share.begin; i++)
        TT_TRY(TT_PUSH(&selection->pieces, piece_of(f, &f->samples.items[i])));
    f->positions = (tt_range){f->plan.first_sample, f->plan.first_sample + n_rows};
    f->plan.first_sample += n_rows;
    f->plan.n_samples -= n_rows;
    return TUTTI_OK;
}

static void settle(const void *state, tt_selection *selection) {
    const tt_sampler *sampler = ((const frames *)state)->sampler;
    for (size_t i = 0; sampler && i < selection->pieces.count; i++)
        selection->pieces.items[i].first_frame =
            tt_sampler_frame(sampler, &selection->pieces.items[i]);
}

static void want(uint32_t chunk, void *window) {
    tt_window_want(window, chunk);
}

/* The lanes all move on to their next segments at once. Each looks ahead by another distance, from
 * one segment to two, so that their reads are spread evenly over the steps. Training looks past the
 * plan's end, since the next epoch starts there. */
static uint64_t foresee(void *state, tt_window *window) {
    const frames *f = state;
    tt_order *order = f->order;
    uint64_t round = order->n_lanes * order->chunks->segment, end = f->positions.end;
    uint64_t n_own = (uint64_t)__builtin_popcount(f->lanes), n_seen = 0;
    for (size_t lane = 0; lane < order->n_lanes; lane++)
        if (f->lanes >> lane & 1) tt_order_foresee(order, lane, f->positions, want, window);
    for (size_t lane = 0; lane < order->n_lanes; lane++)
        if (f->lanes >> lane & 1)
            tt_order_foresee(order, lane, (tt_range){end, end + round + round * n_seen++ / n_own},
                             want, window);
    return tt_divide_up(round, TT_LOOK_AHEAD_STEPS);
}

static void release(void *state) {
    free(((frames *)state)->samples.items);
}

const tt_chooser tt_frame_chooser = {.state_size = sizeof(frames),
                                     .start = start,
                                     .skip = skip,
                                     .choose = choose,
                                     .foresee = foresee,
                                     .settle = settle,
                                     .release = release};

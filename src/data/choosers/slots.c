/* Minibatches for truncated back-propagation: the next few frames of each of several slots. In a
 * slot, utterances follow one another without a gap until the plan has no more. */
#include <stdlib.h>
#include <string.h>

#include "data/choosers/supply.h"
#include "data/order/balance.h"

/* So many sequences of each lane wait, for a slot to find one of its own lanes among them. */
enum { WAITING_PER_LANE = 4 };

typedef struct slot {
    tt_pick pick;
    uint32_t n_done; /* of its frames */
} slot;

typedef struct slots {
    tt_supply supply;
    slot *all; /* every worker follows them all, since they draw on one supply */
    size_t count;
    tt_range own;
    TT_ARRAY(tt_pick) waiting;
} slots;

static size_t part_of(const slots *s, size_t index) {
    return tt_part_at(index, 1, s->count, s->supply.n_parts);
}

static size_t count_slots(const tt_read_plan *plan) {
    if (plan->packing.n_sequences) return plan->packing.n_sequences;
    return tt_max(1, plan->minibatch_size / plan->packing.truncation);
}

static tutti_status start(void *state, tt_orders *orders, const tt_read_plan *plan,
                          uint64_t *n_samples) {
    slots *s = state;
    s->count = count_slots(plan);
    TT_TRY(tt_corpus_check_equal_lengths(orders->corpus, "train on whole sequences, since only "
                                                         "streams of one length can be truncated"));
    if (plan->n_shares > s->count)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%zu workers cannot share %zu parallel sequence%s, truncated to %zu frames; "
                       "use fewer workers, or at least %zu sequences (a minibatch of %zu frames)",
                       plan->n_shares, s->count, s->count == 1 ? "" : "s", plan->packing.truncation,
                       plan->n_shares, plan->n_shares * plan->packing.truncation);
    TT_TRY(tt_supply_start(&s->supply, &orders->of_sequences, plan, 1, n_samples));
    s->all = calloc(s->count, sizeof(slot));
    if (!s->all) return TT_NO_MEMORY();
    for (size_t i = 0; i < s->count; i++) {
        s->own.begin += part_of(s, i) < s->supply.own_parts.begin;
        s->own.end += part_of(s, i) < s->supply.own_parts.end;
    }
    return TUTTI_OK;
}

/* A slot takes the first sequence that waits in its own lanes, or else the first of all. */
static tutti_status refill(slots *s, size_t index) {
    while (s->waiting.count < WAITING_PER_LANE * s->supply.order->n_lanes &&
           tt_supply_lasts(&s->supply))
        TT_TRY(TT_PUSH(&s->waiting, tt_supply_take(&s->supply)));
    if (s->waiting.count == 0) return TUTTI_OK;
    tt_range lanes = tt_supply_lanes(&s->supply, (tt_range){index, index + 1}, s->count);
    tt_pick *waiting = s->waiting.items;
    size_t found = 0;
    while (found < s->waiting.count && !tt_range_holds(lanes, waiting[found].lane))
        found++;
    if (found == s->waiting.count) found = 0;
    s->all[index] = (slot){waiting[found]};
    memmove(waiting + found, waiting + found + 1, (--s->waiting.count - found) * sizeof *waiting);
    return TUTTI_OK;
}

static uint32_t frames_left(const slot *one) {
    return one->pick.length - one->n_done;
}

static tutti_status add_piece(const slots *s, size_t index, uint32_t n_frames,
                              tt_selection *selection) {
    tt_piece piece = tt_supply_piece(&s->supply, s->all[index].pick, part_of(s, index));
    piece.first_frame = s->all[index].n_done;
    piece.n_frames = n_frames;
    piece.slot = (uint32_t)(index - s->own.begin);
    return TT_PUSH(&selection->pieces, piece);
}

/* As in CNTK, a slot whose utterance ends with the minibatch takes its next one at once. */
static tutti_status advance(slots *s, size_t index, tt_selection *selection) {
    slot *one = &s->all[index];
    for (size_t room = s->supply.plan.packing.truncation;;) {
        if (frames_left(one) == 0) TT_TRY(refill(s, index));
        uint32_t n_frames = (uint32_t)tt_min(frames_left(one), room);
        if (n_frames == 0) return TUTTI_OK;
        if (tt_range_holds(s->own, index)) TT_TRY(add_piece(s, index, n_frames, selection));
        selection->n_global_rows += n_frames;
        one->n_done += n_frames;
        room -= n_frames;
    }
}

static tutti_status choose(void *state, tt_selection *selection) {
    slots *s = state;
    selection->n_slots = s->own.end - s->own.begin;
    selection->first_slot = s->own.begin;
    selection->n_global_slots = s->count;
    for (size_t i = 0; i < s->count; i++)
        TT_TRY(advance(s, i, selection));
    return TUTTI_OK;
}

/* The slots move on as they would for a worker that has none of them. */
static tutti_status skip(void *state, uint64_t n_minibatches) {
    slots *s = state;
    tt_range own = s->own;
    s->own = (tt_range){0, 0};
    for (bool lasts = true; n_minibatches > 0 && lasts; n_minibatches--) {
        tt_selection passed = {0};
        TT_TRY(choose(s, &passed));
        lasts = passed.n_global_rows > 0;
    }
    s->own = own;
    return TUTTI_OK;
}

static uint64_t foresee(void *state, tt_window *window) {
    const slots *s = state;
    for (size_t i = s->own.begin; i < s->own.end; i++)
        if (frames_left(&s->all[i])) tt_supply_want(&s->supply, s->all[i].pick, window);
    for (size_t i = 0; i < s->waiting.count; i++)
        tt_supply_expect(&s->supply, s->waiting.items[i], window);
    return tt_supply_foresee(&s->supply, window);
}

static void release(void *state) {
    slots *s = state;
    free(s->all);
    free(s->waiting.items);
}

const tt_chooser tt_slot_chooser = {.state_size = sizeof(slots),
                                    .gives_sequences = true,
                                    .start = start,
                                    .skip = skip,
                                    .choose = choose,
                                    .foresee = foresee,
                                    .release = release};

/* Minibatches of whole sequences. They are made a pool at a time: a run of the stream, which
 * shuffled training sorts by length, cuts into minibatches, and serves in random order. */
#include <stdlib.h>
#include <string.h>

#include "data/choosers/supply.h"
#include "data/order/balance.h"
#include "data/order/shuffle.h"

/* Larger pools would group better, but the same sequences would meet in every pass. */
enum { POOL_MINIBATCHES = 16, POOLS_IN_WINDOW = 4 };

typedef struct pooled {
    tt_pick pick;
    uint64_t rank; /* what it is being sorted by */
    uint32_t part; /* of its minibatch */
} pooled;

typedef struct whole {
    tt_supply supply;
    uint64_t capacity; /* of a minibatch: sequences if the plan counts those, or else samples */
    bool groups;

    uint64_t n_pools;
    TT_ARRAY(pooled) pool;
    TT_ARRAY(tt_range) minibatches; /* of the pool, in the order of serving */
    size_t n_served;
    size_t n_placed; /* the rest of the pool is too little for a minibatch, and joins the next */
} whole;

static tutti_status start(void *state, tt_orders *orders, const tt_read_plan *plan,
                          uint64_t *n_samples) {
    whole *w = state;
    tt_sequence_order *order = &orders->of_sequences;
    size_t n_sequences = plan->packing.n_sequences;
    /* A minibatch that is counted in samples is hardly ever full, so none counts as partial. */
    bool drops = n_sequences && plan->order == TT_TRAINING_ORDER && orders->drops_last_partial;
    TT_TRY(tt_supply_start(&w->supply, order, plan, drops ? n_sequences : 1, n_samples));
    w->capacity = n_sequences ? n_sequences : plan->minibatch_size;
    w->groups = order->kind == TT_FULL_SHUFFLE || order->kind == TT_ROLLING_SHUFFLE;
    return TUTTI_OK;
}

static uint64_t weight(const whole *w, size_t index) {
    return w->supply.plan.packing.n_sequences ? 1 : w->pool.items[index].pick.length;
}

static uint64_t count_samples(const whole *w, tt_range run) {
    uint64_t n_samples = 0;
    for (size_t i = run.begin; i < run.end; i++)
        n_samples += w->pool.items[i].pick.length;
    return n_samples;
}

static tutti_status fill(whole *w) {
    w->pool.count -= w->n_placed;
    if (w->pool.count)
        memmove(w->pool.items, w->pool.items + w->n_placed, w->pool.count * sizeof(pooled));
    uint64_t most_samples = w->supply.order->chunks->window / POOLS_IN_WINDOW;
    uint64_t load = 0, n_samples = 0;
    for (size_t i = 0; tt_supply_lasts(&w->supply); i++) {
        if (i == w->pool.count) TT_TRY(TT_PUSH(&w->pool, (pooled){tt_supply_take(&w->supply)}));
        load += weight(w, i);
        n_samples += w->pool.items[i].pick.length;
        bool is_full = load / POOL_MINIBATCHES >= w->capacity || n_samples >= most_samples;
        if (is_full && load > w->capacity) break;
    }
    return TUTTI_OK;
}

static int by_rank(const void *left, const void *right) {
    const pooled *a = left, *b = right;
    return a->rank != b->rank ? tt_compare(a->rank, b->rank)
                              : tt_compare(a->pick.ordinal, b->pick.ordinal);
}

static void sort(whole *w, tt_range run) {
    qsort(w->pool.items + run.begin, run.end - run.begin, sizeof(pooled), by_rank);
}

/* Each lane is sorted by itself and then they take turns, so that a minibatch draws evenly on all.
 * The direction alternates, or the shortest sequences would be left over from pool to pool. */
static void group_by_length(whole *w) {
    pooled *pool = w->pool.items;
    tt_range all = {0, w->pool.count};
    for (size_t i = 0; i < all.end; i++) {
        tt_pick pick = pool[i].pick;
        pool[i].rank = (uint64_t)pick.lane << 32 | (w->n_pools % 2 ? pick.length : ~pick.length);
    }
    sort(w, all);
    tt_balance balance = {0};
    size_t heads[TT_MOST_LANES] = {0};
    for (size_t i = all.end; i-- > 0;) {
        heads[pool[i].pick.lane] = i;
        tt_balance_expect(&balance, pool[i].pick.lane, pool[i].pick.length);
    }
    for (size_t turn = 0; turn < all.end; turn++) {
        pooled *next = &pool[heads[tt_balance_next(&balance)]++];
        tt_balance_record(&balance, next->pick.lane, next->pick.length);
        next->rank = turn;
    }
    sort(w, all);
}

/* Without lanes to keep to, the longest sequence goes first, and each to the lighter side. */
static void deal_out(whole *w, tt_range minibatch, uint64_t n_samples) {
    pooled *pool = w->pool.items;
    for (size_t i = minibatch.begin; i < minibatch.end; i++)
        pool[i].rank = ~pool[i].pick.length;
    sort(w, minibatch);
    tt_balance balance = {0};
    for (size_t lane = 0; lane < TT_MOST_LANES; lane++)
        tt_balance_expect(&balance, lane, n_samples);
    for (size_t i = minibatch.begin; i < minibatch.end; i++) {
        pool[i].rank = tt_balance_next(&balance);
        tt_balance_record(&balance, pool[i].rank, pool[i].pick.length);
    }
}

/* A sequence that straddles parts goes to the one nearest its lane, if an eighth of it lies there.
 * Moving it would gain little time, and make a second worker read its whole chunk. */
static uint32_t choose_part(const whole *w, tt_pick pick, uint64_t start, uint64_t n_samples) {
    size_t n_parts = w->supply.n_parts, n_lanes = w->supply.order->n_lanes;
    if (n_lanes == 1) return tt_part_at(start, pick.length, n_samples, n_parts);
    uint32_t first = tt_part_at(8 * start + pick.length, 0, 8 * n_samples, n_parts);
    uint32_t last = tt_part_at(8 * start + 7 * (uint64_t)pick.length, 0, 8 * n_samples, n_parts);
    return (uint32_t)tt_min(tt_max(tt_part_at(pick.lane, 1, n_lanes, n_parts), first), last);
}

/* The sequences stand in the order of their lanes, and are cut into parts of equal samples. So any
 * run of parts misses its due by under a sequence at each end, and by half a one without lanes. */
static void divide(whole *w, tt_range minibatch) {
    pooled *pool = w->pool.items;
    uint64_t n_samples = count_samples(w, minibatch), start = 0;
    for (size_t i = minibatch.begin; i < minibatch.end; i++)
        pool[i].rank = pool[i].pick.lane;
    if (w->supply.order->n_lanes == 1 && w->supply.plan.order != TT_FILE_ORDER)
        deal_out(w, minibatch, n_samples);
    sort(w, minibatch);
    for (size_t i = minibatch.begin; i < minibatch.end; start += pool[i++].pick.length)
        pool[i].part = choose_part(w, pool[i].pick, start, n_samples);
}

static tutti_status cut(whole *w) {
    w->minibatches.count = w->n_served = w->n_placed = 0;
    while (w->n_placed < w->pool.count) {
        tt_range run = {w->n_placed, w->n_placed + 1};
        uint64_t load = weight(w, run.begin);
        while (run.end < w->pool.count && load + weight(w, run.end) <= w->capacity)
            load += weight(w, run.end++);
        if (run.end == w->pool.count && load < w->capacity && tt_supply_lasts(&w->supply)) break;
        divide(w, run);
        TT_TRY(TT_PUSH(&w->minibatches, run));
        w->n_placed = run.end;
    }
    return TUTTI_OK;
}

/* The plan's last minibatch, which may be short, stays last. */
static void shuffle_minibatches(whole *w) {
    uint64_t key = tt_pass_key(w->supply.order->seed, w->supply.next, TT_FOR_POOLS);
    tt_range *minibatches = w->minibatches.items;
    for (size_t n = w->minibatches.count - !tt_supply_lasts(&w->supply); n > 1; n--) {
        tt_range *other = &minibatches[tt_random(key, n) % n], swapped = *other;
        *other = minibatches[n - 1];
        minibatches[n - 1] = swapped;
    }
}

static tutti_status next_pool(whole *w) {
    TT_TRY(fill(w));
    if (w->groups) group_by_length(w);
    TT_TRY(cut(w));
    if (w->groups) shuffle_minibatches(w);
    w->n_pools++;
    return TUTTI_OK;
}

static tutti_status skip(void *state, uint64_t n_minibatches) {
    whole *w = state;
    for (; n_minibatches > 0 && tt_supply_lasts(&w->supply); n_minibatches -= w->n_served) {
        TT_TRY(next_pool(w));
        w->n_served = tt_min(n_minibatches, w->minibatches.count);
    }
    return TUTTI_OK;
}

static tutti_status choose(void *state, tt_selection *selection) {
    whole *w = state;
    if (w->n_served == w->minibatches.count) {
        if (!tt_supply_lasts(&w->supply)) return TUTTI_OK;
        TT_TRY(next_pool(w));
    }
    tt_range run = w->minibatches.items[w->n_served++];
    selection->n_global_rows = count_samples(w, run);
    for (const pooled *p = w->pool.items + run.begin; p < w->pool.items + run.end; p++)
        if (tt_range_holds(w->supply.own_parts, p->part))
            TT_TRY(TT_PUSH(&selection->pieces, tt_supply_piece(&w->supply, p->pick, p->part)));
    return TUTTI_OK;
}

static uint64_t foresee(void *state, tt_window *window) {
    const whole *w = state;
    const pooled *pool = w->pool.items;
    for (size_t m = w->n_served; m < w->minibatches.count; m++)
        for (size_t i = w->minibatches.items[m].begin; i < w->minibatches.items[m].end; i++)
            if (tt_range_holds(w->supply.own_parts, pool[i].part))
                tt_supply_want(&w->supply, pool[i].pick, window);
    for (size_t i = w->n_placed; i < w->pool.count; i++)
        tt_supply_expect(&w->supply, pool[i].pick, window);
    return tt_supply_foresee(&w->supply, window);
}

static void release(void *state) {
    whole *w = state;
    free(w->pool.items);
    free(w->minibatches.items);
}

const tt_chooser tt_whole_chooser = {.state_size = sizeof(whole),
                                     .gives_sequences = true,
                                     .start = start,
                                     .skip = skip,
                                     .choose = choose,
                                     .foresee = foresee,
                                     .release = release};

/* Properties of whole and truncated sequences, on corpora whose frames hold their own ids. */
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "data/fixtures.h"
#include "data/index/corpus.h"

enum { N_SEEDS = 24, WINDOW = 16384 };

/* A sequence, or part of one, as a batch shows it. Slots and slices count over all shares. */
typedef struct part {
    uint64_t minibatch, number, key, first_frame, length, slot, slice;
} part;

typedef struct parts {
    part *items;
    size_t count, n_minibatches;
    uint64_t n_samples;
} parts;

static void take_batch(const tutti_reader *reader, const tt_batch *batch, size_t first_slot,
                       parts *all) {
    const uint32_t *starts = batch->starts[0];
    assert_int_equal(starts[batch->n_sequences], batch->n_rows);
    for (size_t i = 0; i < batch->n_sequences; i++) {
        const tt_sequence *s = &batch->sequences[i];
        assert_int_equal(strtoul(s->name + 1, NULL, 10), s->number);
        assert_true(s->slot < tt_max(batch->n_slots, 1));
        assert_true(s->slice < tt_slices_own(batch->slices));
        uint64_t first_id = tt_reader_corpus(reader)->starts[s->number] + s->first_frame;
        for (size_t row = starts[i]; row < starts[i + 1]; row++)
            assert_int_equal(((const float *)batch->columns[0])[row], first_id + row - starts[i]);
        all->items[all->count++] = (part){all->n_minibatches,
                                          s->number,
                                          s->key,
                                          s->first_frame,
                                          starts[i + 1] - starts[i],
                                          first_slot + s->slot,
                                          batch->slices.mine.begin + s->slice};
    }
}

/* The parts of all shares, minibatch by minibatch, and within each share by share. */
static parts read_parts(tutti_reader *reader, tt_read_plan plan) {
    plan.needs_sequences = true;
    plan.n_shares = tt_max(plan.n_shares, 1);
    parts all = {0};
    size_t *unseen = NULL, first_slot = 0;
    for (plan.share = 0; plan.share < plan.n_shares; plan.share++) {
        assert_ok(tt_reader_start(reader, &plan, &all.n_samples));
        if (!all.items) all.items = test_memory(all.n_samples + 1, sizeof(part));
        if (!unseen) unseen = test_memory(all.n_samples + 1, sizeof *unseen);
        const tt_batch *batch = NULL;
        uint64_t n_global_rows = 0;
        for (all.n_minibatches = 0;; all.n_minibatches++) {
            assert_ok(tt_reader_next(reader, &batch));
            if (batch->n_global_rows == 0) break;
            n_global_rows += batch->n_global_rows;
            assert_true(n_global_rows <= all.n_samples);
            unseen[all.n_minibatches] += (plan.share ? 0 : batch->n_global_rows) - batch->n_rows;
            take_batch(reader, batch, first_slot, &all);
        }
        assert_int_equal(n_global_rows, all.n_samples);
        first_slot += batch->n_slots;
    }
    size_t *places = test_memory(all.n_minibatches + 1, sizeof *places);
    part *sorted = test_memory(all.count + 1, sizeof(part));
    for (size_t i = 0; i < all.count; i++)
        places[all.items[i].minibatch + 1]++;
    for (size_t m = 0; m < all.n_minibatches; m++) {
        assert_int_equal(unseen[m], 0);
        places[m + 1] += places[m];
    }
    for (size_t i = 0; i < all.count; i++)
        sorted[places[all.items[i].minibatch]++] = all.items[i];
    all.items = sorted;
    return all;
}

/* Whole by frames, whole by number, or truncated to at least six slots. */
static tt_read_plan random_plan(uint64_t seed, uint64_t first_sample, uint64_t n_samples) {
    tt_read_plan plan = {seed % 5 == 4 ? TT_STORAGE_ORDER : TT_TRAINING_ORDER, first_sample,
                         n_samples, 42 + draw(seed, 2, 150)};
    if (seed / N_SEEDS == 1) plan.packing.n_sequences = draw(seed, 3, 20);
    if (seed / N_SEEDS == 2) plan.packing.truncation = draw(seed, 3, 7);
    return plan;
}

enum { N_CASES = 3 * N_SEEDS };

static void adjoining_plans_have_each_frame_once_a_pass(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_CASES; seed++) {
        tutti_reader *reader = random_reader(seed % N_SEEDS);
        const tt_corpus *corpus = tt_reader_corpus(reader);
        uint64_t n = corpus->n_samples, cut = draw(seed, 4, 2 * n) - 1, first = (seed << 33) * n;
        parts halves[] = {read_parts(reader, random_plan(seed, first, cut)),
                          read_parts(reader, random_plan(seed, first + cut, 2 * n - cut))};
        size_t *counts = test_memory(n, sizeof *counts);
        for (const parts *half = halves; half < halves + 2; half++)
            for (const part *p = half->items; p < half->items + half->count; p++)
                for (size_t t = 0; t < p->length; t++)
                    counts[corpus->starts[p->number] + p->first_frame + t]++;
        for (size_t id = 0; id < n; id++)
            assert_int_equal(counts[id], 2);
    }
}

static void shares_change_neither_minibatches_nor_slices(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_CASES; seed++) {
        tutti_reader *reader = random_reader(seed % N_SEEDS);
        uint64_t n = tt_reader_samples(reader);
        tt_read_plan plan =
            seed % 5 == 4 ? random_plan(seed, 0, n) : random_plan(seed, draw(seed, 4, 9000), 2000);
        plan.n_slices = draw(seed, 5, 2) == 1 ? 8 : 0;
        parts alone = read_parts(reader, plan);
        plan.n_shares = 1 + draw(seed, 6, 5);
        parts shared = read_parts(reader, plan);
        assert_int_equal(shared.count, alone.count);
        assert_memory_equal(shared.items, alone.items, alone.count * sizeof(part));
    }
}

/* A share misses its due by at most one sequence, and on average by a few percent. */
static void shares_have_equal_work(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 18; seed++) {
        enum { LONGEST = 40 };
        tutti_reader_options options = corpus_of_ids(seed, 3000, LONGEST);
        options.shuffle = seed % 3 > 0;
        options.window_samples = seed % 3 == 2 ? WINDOW : 0;
        tutti_reader *reader = open_reader(options);
        size_t n_shares = seed < 9 ? 2 + seed / 3 : 2U << (seed / 3 - 3);
        tt_read_plan plan = {
            TT_TRAINING_ORDER, 0,   30000, 200 * n_shares, seed % n_shares, n_shares,
            seed < 9 ? 0 : 16, true};
        uint64_t n = 0;
        assert_ok(tt_reader_start(reader, &plan, &n));
        double missed = 0;
        const tt_batch *batch = NULL;
        do {
            assert_ok(tt_reader_next(reader, &batch));
            double due = (double)batch->n_global_rows / (double)n_shares;
            assert_close((double)batch->n_rows, due, LONGEST);
            missed += fabs((double)batch->n_rows - due);
        } while (batch->n_global_rows);
        assert_close(missed * (double)n_shares / (double)n, 0, 0.07);
    }
}

/* The share of a minibatch that padding to its longest sequence would add, on average. */
static double raggedness(const parts *all) {
    uint64_t padded = 0, longest = 0, count = 0;
    for (const part *p = all->items; p < all->items + all->count; p++) {
        longest = tt_max(longest, p->length);
        count++;
        if (p + 1 < all->items + all->count && p[1].minibatch == p->minibatch) continue;
        padded += longest * count;
        longest = count = 0;
    }
    return (double)padded / (double)all->n_samples - 1;
}

static void only_shuffled_training_groups_by_length(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(1, 4000, 40);
    tutti_reader *reader = open_reader(options);
    uint64_t n = tt_reader_samples(reader);
    parts grouped = read_parts(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, n, 400});
    assert_close(raggedness(&grouped), 0, 0.2);
    assert_in_range(grouped.n_minibatches, n / 400, n / 380);
    size_t n_turns = 0;
    uint64_t *lengths = test_memory(grouped.n_minibatches, sizeof *lengths);
    for (size_t i = 0; i < grouped.count; i++)
        lengths[grouped.items[i].minibatch] = grouped.items[i].length;
    for (size_t m = 2; m < grouped.n_minibatches; m++)
        n_turns += (lengths[m] > lengths[m - 1]) != (lengths[m - 1] > lengths[m - 2]);
    assert_true(n_turns > grouped.n_minibatches / 2);

    parts stored = read_parts(reader, (tt_read_plan){TT_STORAGE_ORDER, 0, n, .minibatch_size = 1,
                                                     .packing.n_sequences = 16});
    for (size_t i = 0; i < stored.count; i++)
        assert_int_equal(stored.items[i].number / 16, stored.items[i].minibatch);
    options.window_samples = 4 * WINDOW;
    grouped = read_parts(open_reader(options), (tt_read_plan){TT_TRAINING_ORDER, 0, n, 400});
    assert_true(raggedness(&grouped) < 0.6 * raggedness(&stored));
}

static void a_minibatch_holds_what_fits_and_at_least_one(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        uint64_t size = draw(seed, 2, 30), load = 0;
        parts all = read_parts(random_reader(seed), (tt_read_plan){TT_FILE_ORDER, 0, 900, size});
        for (size_t i = 1; i < all.count; i++) {
            load += all.items[i - 1].length;
            bool fits = load + all.items[i].length <= size;
            assert_int_equal(all.items[i].minibatch, all.items[i - 1].minibatch + !fits);
            assert_true(all.items[i].number == all.items[i - 1].number + 1 || !all.items[i].number);
            if (!fits) load = 0;
        }
    }
}

static void only_a_count_of_sequences_can_be_partial(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(1, 1003, 9);
    options.drop_last_partial = true;
    tutti_reader *reader = open_reader(options);
    tt_read_plan plan = {TT_TRAINING_ORDER, 0, tt_reader_samples(reader), 64};
    assert_int_equal(read_parts(reader, plan).count, 1003);
    plan.packing.n_sequences = 10;
    parts all = read_parts(reader, plan);
    assert_int_equal(all.count, 1000);
    for (size_t i = 0; i < all.count; i++)
        assert_int_equal(all.items[i].minibatch, i / 10);
}

static void keys_follow_the_pass_and_the_utterance(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(corpus_of_ids(1, 50, 9));
    uint64_t n = tt_reader_samples(reader);
    parts stored = read_parts(reader, (tt_read_plan){TT_FILE_ORDER, 0, 2 * n, 30});
    parts cut = read_parts(reader, (tt_read_plan){TT_TRAINING_ORDER, n, n, 9, .packing = {0, 3}});
    for (const part *p = cut.items; p < cut.items + cut.count; p++) {
        assert_int_equal(p->key, stored.items[50 + p->number].key);
        assert_int_not_equal(p->key, stored.items[p->number].key);
    }
}

/* The rule as CNTK states it: top up each slot in turn beyond T frames, then take T from each. */
static void slots_fill_as_in_cntk(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        tutti_reader_options options = corpus_of_ids(seed, draw(seed, 0, 90), 12);
        options.shuffle = false;
        tutti_reader *reader = open_reader(options);
        const tt_corpus *corpus = tt_reader_corpus(reader);
        size_t n_slots = draw(seed, 1, 5), steps = draw(seed, 2, 8), next = 0;
        parts all = read_parts(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, corpus->n_samples,
                                                      n_slots * steps + steps / 2,
                                                      .packing.truncation = steps});
        const part *p = all.items, *end = p + all.count;
        uint64_t waiting[5][24] = {{0}}, n_waiting[5] = {0};
        for (size_t turn = 0; turn < all.n_minibatches * n_slots; turn++) {
            size_t slot = turn % n_slots, n_taken = 0;
            for (; n_waiting[slot] <= steps && next < corpus->n_utterances; next++)
                for (uint64_t id = corpus->starts[next]; id < corpus->starts[next + 1]; id++)
                    waiting[slot][n_waiting[slot]++] = id;
            for (; p < end && p->minibatch == turn / n_slots && p->slot == slot; p++)
                for (size_t t = 0; t < p->length; t++)
                    assert_int_equal(corpus->starts[p->number] + p->first_frame + t,
                                     waiting[slot][n_taken++]);
            assert_int_equal(n_taken, tt_min(steps, n_waiting[slot]));
            n_waiting[slot] -= n_taken;
            memmove(waiting[slot], waiting[slot] + n_taken, n_waiting[slot] * sizeof(uint64_t));
        }
        assert_ptr_equal(p, end);
    }
}

static void an_utterance_stays_in_its_slot(void **state) {
    (void)state;
    for (uint64_t seed = N_CASES - N_SEEDS; seed < N_CASES; seed++) {
        tutti_reader *reader = random_reader(seed % N_SEEDS);
        tt_read_plan plan = random_plan(seed, 77, 3000);
        plan.n_shares = draw(seed, 4, 3);
        parts all = read_parts(reader, plan);
        part *last = test_memory(plan.minibatch_size, sizeof(part));
        for (const part *p = all.items; p < all.items + all.count; last[p->slot] = *p, p++) {
            const part *before = &last[p->slot];
            uint64_t reached = before->first_frame + before->length;
            bool goes_on = before->length &&
                           reached < tt_utterance_length(tt_reader_corpus(reader), before->number);
            assert_int_equal(p->first_frame, goes_on ? reached : 0);
            if (goes_on)
                assert_true(p->key == before->key && p->minibatch == before->minibatch + 1);
        }
    }
}

static void a_share_reads_mostly_its_own_lanes(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(7, 20000, 15);
    options.window_samples = WINDOW;
    uint64_t n = tt_reader_samples(open_reader(options));
    for (size_t i = 0; i < 12; i++) {
        size_t kind = i % 4, n_shares = i < 4 ? 1 : 2 + i / 4;
        tt_read_plan plan = {kind == 3 ? TT_STORAGE_ORDER : TT_TRAINING_ORDER,
                             0,
                             n,
                             256,
                             n_shares / 2,
                             n_shares,
                             .needs_sequences = true,
                             .packing = {kind == 1 ? 32 : 0, kind == 2 ? 20 : 0}};
        tt_read_counts cost = cost_of(options, plan);
        double own = 1 / (double)n_shares;
        assert_in_range(cost.frames_loaded, 0.9 * own * (double)n, (own + 0.15) * (double)n);
        assert_in_range(cost.most_frames_held, 1, 2 * (own + 0.1) * WINDOW);
    }
}

static bool gives_sequences(tutti_reader_options options, tt_read_plan plan) {
    tutti_reader *reader = open_reader(options);
    plan.n_samples = plan.minibatch_size = plan.n_shares = 1;
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &plan, &(uint64_t){0}));
    assert_ok(tt_reader_next(reader, &batch));
    return batch->starts;
}

static void gives_frames_where_they_serve(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(1, 9, 5);
    assert_false(gives_sequences(options, (tt_read_plan){TT_TRAINING_ORDER}));
    assert_true(gives_sequences(options, (tt_read_plan){TT_FILE_ORDER}));
    assert_true(gives_sequences(options, (tt_read_plan){TT_STORAGE_ORDER, .needs_sequences = 1}));
    options.frame_mode = false;
    assert_true(gives_sequences(options, (tt_read_plan){TT_TRAINING_ORDER}));
    assert_false(gives_sequences(options, (tt_read_plan){TT_STORAGE_ORDER}));
    options = corpus_of_ids(1, 9, 1);
    options.frame_mode = false;
    assert_false(gives_sequences(options, (tt_read_plan){TT_TRAINING_ORDER}));
}

static void refuses_what_cannot_be_truncated(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(corpus_of_ids(1, 9, 5));
    tt_read_plan plan = {TT_TRAINING_ORDER, 0, 9, 59, 0, 3, .packing.truncation = 20};
    uint64_t n = 0;
    assert_fails(tt_reader_start(reader, &plan, &n), TUTTI_ERR_USAGE, "set frameMode = false");
    plan.needs_sequences = true;
    assert_fails(tt_reader_start(reader, &plan, &n), TUTTI_ERR_USAGE,
                 "3 workers cannot share 2 parallel sequences");
    plan.packing.n_sequences = 3;
    assert_ok(tt_reader_start(reader, &plan, &n));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(adjoining_plans_have_each_frame_once_a_pass),
        data_test(shares_change_neither_minibatches_nor_slices),
        data_test(shares_have_equal_work),
        data_test(only_shuffled_training_groups_by_length),
        data_test(a_minibatch_holds_what_fits_and_at_least_one),
        data_test(only_a_count_of_sequences_can_be_partial),
        data_test(keys_follow_the_pass_and_the_utterance),
        data_test(slots_fill_as_in_cntk),
        data_test(an_utterance_stays_in_its_slot),
        data_test(a_share_reads_mostly_its_own_lanes),
        data_test(gives_frames_where_they_serve),
        data_test(refuses_what_cannot_be_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

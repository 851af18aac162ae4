/* Properties of the sample order, on corpora whose frames hold their own ids. */
#include <stdlib.h>

#include "data/fixtures.h"

enum { N_SEEDS = 24 };

static void assert_counts(const rows *all, size_t n_ids, size_t times) {
    size_t *counts = test_memory(n_ids, sizeof *counts);
    assert_int_equal(all->count, n_ids * times);
    for (size_t i = 0; i < all->count; i++) {
        assert_in_range((size_t)all->columns[0][i], 0, n_ids - 1);
        counts[(size_t)all->columns[0][i]]++;
    }
    for (size_t id = 0; id < n_ids; id++)
        assert_int_equal(counts[id], times);
}

static void assert_same_rows(const rows *part, const rows *whole, size_t from) {
    assert_int_equal(part->count + from, whole->count);
    assert_memory_equal(part->columns[0], whole->columns[0] + from, part->count * sizeof(float));
    assert_memory_equal(part->keys, whole->keys + from, part->count * sizeof(uint64_t));
}

static void every_pass_has_every_sample_once(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        tutti_reader *reader = random_reader(seed);
        uint64_t n = tt_reader_samples(reader), size = 20 + draw(seed, 2, 200);
        for (tt_read_order order = TT_TRAINING_ORDER; order <= TT_FILE_ORDER; order++) {
            rows pass = read_plan(reader, (tt_read_plan){order, (seed << 33) * n, n, size});
            assert_counts(&pass, n, 1);
            rows passes = read_plan(reader, (tt_read_plan){order, n, 3 * n, size});
            assert_counts(&passes, n, 3);
        }
    }
}

static void shares_do_not_change_the_rows(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 2 * N_SEEDS; seed++) {
        tutti_reader *reader = random_reader(seed / 2);
        tt_read_plan plan = {seed % 2 ? TT_STORAGE_ORDER : TT_TRAINING_ORDER, draw(seed, 2, 9000),
                             draw(seed, 3, 3000), draw(seed, 4, 150)};
        rows alone = read_plan(reader, plan);
        plan.n_shares = 1 + draw(seed, 5, 6);
        rows shared = read_plan(reader, plan);
        assert_same_rows(&shared, &alone, 0);
    }
}

static void seeking_equals_skipping(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        uint64_t size = 20 + draw(seed, 2, 100), skipped = size * draw(seed, 3, 40);
        tt_read_plan plan = {TT_TRAINING_ORDER, 5, skipped + 777, size};
        rows whole = read_plan(random_reader(seed), plan);
        plan.first_sample += skipped;
        plan.n_samples -= skipped;
        rows rest = read_plan(random_reader(seed), plan);
        assert_same_rows(&rest, &whole, skipped);
    }
}

static void epochs_of_any_minibatch_size_slice_one_stream(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        tutti_reader *reader = random_reader(seed);
        uint64_t n = tt_reader_samples(reader), cut = draw(seed, 2, n) - 1, sum = 0;
        rows whole = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, n, 64});
        rows parts[] = {read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, cut, 37}),
                        read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, cut, n - cut, 101})};
        for (size_t i = 0; i < n; i++)
            sum += whole.keys[i] - (i < cut ? parts[0].keys[i] : parts[1].keys[i - cut]);
        assert_int_equal(sum, 0);
    }
}

static void a_plan_can_be_abandoned_anywhere(void **state) {
    (void)state;
    tutti_reader *reader = random_reader(10);
    tt_read_plan plan = {TT_TRAINING_ORDER, 0, 500, 50, 0, 1};
    rows expected = read_plan(reader, plan);
    for (uint64_t i = 0; i < 40; i++) {
        uint64_t n = 0;
        tt_read_plan other = {(tt_read_order)(i % 3), 997 * i, 100000, 1 + 9 * i, 0, 1};
        assert_ok(tt_reader_start(reader, &other, &n));
        const tt_batch *batch = NULL;
        for (uint64_t taken = 0; taken < i % 5; taken++)
            assert_ok(tt_reader_next(reader, &batch));
        rows again = read_plan(reader, plan);
        assert_same_rows(&again, &expected, 0);
    }
}

static void only_training_drops_a_short_minibatch(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(1, 25, 1);
    options.drop_last_partial = true;
    tutti_reader *reader = open_reader(options);
    assert_int_equal(read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, 25, 10}).count, 20);
    assert_int_equal(read_plan(reader, (tt_read_plan){TT_STORAGE_ORDER, 0, 25, 10}).count, 25);
}

static void keys_follow_the_pass_and_the_sample(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(corpus_of_ids(1, 100, 1));
    rows stored = read_plan(reader, (tt_read_plan){TT_STORAGE_ORDER, 0, 200, 7});
    rows shuffled = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, 200, 9});
    for (size_t i = 0; i < 200; i++) {
        assert_close(stored.columns[0][i], (double)(i % 100), 0);
        assert_int_equal(shuffled.keys[i],
                         stored.keys[i / 100 * 100 + (size_t)shuffled.columns[0][i]]);
        assert_int_not_equal(stored.keys[i], stored.keys[(i + 100) % 200]);
    }
}

/* Over many passes, a fair shuffle puts each sample in each place equally often. */
static void a_full_shuffle_is_uniform(void **state) {
    (void)state;
    enum { N = 12, PASSES = 3000, DEGREES = (N - 1) * (N - 1) };
    rows all = read_plan(open_reader(corpus_of_ids(1, N, 1)),
                         (tt_read_plan){TT_TRAINING_ORDER, 0, (size_t)N * PASSES, 4096});
    double counts[N][N] = {{0}}, expected = (double)PASSES / N, chi_square = 0;
    for (size_t i = 0; i < all.count; i++)
        counts[i % N][(size_t)all.columns[0][i]]++;
    for (size_t i = 0; i < (size_t)N * N; i++)
        chi_square += pow(counts[i / N][i % N] - expected, 2) / expected;
    assert_close(chi_square * (N - 1) / N, DEGREES, 4 * sqrt(2 * DEGREES));
}

enum { WINDOW = 8192 };

/* About twenty windows. */
static tutti_reader_options large_corpus(void) {
    tutti_reader_options options = corpus_of_ids(7, 20000, 15);
    options.window_samples = WINDOW;
    return options;
}

static void a_rolling_shuffle_mixes_the_corpus(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(large_corpus());
    uint64_t n = tt_reader_samples(reader), n_near = 0, n_repeated = 0;
    rows all = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, 2 * n, 256});
    const float *ids = all.columns[0];
    for (size_t i = 1; i < n; i++) {
        n_near += fabsf(ids[i] - ids[i - 1]) == 1;
        n_repeated += ids[i] == ids[n + i];
    }
    assert_in_range(n_near, 0, n / 50);
    assert_in_range(n_repeated, 0, n / 1000);
    for (size_t first = 0; first + 256 <= n; first += 256) {
        double mean = 0;
        for (size_t i = first; i < first + 256; i++)
            mean += ids[i] / 256.0;
        assert_close(mean / (double)n, 0.5, 0.2);
    }
}

static void a_share_reads_and_holds_only_its_part(void **state) {
    (void)state;
    tutti_reader_options options = large_corpus();
    uint64_t n = tt_reader_samples(open_reader(options));
    for (tt_read_order order = TT_TRAINING_ORDER; order <= TT_STORAGE_ORDER; order++)
        for (size_t n_shares = 1; n_shares <= 4; n_shares++) {
            tt_read_counts cost =
                cost_of(options, (tt_read_plan){order, 0, n, 256, n_shares / 2, n_shares});
            assert_in_range(cost.frames_loaded, n / n_shares - 256,
                            1.25 * (double)n / (double)n_shares);
            assert_in_range(cost.most_frames_held, 1, 2.0 * WINDOW / (double)n_shares);
        }
}

static void seeking_reads_nothing_that_it_skips(void **state) {
    (void)state;
    tt_read_plan plan = {TT_TRAINING_ORDER, (UINT64_C(1) << 40) + 100000, 256, 256, 0, 1};
    assert_in_range(cost_of(large_corpus(), plan).frames_loaded, 256, 2 * WINDOW);
}

static void part_of_a_pass_in_storage_order_is_its_start(void **state) {
    (void)state;
    rows all =
        read_plan(open_reader(large_corpus()), (tt_read_plan){TT_STORAGE_ORDER, 0, 30001, 500});
    assert_counts(&all, 30001, 1);
}

static void data_that_fits_the_window_is_read_once(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(corpus_of_ids(1, 300, 9));
    uint64_t n = tt_reader_samples(reader);
    read_pass(reader);
    read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, 3 * n, 64});
    assert_int_equal(tt_reader_counts(reader).frames_loaded, n);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(every_pass_has_every_sample_once),
        data_test(shares_do_not_change_the_rows),
        data_test(seeking_equals_skipping),
        data_test(epochs_of_any_minibatch_size_slice_one_stream),
        data_test(a_plan_can_be_abandoned_anywhere),
        data_test(only_training_drops_a_short_minibatch),
        data_test(keys_follow_the_pass_and_the_sample),
        data_test(a_full_shuffle_is_uniform),
        data_test(a_rolling_shuffle_mixes_the_corpus),
        data_test(a_share_reads_and_holds_only_its_part),
        data_test(seeking_reads_nothing_that_it_skips),
        data_test(part_of_a_pass_in_storage_order_is_its_start),
        data_test(data_that_fits_the_window_is_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Entering a plan at any minibatch, as a resumed run does. */
#include <stdlib.h>

#include "fixtures.h"

typedef struct served {
    TT_ARRAY(uint64_t) digests; /* of each minibatch: what it holds, and in which slots */
    uint64_t n_samples;
} served;

static uint64_t digest_of(const tt_batch *batch) {
    uint64_t digest = batch->n_global_rows + 1000 * batch->first_slot;
    for (size_t i = 0; !batch->starts && i < batch->n_rows; i++)
        digest = 31 * digest + batch->row_keys[i];
    for (size_t i = 0; i < batch->n_sequences; i++) {
        const tt_sequence *s = &batch->sequences[i];
        digest = 31 * digest + s->key + 7 * (uint64_t)s->first_frame + s->slot;
    }
    return digest + batch->n_rows;
}

static served serve(tutti_reader *reader, tt_read_plan plan) {
    served all = {0};
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &plan, &all.n_samples));
    for (;;) {
        assert_ok(tt_reader_next(reader, &batch));
        if (batch->n_global_rows == 0) return all;
        assert_ok(TT_PUSH(&all.digests, digest_of(batch)));
    }
}

static const tt_packing packings[] = {{0, 0}, {3, 0}, {4, 5}};

/* Frames, and then each packing of sequences. */
static tt_read_plan plan_of_kind(size_t kind, uint64_t first_sample, uint64_t n_samples) {
    return (tt_read_plan){TT_TRAINING_ORDER,
                          first_sample,
                          n_samples,
                          .minibatch_size = 37,
                          .n_shares = 1,
                          .needs_sequences = kind > 0,
                          .packing = packings[kind ? kind - 1 : 0]};
}

static void what_follows_the_skipped_minibatches_is_unchanged(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        tutti_reader_options options = corpus_of_ids(seed, 20 + draw(seed, 1, 100), 30);
        options.window_samples = seed % 3 ? draw(seed, 2, 1500) : 0;
        tutti_reader *reader = open_reader(options);
        tt_read_plan plan = plan_of_kind(seed % 4, draw(seed, 3, 3000), 500 + draw(seed, 4, 3000));
        plan.n_shares = draw(seed, 5, 3);
        plan.share = draw(seed, 6, plan.n_shares) - 1;
        served whole = serve(reader, plan);
        size_t count = whole.digests.count, skips[] = {1, draw(seed, 7, count), count, count + 5};
        for (size_t i = 0; i < TT_COUNT(skips); i++) {
            plan.n_skipped = skips[i];
            served rest = serve(reader, plan);
            assert_int_equal(rest.n_samples, whole.n_samples);
            assert_int_equal(rest.digests.count, count - tt_min(count, skips[i]));
            for (size_t k = 0; k < rest.digests.count; k++)
                assert_true(rest.digests.items[k] == whole.digests.items[skips[i] + k]);
            free(rest.digests.items);
        }
        free(whole.digests.items);
    }
}

static void skipped_data_is_not_read(void **state) {
    (void)state;
    tutti_reader_options options = corpus_of_ids(1, 1500, 20);
    options.window_samples = 400;
    tutti_reader *reader = open_reader(options);
    uint64_t pass = tt_reader_samples(reader);
    for (size_t kind = 0; kind <= TT_COUNT(packings); kind++) {
        tt_read_plan plan = plan_of_kind(kind, 0, pass);
        served whole = serve(reader, plan);
        plan.n_skipped = whole.digests.count * 99 / 100;
        assert_in_range(cost_of(options, plan).frames_loaded, 1, pass / 4);
        free(whole.digests.items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(what_follows_the_skipped_minibatches_is_unchanged),
        data_test(skipped_data_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <math.h>

#include "base/text.h"
#include "data/fixtures.h"

enum { N_UTTERANCES = 3000, N_CLASSES = 4 };

static tutti_stream_options streams[2];

/* The corpus is sorted by class, which is the worst case for lanes. Class 3 never occurs. */
static int class_of(size_t utterance) {
    return utterance < 2700 ? 0 : utterance < 2940 ? 1 : 2;
}

/* In frame mode, every utterance of class 1 or 2 starts with a frame of class 0. */
static tutti_reader_options corpus(bool frame_mode, uint64_t window, tutti_sampling sampling) {
    tt_text script = {0}, labels = {0};
    size_t n = 0;
    if (frame_mode) tt_text_format(&labels, "#!MLF!#\n");
    for (size_t u = 0; u < N_UTTERANCES; u++) {
        size_t length = 2 + u % 7;
        tt_text_format(&script, "u%zu=ids.htk[%zu,%zu]\n", u, n, n + length - 1);
        if (frame_mode)
            tt_text_format(&labels, "u%zu\n0 1 0\n1 %zu %d\n.\n", u, length, class_of(u));
        else
            tt_text_format(&labels, "u%zu %d\n", u, class_of(u));
        n += length;
    }
    float *ids = test_memory(n, sizeof *ids);
    for (size_t i = 0; i < n; i++)
        ids[i] = (float)i;
    make_htk("ids.htk", (htk_spec){n, 1, ids});
    streams[0] = stream_from("ids", TUTTI_STREAM_HTK, script.bytes, 1);
    streams[1] = stream_from("labels", frame_mode ? TUTTI_STREAM_MLF : TUTTI_STREAM_TRANSCRIPT,
                             labels.bytes, N_CLASSES);
    streams[1].state_list.path = scratch_text("classes", "0\n1\n2\n3\n");
    tt_text_free(&script);
    tt_text_free(&labels);
    return (tutti_reader_options){streams,
                                  2,
                                  .shuffle = true,
                                  .window_samples = window,
                                  .frame_mode = frame_mode,
                                  .sampling = sampling};
}

typedef struct tally {
    double n, of_class[N_CLASSES];
    uint64_t id_sum;        /* of every row, weighted by its minibatch's number */
    double worst_minibatch; /* the largest share that class 0 had in a full one */
} tally;

static void add_share(tally *t, tutti_reader *reader, tt_read_plan plan) {
    uint64_t n_due = 0, n_found = 0;
    assert_ok(tt_reader_start(reader, &plan, &n_due));
    for (uint64_t number = 1;; number++) {
        const tt_batch *batch = NULL;
        assert_ok(tt_reader_next(reader, &batch));
        if (batch->n_global_rows == 0) break;
        n_found += batch->n_global_rows;
        double before = t->of_class[0];
        size_t n = tt_column_rows(batch, 1);
        t->n += (double)n;
        for (size_t i = 0; i < n; i++)
            t->of_class[((const int32_t *)batch->columns[1])[i]]++;
        for (size_t i = 0; i < batch->n_rows; i++)
            t->id_sum += number * (uint64_t)((const float *)batch->columns[0])[i];
        if (2 * batch->n_rows > plan.minibatch_size)
            t->worst_minibatch = fmax(t->worst_minibatch, (t->of_class[0] - before) / (double)n);
    }
    assert_int_equal(n_found, n_due);
}

static tally draw_passes(tutti_reader *reader, uint64_t n_passes, size_t n_shares) {
    tally t = {0};
    for (size_t share = 0; share < n_shares; share++)
        add_share(&t, reader,
                  (tt_read_plan){TT_TRAINING_ORDER, 0, n_passes * tt_reader_samples(reader), 1024,
                                 share, n_shares});
    return t;
}

static void classes_come_in_their_proportions(void **state) {
    (void)state;
    static const double weights[N_CLASSES] = {1, 0, 3, 5};
    static const struct {
        tutti_sampling sampling;
        double shares[N_CLASSES];
    } cases[] = {{{TUTTI_SAMPLE_BALANCED}, {1 / 3.0, 1 / 3.0, 1 / 3.0}},
                 {{TUTTI_SAMPLE_WEIGHTED, "Labels", weights, N_CLASSES}, {0.25, 0, 0.75}}};
    for (size_t i = 0; i < 4 * TT_COUNT(cases); i++) {
        tutti_reader *reader = open_reader(corpus(i & 1, i & 2 ? 3000 : 0, cases[i / 4].sampling));
        tally alone = draw_passes(reader, 3, 1);
        for (size_t c = 0; c < N_CLASSES; c++) {
            double share = cases[i / 4].shares[c];
            assert_close(alone.of_class[c] / alone.n, share, share > 0 ? 0.02 : 0);
        }
        assert_true(alone.worst_minibatch < 0.8);
        assert_int_equal(draw_passes(reader, 3, 3).id_sum, alone.id_sum);
        if (i & 2) assert_in_range(tt_reader_counts(reader).most_frames_held, 1, 2 * 3000);
    }
}

/* Of n draws from n, a share of 1/e is never drawn. */
static void uniform_draws_are_independent(void **state) {
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        tutti_reader_options options = corpus_of_ids(1, 6000, i & 1 ? 9 : 1);
        options.frame_mode = i & 1;
        options.window_samples = i & 2 ? 2000 : 0;
        options.sampling.kind = TUTTI_SAMPLE_UNIFORM;
        tutti_reader *reader = open_reader(options);
        uint64_t n = tt_reader_samples(reader), n_missed = n;
        rows all = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, n, 256});
        bool *seen = test_memory(n, sizeof *seen);
        for (size_t row = 0; row < all.count; row++) {
            n_missed -= !seen[(size_t)all.columns[0][row]];
            seen[(size_t)all.columns[0][row]] = true;
        }
        assert_int_equal(all.count, n);
        assert_close((double)n_missed / (double)n, exp(-1), 0.04);
        all = read_pass(reader);
        double sum = 0;
        for (size_t row = 0; row < all.count; row++)
            sum += all.columns[0][row];
        assert_close(sum, (double)(n * (n - 1)) / 2, 0);
    }
}

static void adjoining_epochs_make_one_stream(void **state) {
    (void)state;
    tutti_reader *reader =
        open_reader(corpus(false, 3000, (tutti_sampling){TUTTI_SAMPLE_BALANCED}));
    tally whole = draw_passes(reader, 2, 1), parts = {0};
    uint64_t n = 2 * tt_reader_samples(reader);
    for (size_t i = 0; i < 7; i++) {
        tt_range part = tt_share(n, i, 7);
        add_share(&parts, reader,
                  (tt_read_plan){TT_TRAINING_ORDER, part.begin, part.end - part.begin, 64, 0, 1});
    }
    assert_memory_equal(parts.of_class, whole.of_class, sizeof whole.of_class);
}

static void refuses_what_cannot_be_drawn(void **state) {
    (void)state;
    static const double unseen[] = {0, 0, 0, 1}, negative[] = {1, -1, 0, 0};
    static const struct {
        tutti_sampling sampling;
        const char *message;
    } cases[] = {
        {{TUTTI_SAMPLE_WEIGHTED, NULL, unseen, 3, "conf:9"},
         "conf:9: there are 3 label weights, but 4"},
        {{TUTTI_SAMPLE_WEIGHTED, NULL, unseen, 4}, "has a weight above 0"},
        {{TUTTI_SAMPLE_WEIGHTED, NULL, negative, 4}, "weight of class 1 is -1"},
        {{TUTTI_SAMPLE_BALANCED, "ids"}, "no stream of classes is named 'ids'"},
        {{TUTTI_SAMPLE_BALANCED, NULL, unseen, 4}, "only the label-weighted"},
    };
    tutti_reader_options options = corpus(true, 0, (tutti_sampling){0});
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        options.sampling = cases[i].sampling;
        assert_fails(try_reader(options), TUTTI_ERR_USAGE, cases[i].message);
    }
    options.shuffle = false;
    assert_fails(try_reader(options), TUTTI_ERR_USAGE, "shuffling must be on");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(classes_come_in_their_proportions),
        data_test(uniform_draws_are_independent),
        data_test(adjoining_epochs_make_one_stream),
        data_test(refuses_what_cannot_be_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/random.h"
#include "base/text.h"
#include "data/fixtures.h"

static tutti_stream_options streams[2];

static tutti_reader_options corpus(const char *text) {
    streams[0] = stream_from("x", TUTTI_STREAM_CTF_DENSE, text, 2);
    streams[1] = stream_of("labels", TUTTI_STREAM_CTF_SPARSE, streams[0].files->path, 3);
    streams[1].alias = "y";
    return (tutti_reader_options){streams, 2};
}

static void reads_every_spelling(void **state) {
    (void)state;
    const char *texts[] = {
        "|x 1 -2.5 |y 2:4\n|x 0.3 400 |y\n",
        ("\xEF\xBB\xBF|# note |# more\r\n\r\n|y 2:1 2:3\t|x\t+1. -25e-1|# c\r\n \r\n|z 9|x .3 "
         "4e+002|y"),
        "7 |x 1 -2.5 |y 2:4\n3|x 0.30000000000000000001 400|y 0:0\n|# the end",
        "7 |x 1 -2.5 |y 2:4\n|x 0.3 400 |y\n",
    };
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        rows all = read_pass(open_reader(corpus(texts[i])));
        assert_int_equal(all.count, 2);
        assert_floats(all.columns[0], 1, -2.5F, 0.3F, 400);
        assert_floats(all.columns[1], 0, 0, 4, 0, 0, 0);
    }
}

static void names_line_stream_and_cause(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"", "x holds no data"},
        {"\n|x 1 |y", "x:2: stream 'x': expected 2 values (its dimension), but found 1"},
        {"\n|x 1 2 3 |y", "conf:dim: "},
        {"\n|x 1 2 |y 3:1", "x:2: stream 'y': expected an index below 3"},
        {"\n|x 1 2 |y 1", "x:2: stream 'y' is sparse: expected index:value, but found '1'"},
        {"\n|x 1 nan |y", "x:2: stream 'x': expected a finite number, but found 'nan'"},
        {"\n|x 1 1e39 |y", "1e+39 is too large for a 32-bit float"},
        {"\n|x 1 1,5 |y", "found '1,5'"},
        {"\n|x 1 - |y", "found '-'"},
        {"\n|x 1 2", "x:2: expected a field '|y'"},
        {"\n|X 1 2", "x:2: expected a field '|x', but found '|X'"},
        {"\n|x 1 2 |x 1 2 |y", "x:2: stream 'x' has two samples"},
        {"\nstray |x 1 2 |y", "x:2: expected a sequence number"},
        {"\n7", "x:2: expected fields"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(try_reader(corpus(cases[i][0])), TUTTI_ERR_DATA, cases[i][1]);
}

static void skips_as_many_malformed_lines_as_allowed(void **state) {
    (void)state;
    tutti_reader_options options =
        corpus("1|y 0:9|x 9\n|x 1 2|y 1:1\n|x 9 9|y 7:1\n|x 3 4|y\n2|x|y\n3|x 5 6|y");
    options.max_errors = 2;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "x:5: stream 'x'");
    options.max_errors = 3;
    rows all = read_pass(open_reader(options));
    assert_int_equal(all.count, 3);
    assert_floats(all.columns[0], 1, 2, 3, 4, 5, 6);
    assert_floats(all.columns[1], 0, 1, 0, 0, 0, 0);
    assert_contains(notices(), "x:3: stream 'y'");
}

static void ids_make_sequences_unless_they_are_skipped(void **state) {
    (void)state;
    tutti_reader_options options = corpus("4|x 1 2|y\n5|x 1 2|y\n5|x 3 4|y\n");
    tt_read_plan plan = {TT_TRAINING_ORDER, 0, 3, 1};
    assert_int_equal(read_plan(open_reader(options), plan).n_batches, 2);
    options.skip_sequence_ids = true;
    assert_int_equal(read_plan(open_reader(options), plan).n_batches, 3);
}

static void sparse_rows_take_their_smallest_form(void **state) {
    (void)state;
    static const struct {
        const char *text;
        bool holds_classes;
        size_t n_nonzeros;
        float rows[10];
    } cases[] = {
        {"|x 0 0|y 4:1\n|x 0 0|y 2:0.5 2:0.5", true, 0, {4, 2}},
        {"|x 0 0|y 4:1\n|x 0 0|y", false, 1, {0, 0, 0, 0, 1}},
        {"|x 0 0|y 4:2\n|x 0 0|y 3:1 0:5 3:6", false, 2, {0, 0, 0, 0, 2, 5, 0, 0, 7}},
        {"|x 0 0|y 4:1\n|x 0 0|y 0:1 1:2 2:3", false, 0, {0, 0, 0, 0, 1, 1, 2, 3}},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        tutti_reader_options options = corpus(cases[i].text);
        streams[1].dim = 5;
        tutti_reader *reader = open_reader(options), *later = open_reader(options);
        tt_column_info info = tt_reader_columns(reader, &(size_t){0})[1];
        assert_int_equal(info.holds_classes, cases[i].holds_classes);
        assert_int_equal(info.n_nonzeros, cases[i].n_nonzeros);
        assert_memory_equal(read_pass(reader).columns[1], cases[i].rows,
                            (info.holds_classes ? 2 : 10) * sizeof(float));
        scratch_text("x", "|x 0 0|y 4:1\n|x 0 0|y 0:1 1:1 2:1 3:1");
        assert_fails(try_pass(later), TUTTI_ERR_DATA, "x:2: the file has changed");
    }
}

static void joins_to_htk_by_key(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){3, 1});
    tutti_reader_options options = corpus("v |y 2:1\nu |y 0:1\n|y 1:1\n");
    streams[0] = stream_from("feats", TUTTI_STREAM_HTK, "u.f=a.mfc[0,1]\nv.f=a.mfc[2,2]", 1);
    rows all = read_pass(open_reader(options));
    assert_floats(all.columns[0], 0, 100, 200);
    assert_floats(all.columns[1], 0, 1, 2);
}

static tutti_reader_options numbered(size_t n) {
    tt_text text = {0};
    for (size_t i = 0; i < n; i++)
        tt_text_format(&text, "|x %zu 0 |y %zu:1\n", i, i % 3);
    tutti_reader_options options = corpus(tt_text_string(&text));
    tt_text_free(&text);
    options.shuffle = true;
    return options;
}

static void shuffles_one_chunk_as_cntk_does(void **state) {
    (void)state;
    enum { N = 50 };
    tutti_reader_options options = numbered(N);
    options.seed = 3;
    rows all = read_plan(open_reader(options), (tt_read_plan){TT_TRAINING_ORDER, 0, 150, 8, 0, 3});
    rows sequences = read_plan(open_reader(options), (tt_read_plan){TT_TRAINING_ORDER, 0, 150, 1,
                                                                    .needs_sequences = true});
    assert_memory_equal(sequences.columns[0], all.columns[0], sizeof(float[150][2]));
    for (size_t pass = 0; pass < 3; pass++) {
        size_t ids[N];
        tt_twister twister;
        tt_twister_seed(&twister, 3 + pass);
        for (size_t i = 0; i < N; i++)
            ids[i] = i;
        for (size_t i = 0; i < N; i++) {
            size_t j = tt_twister_next(&twister) % N, swapped = ids[j];
            ids[j] = ids[i];
            ids[i] = swapped;
        }
        for (size_t i = 0; i < N; i++)
            assert_close(all.columns[0][2 * (pass * N + i)], (double)ids[i], 0);
    }
}

static void streams_a_file_of_many_chunks(void **state) {
    (void)state;
    enum { N = 6000 };
    tutti_reader_options options = numbered(N);
    options.chunk_bytes = 2000;
    options.window_chunks = 4;
    tutti_reader *reader = open_reader(options);
    rows all = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, 0, N, 32});
    bool *seen = test_memory(N, sizeof *seen);
    for (size_t i = 0; i < N; i++) {
        size_t id = (size_t)all.columns[0][2 * i];
        assert_false(seen[id]);
        seen[id] = true;
        assert_close(all.columns[1][i], (double)(id % 3), 0);
    }
    assert_in_range(tt_reader_counts(reader).most_frames_held, 1, N / 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(reads_every_spelling),
        data_test(names_line_stream_and_cause),
        data_test(skips_as_many_malformed_lines_as_allowed),
        data_test(ids_make_sequences_unless_they_are_skipped),
        data_test(sparse_rows_take_their_smallest_form),
        data_test(joins_to_htk_by_key),
        data_test(shuffles_one_chunk_as_cntk_does),
        data_test(streams_a_file_of_many_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

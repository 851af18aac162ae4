#include "data/fixtures.h"

#define U "\"u.lab\"\n0 100000 a\n100000 300000 b\n.\n"
#define V "\"v.lab\"\n0 200000 c\n.\n"
#define W "\"w.lab\"\n0 100000 b\n.\n"
#define HEADER "#!MLF!#\n"

static tutti_stream_options streams[2];

/* Utterances u, v and w have 3, 2 and 1 frames. */
static tutti_reader_options corpus(const char *mlf) {
    make_htk("a.mfc", (htk_spec){6, 1});
    streams[0] = stream_from("labels", TUTTI_STREAM_MLF, mlf, 3);
    streams[0].state_list = (tutti_path){scratch_text("states", "a \r\n\r\nb\nc"), "conf:states"};
    streams[1] = stream_from("feats", TUTTI_STREAM_HTK,
                             "u.mfc=a.mfc[0,2]\nv.mfc=a.mfc[3,4]\nw.mfc=a.mfc[5,5]", 1);
    return (tutti_reader_options){streams, 2};
}

static void assert_usual_labels(tutti_reader_options options) {
    rows all = read_pass(open_reader(options));
    assert_int_equal(all.count, 6);
    assert_floats(all.columns[0], 0, 1, 1, 2, 2, 1);
}

static void reads_every_spelling(void **state) {
    (void)state;
    const char *texts[] = {
        HEADER W V U,
        HEADER V HEADER W "\"unused.lab\"\n0 1 a\n.\n" U,
        "\xEF\xBB\xBF\r\n" HEADER V W
        "\"*/u.rec\" \r\n0\t100000 a -1.5 x 2 y\r\n\r\n1e5 3e5 b\r\n. ",
        HEADER V W "u.lab\n0 1 a 9\n1 3 b 9\n.\n",
        HEADER V W "\"u\"\n0 99999 a\n99999 99999 c\n99999 300001 b\n.\n",
    };
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        assert_usual_labels(corpus(texts[i]));
        assert_string_equal(notices(), "");
    }
}

static void reads_utf16_with_carriage_returns(void **state) {
    (void)state;
    static const char text[] = HEADER W V U;
    char wide[2 * sizeof text] = {'\xFF', '\xFE'};
    for (size_t i = 0; text[i]; i++)
        wide[2 + 2 * i] = (char)(text[i] == '\n' ? '\r' : text[i]);
    tutti_reader_options options = corpus("");
    scratch_bytes("labels", wide, sizeof wide);
    assert_usual_labels(options);
}

static void reads_several_files(void **state) {
    (void)state;
    tutti_reader_options options = corpus(HEADER V);
    streams[0].files = (tutti_path[]){streams[0].files[0], {scratch_text("more", HEADER W U)}};
    streams[0].n_files = 2;
    assert_usual_labels(options);
}

static void reads_classes_without_a_state_list(void **state) {
    (void)state;
    tutti_reader_options options =
        corpus(HEADER "u\n0 1 x 0\n1 3 y 1\n.\nv\n0 2 2\n.\nw\n0 1 z 1\n.");
    streams[0].state_list.path = NULL;
    assert_usual_labels(options);
    scratch_text("labels", HEADER U);
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "labels:3: the state 'a' has no class");
}

static void follows_the_period_of_the_features_or_cntks(void **state) {
    (void)state;
    const char *texts[] = {
        HEADER "u\n0 50000 a\n50000 150000 b\n.\nv\n0 100000 c\n.\nw\n0 50000 b\n.", HEADER U V W};
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        tutti_reader_options options = corpus(texts[i]);
        make_htk("a.mfc", (htk_spec){6, 1, .period = 50000});
        assert_usual_labels(options);
    }
}

static void falls_back_to_unique_base_names(void **state) {
    (void)state;
    tutti_reader_options options = corpus(HEADER U V W);
    scratch_text("feats", "spk.1/u=a.mfc[0,2]\nd\\v.mfc=a.mfc[3,4]\nw=a.mfc[5,5]");
    assert_usual_labels(options);
    assert_contains(notices(), "2 keys were matched by their base names");
    scratch_text("feats", "x/u=a.mfc[0,2]\ny/u=a.mfc[0,2]\nv=a.mfc[3,4]\nw=a.mfc[5,5]");
    assert_int_equal(tt_reader_samples(open_reader(options)), 3);
    options = corpus(HEADER V W "x/u\n0 3 a\n.\ny/u\n0 3 b\n.\n");
    assert_int_equal(tt_reader_samples(open_reader(options)), 3);
}

static void shows_a_key_from_each_side(void **state) {
    (void)state;
    assert_fails(try_reader(corpus(HEADER "\"U.lab\"\n0 3 a\n.\n")), TUTTI_ERR_DATA,
                 "no key matches");
    assert_contains(tt_error_message(), "feats:1 has 'u'");
    assert_contains(tt_error_message(), "labels:2 has 'U'");
}

static void skips_and_counts_mismatches(void **state) {
    (void)state;
    rows all = read_pass(open_reader(corpus(HEADER U W)));
    assert_floats(all.columns[1], 0, 100, 200, 500);
    assert_contains(notices(), "feats:2: utterance 'v' is not in");
    assert_contains(notices(), "skipped 1 of 3 utterances: 1 missing");
    assert_int_equal(tt_reader_samples(open_reader(corpus(HEADER U W "v\n0 3 a\n.\n"))), 4);
    assert_contains(notices(), "utterance 'v' has 2 frames, but 3 at");
    assert_fails(try_reader(corpus(HEADER U)), TUTTI_ERR_DATA, "more than half");

    tutti_reader_options options = corpus(HEADER U V W);
    options.max_sequence_size = 2;
    assert_int_equal(tt_reader_samples(open_reader(options)), 3);
    assert_contains(notices(), "1 too long");
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    const char *cases[][2] = {
        {U, "labels:1: a master label file must start with #!MLF!#"},
        {HEADER, "labels holds no data"},
        {HEADER "u\n0 3 bb\n.\n", "labels:3: unknown state 'bb'"},
        {HEADER "u\n0 1 a\n2 3 b\n.\n", "labels:4: the labels of 'u' have a gap"},
        {HEADER "u\n0 2 a\n1 3 b\n.\n", "labels:4: the labels of 'u' have an overlap"},
        {HEADER "u\n3 0 a\n.\n", "labels:3: a segment of 'u' ends at 0"},
        {HEADER "u\n0 1e300 a\n.\n", "labels:3: the labels of 'u' exceed"},
        {HEADER "u\na\n.\n", "labels:3: expected 'start end state'"},
        {HEADER "u\n0 3 a\n", "labels:3: the labels of 'u', from line 2, lack their closing"},
        {HEADER "u\n0 3 a\n" V, "labels:4: the labels of 'u', from line 2, lack their closing"},
        {HEADER "0 3 a\n", "labels:2: expected the name"},
        {HEADER "\"u\n", "labels:2: expected the name"},
        {HEADER W W, "labels:5: 'w' already has labels"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(try_reader(corpus(cases[i][0])), TUTTI_ERR_DATA, cases[i][1]);
    assert_fails(try_reader(corpus(HEADER "\"*\" -> dir\n")), TUTTI_ERR_UNSUPPORTED, "labels:2: ");
}

static void checks_the_states(void **state) {
    (void)state;
    tutti_reader_options options = corpus(HEADER U V W);
    streams[0].dim = 2;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "labels:7: the state 'c' is class 2");
    assert_contains(tt_error_message(), "conf:dim: ");
    scratch_text("states", "a\nb\na\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "states:3: 'a' is listed twice");
    streams[0].state_list.path = "/no/such";
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "conf:states: cannot open /no/such");
}

static void tolerates_as_many_gaps_as_allowed(void **state) {
    (void)state;
    tutti_reader_options options = corpus(HEADER U W "v\n1 2 a\n.\n");
    options.max_errors = 1;
    assert_int_equal(tt_reader_samples(open_reader(options)), 4);
    assert_contains(notices(), "have a gap");
}

static void replaces_classes_with_targets(void **state) {
    (void)state;
    tutti_reader_options options = corpus(HEADER U V W);
    streams[0].target_list.path = scratch_text("targets", "a 10\nc 1 1\nb 01\n");
    streams[0].target_dim = 2;
    rows all = read_pass(open_reader(options));
    assert_floats(all.columns[0], 1, 0, 0, 1, 0, 1, 1, 1, 1, 1, 0, 1);
    scratch_text("targets", "a 10\nb 011\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "targets:2: 'b' has 3 targets");
    scratch_text("targets", "a 10\nb 01\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "no targets for the state 'c'");
}

static void gives_whole_utterances_with_their_numbers(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(corpus(HEADER U W));
    uint64_t n = 0;
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_FILE_ORDER, 0, 4, 9, 0, 1}, &n));
    assert_ok(tt_reader_next(reader, &batch));
    assert_int_equal(batch->n_sequences, 2);
    assert_string_equal(batch->sequences[1].name, "w");
    assert_int_equal(batch->sequences[1].number, 2);
    assert_int_equal(batch->starts[0][1], 3);
    assert_int_equal(read_plan(reader, (tt_read_plan){TT_FILE_ORDER, 0, 4, 2}).n_batches, 2);
    assert_int_equal(read_plan(reader, (tt_read_plan){TT_FILE_ORDER, 0, 1, 2}).count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(reads_every_spelling),
        data_test(reads_utf16_with_carriage_returns),
        data_test(reads_several_files),
        data_test(reads_classes_without_a_state_list),
        data_test(follows_the_period_of_the_features_or_cntks),
        data_test(falls_back_to_unique_base_names),
        data_test(shows_a_key_from_each_side),
        data_test(skips_and_counts_mismatches),
        data_test(names_the_line_and_the_cause),
        data_test(checks_the_states),
        data_test(tolerates_as_many_gaps_as_allowed),
        data_test(replaces_classes_with_targets),
        data_test(gives_whole_utterances_with_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

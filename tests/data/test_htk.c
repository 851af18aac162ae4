#include <stdio.h>
#include <unistd.h>

#include "data/fixtures.h"

static tutti_stream_options script(const char *text, size_t dim) {
    return stream_from("feats", TUTTI_STREAM_HTK, text, dim);
}

#define FEATURES(text, dim) ((tutti_reader_options){(tutti_stream_options[]){script(text, dim)}, 1})

static void reads_every_encoding(void **state) {
    (void)state;
    for (int bits = 0; bits < 16; bits++) {
        make_htk("a.mfc", (htk_spec){3, 2, NULL, bits & 1, bits & 2, bits & 4, bits & 8});
        rows all = read_pass(open_reader(FEATURES("a.mfc\nb=a.mfc[1,1]\n", 2)));
        assert_int_equal(all.count, 4);
        assert_floats(all.columns[0], 0, 1, 100, 101, 200, 201, 100, 101);
        assert_string_equal(notices(), "");
    }
}

static void warns_of_a_wrong_checksum(void **state) {
    (void)state;
    size_t size = 0;
    char *bytes = read_file(make_htk("a.mfc", (htk_spec){3, 2, .checksum = true}), &size);
    bytes[19] ^= 1;
    scratch_bytes("a.mfc", bytes, size);
    read_pass(open_reader(FEATURES("a.mfc", 2)));
    assert_contains(notices(), "a.mfc does not match its checksum");
}

static void reads_scripts_as_people_save_them(void **state) {
    (void)state;
    make_htk("my féats/a.mfc", (htk_spec){98, 1});
    const char *texts[] = {"a=my féats/a.mfc[0,97]\n",   "a=my féats/a.mfc[0,97]\r\n\r\n",
                           "\uFEFFa=my féats/a.mfc",     "a=.../my féats/a.mfc[0,97]",
                           "\n\t.../my féats/a.mfc  \n", "a = my féats\\a.mfc [0, 97]",
                           "my féats/a.mfc[0,97]"};
    for (size_t i = 0; i < TT_COUNT(texts); i++)
        assert_int_equal(tt_reader_samples(open_reader(FEATURES(texts[i], 1))), 98);
    tutti_stream_options stream = script("a=a.mfc", 1);
    stream.path_prefix = scratch_path("my féats");
    assert_int_equal(tt_reader_samples(open_reader((tutti_reader_options){&stream, 1})), 98);
}

static void seeks_from_the_working_directory_first(void **state) {
    (void)state;
    make_htk("twin.mfc", (htk_spec){3, 1});
    make_htk("here/twin.mfc", (htk_spec){5, 1});
    scratch_text("here/bare.scp", "a=.../twin.mfc");
    assert_int_equal(chdir(scratch_path("here")), 0);
    assert_int_equal(tt_reader_samples(open_reader(FEATURES("twin.mfc", 1))), 5);
    tutti_stream_options bare = stream_of("x", TUTTI_STREAM_HTK, "bare.scp", 1);
    assert_int_equal(tt_reader_samples(open_reader((tutti_reader_options){&bare, 1})), 5);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(tt_reader_samples(open_reader(FEATURES("twin.mfc", 1))), 3);
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){3, 2});
    make_htk("wide.mfc", (htk_spec){3, 4});
    make_htk("slow.mfc", (htk_spec){3, 2, .period = 200000});
    assert_int_equal(truncate(make_htk("cut.mfc", (htk_spec){3, 2}), 30), 0);
    assert_int_equal(truncate(make_htk("long.mfc", (htk_spec){3, 2}), 44), 0);
    scratch_text("text.mfc", "this is no feature file");
    scratch_text("empty.mfc", "");
    const char *cases[][2] = {
        {"a.mfc\ngone.mfc", "cannot open gone.mfc: No such file"},
        {"a.mfc\ncut.mfc[0,0]", "cut.mfc is truncated: its HTK header announces 3 frames"},
        {"a.mfc\nlong.mfc", "long.mfc is too long"},
        {"a.mfc\nempty.mfc", "empty.mfc is truncated"},
        {"a.mfc\ntext.mfc", "text.mfc is not an HTK feature file"},
        {"a.mfc\nwide.mfc", "wide.mfc has dimension 4, but"},
        {"a.mfc\nslow.mfc", "slow.mfc has frame period 200000, but"},
        {"\nb=a.mfc[1,3]", "a.mfc has only 3 frames"},
        {"\nb=a.mfc[2,1]", "ends before it starts"},
        {"\nb=a.mfc[-1,1]", "the range must be"},
        {"\nb=a.mfc[0,1", "the range must be"},
        {"\nb=", "expected name=path"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        assert_fails(try_reader(FEATURES(cases[i][0], 2)), TUTTI_ERR_DATA, cases[i][1]);
        assert_contains(tt_error_message(), "feats:2: ");
    }
}

static void blames_the_setting_that_is_at_fault(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){3, 2});
    assert_fails(try_reader(FEATURES("a.mfc", 4)), TUTTI_ERR_DATA, "conf:dim: stream 'feats'");
    assert_contains(tt_error_message(), "odd multiple of that, such as 6");
    assert_fails(try_reader(FEATURES("a.mfc", 0)), TUTTI_ERR_USAGE, "conf:dim: the dimension");
    assert_fails(try_reader(FEATURES("\n", 2)), TUTTI_ERR_DATA, "feats holds no data");
    tutti_stream_options stream = stream_of("x", TUTTI_STREAM_HTK, "/no/such.scp", 2);
    tutti_reader_options options = {&stream, 1};
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "conf:file: cannot open /no/such.scp");
    stream.alias = "y";
    assert_fails(try_reader(options), TUTTI_ERR_USAGE, "cannot take an alias");
}

static void refuses_values_that_are_not_finite(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){4, 1, (float[]){1, 2, 3, NAN}});
    tutti_reader *reader = open_reader(FEATURES("u=a.mfc[0,1]\nv=a.mfc[2,3]", 1));
    assert_fails(try_pass(reader), TUTTI_ERR_DATA, "feats:2: ");
    assert_contains(tt_error_message(), "a.mfc: utterance 'v' holds NaN in frame 1 (frame 3 of");
}

static void notices_a_file_cut_after_opening(void **state) {
    (void)state;
    const char *path = make_htk("a.mfc", (htk_spec){4, 1});
    tutti_reader *reader = open_reader(FEATURES("a.mfc", 1));
    assert_int_equal(truncate(path, 20), 0);
    assert_fails(try_pass(reader), TUTTI_ERR_DATA, "a.mfc is truncated");
}

static void reads_beyond_four_gibibytes(void **state) {
    (void)state;
    const unsigned char header[] = {0x50, 0, 0, 0, 0, 1, 0x86, 0xA0, 0, 4, 0, 9};
    const char *path = scratch_bytes("huge.mfc", header, sizeof header);
    assert_int_equal(truncate(path, 8 + 4 * (off_t)0x50000000), 0);
    FILE *file = fopen(path, "ab");
    assert_int_equal(fwrite("\x40\x40\0\0", 1, 4, file), 4);
    fclose(file);
    rows all = read_pass(open_reader(FEATURES("a=huge.mfc[1342177278,1342177279]", 1)));
    assert_floats(all.columns[0], 0, 3);
}

static void stacks_context_within_the_utterance(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){5, 1});
    tutti_stream_options stream = script("u=a.mfc[0,0]\nv=a.mfc[1,3]", 3);
    tutti_reader_options options = {&stream, 1};
    rows all = read_pass(open_reader(options));
    assert_floats(all.columns[0], 0, 0, 0, 100, 100, 200, 100, 200, 300, 200, 300, 300);
    stream.context_left = 2;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "the dimension is that of one frame");
    stream.dim = 1;
    all = read_pass(open_reader(options));
    assert_floats(all.columns[0], 0, 0, 0, 100, 100, 100, 100, 100, 200, 100, 200, 300);
}

static void joins_streams_by_key(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){5, 1});
    tutti_stream_options streams[] = {
        stream_from("ivector", TUTTI_STREAM_HTK, "v.iv=a.mfc[4,4]\nu.iv=a.mfc[3,3]", 1),
        script("u.mfc=a.mfc[0,0]\nv.mfc=a.mfc[1,2]", 1)};
    streams[0].repeat_over_utterance = true;
    rows all = read_pass(open_reader((tutti_reader_options){streams, 2}));
    assert_floats(all.columns[0], 300, 400, 400);
    assert_floats(all.columns[1], 0, 100, 200);
    assert_fails(try_reader((tutti_reader_options){streams, 1}), TUTTI_ERR_USAGE, "another must");
}

static void pairs_repeated_keys_only_in_step(void **state) {
    (void)state;
    make_htk("a.mfc", (htk_spec){5, 1});
    tutti_stream_options streams[] = {
        script("u=a.mfc[0,0]\nu=a.mfc[1,1]", 1),
        stream_from("more", TUTTI_STREAM_HTK, "u=a.mfc[2,2]\nu=a.mfc[3,3]", 1)};
    tutti_reader_options options = {streams, 2};
    rows all = read_pass(open_reader(options));
    assert_floats(all.columns[1], 200, 300);
    script("u=a.mfc[0,0]", 1);
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "more:2: the key 'u' is also on line 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(reads_every_encoding),
        data_test(warns_of_a_wrong_checksum),
        data_test(reads_scripts_as_people_save_them),
        data_test(seeks_from_the_working_directory_first),
        data_test(names_the_line_and_the_cause),
        data_test(blames_the_setting_that_is_at_fault),
        data_test(refuses_values_that_are_not_finite),
        data_test(notices_a_file_cut_after_opening),
        data_test(reads_beyond_four_gibibytes),
        data_test(stacks_context_within_the_utterance),
        data_test(joins_streams_by_key),
        data_test(pairs_repeated_keys_only_in_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Real corpora, against what Kaldi and CNTK read from them. */
#include <stdio.h>
#include <stdlib.h>

#include "data/fixtures.h"

static tutti_stream_options labels_of(const char *mlf, const char *states, size_t dim) {
    tutti_stream_options stream = stream_of("labels", TUTTI_STREAM_MLF, shared_path(mlf), dim);
    stream.state_list.path = shared_path(states);
    return stream;
}

/* Skips to the next number that stands alone, as in Kaldi's and CNTK's text. */
static double next_number(char **cursor) {
    for (;;) {
        char *word = *cursor + strspn(*cursor, " \r\n");
        assert_true(*word);
        double value = strtod(word, cursor);
        if (*cursor != word && strchr(" \r\n", **cursor)) return value;
        *cursor = word + strcspn(word, " \r\n");
    }
}

static void the_digits_match_kaldis_reading(void **state) {
    (void)state;
    char script[4096];
    const char *folder = shared_path("data/digits/samples/htk");
    snprintf(script, sizeof script,
             "%s/nicolas_3_02.fbank\n%s/theo_1_02.fbank\n%s/yweweler_6_03.fbank\n", folder, folder,
             folder);
    tutti_stream_options streams[] = {
        stream_from("loose", TUTTI_STREAM_HTK, script, 40),
        stream_of("archive", TUTTI_STREAM_HTK, shared_path("data/digits/htk/test.scp"), 440),
        labels_of("data/digits/htk/test.mlf", "data/digits/htk/state.list", 60)};
    rows all = read_pass(open_reader((tutti_reader_options){streams, 3}));
    assert_int_equal(all.count, 24 + 17 + 12);
    char *values = read_file(shared_path("data/digits/samples/text.ark"), NULL);
    char *classes = read_file(shared_path("data/digits/samples/ali.expected.txt"), NULL);
    for (size_t t = 0; t < all.count; t++) {
        assert_close(all.columns[2][t], next_number(&classes), 0);
        assert_memory_equal(all.columns[0] + 40 * t, all.columns[1] + 440 * t + 200, 160);
        for (size_t j = 0; j < 40; j++)
            assert_close(all.columns[0][40 * t + j], next_number(&values), 1e-5);
    }
}

static void the_digits_have_all_their_frames(void **state) {
    (void)state;
    tutti_stream_options streams[] = {
        stream_of("features", TUTTI_STREAM_HTK, shared_path("data/digits/htk/train.scp"), 440),
        labels_of("data/digits/htk/train.mlf", "data/digits/htk/state.list", 60)};
    assert_int_equal(tt_reader_samples(open_reader((tutti_reader_options){streams, 2})), 87806);
    assert_string_equal(notices(), "");
}

static void the_words_of_the_digits_are_their_transcripts(void **state) {
    (void)state;
    tutti_stream_options streams[] = {
        stream_of("features", TUTTI_STREAM_HTK, shared_path("data/digits/htk/dev.scp"), 40),
        stream_of("mlf", TUTTI_STREAM_MLF_TOKENS, shared_path("data/digits/htk/dev.mlf"), 20),
        stream_of("text", TUTTI_STREAM_TRANSCRIPT, shared_path("data/digits/wav/dev/text"), 20)};
    streams[1].state_list.path = shared_path("data/digits/kaldi/words.txt");
    streams[2].state_list = streams[1].state_list;
    tutti_reader *reader = open_reader((tutti_reader_options){streams, 3});
    uint64_t n = tt_reader_samples(reader);
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_STORAGE_ORDER, 0, n, n, 0, 1}, &n));
    assert_ok(tt_reader_next(reader, &batch));
    assert_int_equal(batch->n_sequences, 300);
    for (size_t c = 1; c < 3; c++)
        for (size_t i = 0; i < 300; i++) {
            assert_int_equal(batch->starts[c][i + 1], i + 1);
            assert_int_equal(((const int32_t *)batch->columns[c])[i],
                             strchr(batch->sequences[i].name, '_')[1] - '0' + 1);
        }
}

/* AN4's features are not at hand, so zeros stand in. */
static void an4_matches_its_posteriors(void **state) {
    (void)state;
    tutti_stream_options streams[] = {
        stream_of("features", TUTTI_STREAM_HTK, shared_path("data/cntk/an4/glob_0000.scp"), 1),
        labels_of("data/cntk/an4/glob_0000.mlf", "data/cntk/an4/state.list", 132)};
    make_htk("Features/000000000.chunk", (htk_spec){252734, 1, test_memory(252734, sizeof(float))});
    streams[0].path_prefix = scratch_path(".");
    tutti_reader_options options = {streams, 2};
    rows all = read_pass(open_reader(options));
    assert_int_equal(all.count, 252734);
    char *posteriors = read_file(shared_path("data/cntk/an4/glob_0000.post"), NULL);
    for (size_t t = 0; t < all.count; t++) {
        assert_close(all.columns[1][t], next_number(&posteriors), 0);
        next_number(&posteriors);
    }
    streams[1] = labels_of("data/cntk/an4/glob_00001.mlf", "data/cntk/an4/state.list", 132);
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "has 'nonexistent'");
}

/* CNTK interleaved the sequences, so each row is sought among the lines of its output. */
static void assert_rows_among(const float *values, size_t n_rows, size_t dim, char *expected) {
    for (size_t t = 0; t < n_rows; t++) {
        char line[4096], *end = line;
        for (size_t j = 0; j < dim; j++)
            end += snprintf(end, 20, "%c%g", j ? ' ' : '\n', values[t * dim + j]);
        memcpy(end, "\n", 2);
        char *found = strstr(expected, line);
        if (found)
            memset(found, '\n', strlen(line));
        else
            fail_msg("CNTK did not read%s", line);
    }
}

static void check_ctf(const char *name, tutti_stream_format format, size_t first,
                      const size_t *dims) {
    static const char *const names[] = {"F0", "F1", "F2", "F3"};
    char path[100];
    snprintf(path, sizeof path, "data/cntk/ctf/%s.txt", name);
    tutti_stream_options streams[3];
    size_t n = 0, size = 0;
    for (; dims[n]; n++)
        streams[n] = stream_of(names[first + n], format, shared_path(path), dims[n]);
    rows all = read_pass(open_reader((tutti_reader_options){streams, n}));
    snprintf(path, sizeof path, "data/cntk/ctf/expected/%s.txt", name);
    const char *text = read_file(shared_path(path), &size);
    char *expected = test_memory(size + 3, 1);
    snprintf(expected, size + 3, "\n%s\n", text);
    for (size_t i = 0; i < n; i++)
        assert_rows_among(all.columns[i], all.count, dims[i], expected);
    assert_string_equal(expected + strspn(expected, "\n"), "");
}

static void ctf_matches_cntks_reading(void **state) {
    (void)state;
    check_ctf("10x10_dense", TUTTI_STREAM_CTF_DENSE, 0, (size_t[]){5, 0});
    check_ctf("10x10_sparse", TUTTI_STREAM_CTF_SPARSE, 0, (size_t[]){100, 0});
    check_ctf("3x5_MI_sparse", TUTTI_STREAM_CTF_SPARSE, 0, (size_t[]){2, 20, 200, 0});
    check_ctf("space_separated", TUTTI_STREAM_CTF_DENSE, 1, (size_t[]){15, 12, 1, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(the_digits_match_kaldis_reading),
        data_test(the_digits_have_all_their_frames),
        data_test(the_words_of_the_digits_are_their_transcripts),
        data_test(an4_matches_its_posteriors),
        data_test(ctf_matches_cntks_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

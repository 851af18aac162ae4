/* Streams with their own lengths: transcripts, ragged CTF, and the screening of targets. */
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "data/fixtures.h"

#define HEADER "#!MLF!#\n"

static tutti_stream_options streams[2];

/* Utterances u, v and w have 3, 2 and 1 frames. */
static tutti_reader_options corpus(tutti_stream_format format, const char *text) {
    make_htk("a.mfc", (htk_spec){6, 1});
    streams[0] = stream_from("words", format, text, 4);
    if (format != TUTTI_STREAM_CTF_DENSE)
        streams[0].state_list = (tutti_path){scratch_text("list", "-\none 1\r\n\ntwo\t2\n3")};
    streams[1] = stream_from("feats", TUTTI_STREAM_HTK,
                             "u.mfc=a.mfc[0,2]\nv.mfc=a.mfc[3,4]\nw.mfc=a.mfc[5,5]", 1);
    return (tutti_reader_options){streams, 2};
}

static tutti_reader_options ragged(const char *text) {
    streams[0] = stream_from("x", TUTTI_STREAM_CTF_DENSE, text, 1);
    streams[1] = stream_of("y", TUTTI_STREAM_CTF_DENSE, streams[0].files->path, 1);
    return (tutti_reader_options){streams, 2};
}

static double value_at(const tutti_reader *reader, const tt_batch *batch, size_t c, size_t row) {
    if (tt_reader_columns(reader, &(size_t){0})[c].holds_classes)
        return ((const int32_t *)batch->columns[c])[row];
    return ((const float *)batch->columns[c])[row];
}

/* A pass in one minibatch, as "name: first stream / second stream; ...". */
static void assert_pass(tutti_reader *reader, uint64_t n_samples, const char *expected) {
    uint64_t n = tt_reader_samples(reader);
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_FILE_ORDER, 0, n, n, 0, 1}, &n));
    assert_ok(tt_reader_next(reader, &batch));
    assert_int_equal(batch->n_rows, n_samples);
    tt_text text = {0};
    for (size_t i = 0; i < batch->n_sequences; i++) {
        tt_text_format(&text, "%s%s", i ? "; " : "", batch->sequences[i].name);
        for (size_t c = 0; c < 2; c++) {
            tt_text_format(&text, c ? " /" : ":");
            for (size_t row = batch->starts[c][i]; row < batch->starts[c][i + 1]; row++)
                tt_text_format(&text, " %g", value_at(reader, batch, c, row));
        }
    }
    assert_string_equal(tt_text_string(&text), expected);
    tt_text_free(&text);
}

static const char usual[] = "u: 2 1 / 0 100 200; v: / 300 400; w: 3 3 1 / 500";
static const char transcript[] = "u two one\nv\nw 3 3 one\n";

static void reads_every_spelling_of_a_transcript(void **state) {
    (void)state;
    const char *texts[] = {
        transcript, "\xEF\xBB\xBFw\t3  3 one \r\n\r\nx\r\nv \r\nu.wav two one",
        "\u00A0u\u00A0two\u3000one\u00A0\nv\u00A0\n\u202F\nw 3 \u00A0 3\u2009one"};
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        tutti_reader *reader = open_reader(corpus(TUTTI_STREAM_TRANSCRIPT, texts[i]));
        assert_pass(reader, 6, usual);
        const tt_column_info *infos = tt_reader_columns(reader, &(size_t){0});
        assert_true(infos[0].has_own_length && !infos[1].has_own_length);
    }
}

static void reads_the_words_of_every_kind_of_mlf(void **state) {
    (void)state;
    const char *texts[] = {
        HEADER "\"*/u.lab\"\ntwo\none\n.\n\"v.lab\"\n.\n\"w.lab\"\n3\n3\none\n.\n",
        HEADER "u\n0 1 two -5.5\n1 3 one\n.\r\n\r\nv\n.\nw\n0 0 3\n0\t3\n0 1 one\n.",
        HEADER "v\n0 2 s2 sil\n.\nu\n0 1 s2 t two\n1 2 s3\n2 3 s2 w one\n.\n"
               "w\n0 0 s2 th 3\n0 0 s2 -1.5 th 7e2 3\n0 1 s2 0.5 w 4 one -9\n.\n",
    };
    for (size_t i = 0; i < TT_COUNT(texts); i++)
        assert_pass(open_reader(corpus(TUTTI_STREAM_MLF_TOKENS, texts[i])), 6, usual);
    tutti_reader_options options = corpus(TUTTI_STREAM_MLF_TOKENS, texts[2]);
    scratch_text("list", "sil\nt\nw\nth\n");
    streams[0].token_level = 2;
    assert_pass(open_reader(options), 6, "u: 1 2 / 0 100 200; v: 0 / 300 400; w: 3 3 2 / 500");
    streams[0].token_level = 4;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "has more than 3");
}

static void names_the_line_of_a_bad_token(void **state) {
    (void)state;
    assert_fails(try_reader(corpus(TUTTI_STREAM_MLF_TOKENS, HEADER "u\none\ntwp\n.\n")),
                 TUTTI_ERR_DATA, "words:4: unknown token 'twp'");
    assert_fails(try_reader(corpus(TUTTI_STREAM_TRANSCRIPT, "u one\nv\nu two\nw")), TUTTI_ERR_DATA,
                 "words:3: the key 'u' is also on line 1");
    assert_fails(try_reader(corpus(TUTTI_STREAM_TRANSCRIPT, "u one\u0301")), TUTTI_ERR_DATA,
                 "save both files in one Unicode form");
    assert_fails(try_reader(corpus(TUTTI_STREAM_MLF_TOKENS, HEADER "u\none\u00A0\n.")),
                 TUTTI_ERR_DATA, "words:3: unknown token 'one\u00A0'");
    assert_non_null(strstr(tt_error_message(), "a no-break space"));
    tutti_reader_options options = corpus(TUTTI_STREAM_TRANSCRIPT, "u one\n\nv two twp\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "words:3: unknown token 'twp'");
    streams[0].dim = 3;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "lists 4 tokens");
    scratch_text("list", "one 0\ntwo 2\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "list:2: expected nothing after 'two'");
    streams[0].state_list.path = NULL;
    assert_fails(try_reader(options), TUTTI_ERR_USAGE, "needs a list of its tokens");
}

static void notices_a_change_after_opening(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(ragged("1|x 1|y 1\n|x 1|y 1\n"));
    scratch_text("x", "1|x 1|y 1\n|x 1\n");
    assert_fails(try_pass(reader), TUTTI_ERR_DATA, "x:1: the file has changed");
}

static void counts_the_longest_stream_or_the_chosen_one(void **state) {
    (void)state;
    tutti_reader_options options = ragged("4|x 1|y 7\n|x 2\n|x 3\n5|y 8\n5|x 4|y 9\n");
    assert_pass(open_reader(options), 5, "4: 1 2 3 / 7; 5: 4 / 8 9");
    streams[1].is_counted = true;
    assert_pass(open_reader(options), 3, "4: 1 2 3 / 7; 5: 4 / 8 9");
    options.max_sequence_size = 2;
    assert_pass(open_reader(options), 2, "5: 4 / 8 9");
    streams[0].is_counted = true;
    assert_fails(try_reader(options), TUTTI_ERR_USAGE, "not by both 'x' and 'y'");

    options = corpus(TUTTI_STREAM_TRANSCRIPT, transcript);
    streams[0].is_counted = true;
    assert_pass(open_reader(options), 5, "u: 2 1 / 0 100 200; w: 3 3 1 / 500");
    assert_contains(notices(), "1 empty");
    assert_contains(notices(), "'v' is empty in the stream whose samples are counted");
}

static void some_stream_must_be_on_every_line(void **state) {
    (void)state;
    tutti_reader_options options = ragged("3|x 5|y 6\n4|x 1\n|y 7\n");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "x:2: sequence 4 has 2 lines, but no stream");
    options.max_errors = 1;
    assert_pass(open_reader(options), 1, "3: 5 / 6");
    streams[0].is_counted = true;
    assert_pass(open_reader(options), 2, "3: 5 / 6; 4: 1 / 7");
}

static void one_line_labels_a_whole_utterance(void **state) {
    (void)state;
    tutti_reader_options options =
        corpus(TUTTI_STREAM_CTF_DENSE, "u |words 7\nv |words 8\nw |words 9\n");
    tutti_stream_options swapped[] = {streams[1], streams[0]};
    swapped[1].dim = 1;
    options.streams = swapped;
    assert_pass(open_reader(options), 6, "u: 0 100 200 / 7; v: 300 400 / 8; w: 500 / 9");
    options.frame_mode = true;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "2 of unequal lengths");
}

static void frames_and_truncation_need_one_length(void **state) {
    (void)state;
    tutti_reader_options options = ragged("4|x 1|y 7\n5|x 4|y 9\n|x 5\n");
    tt_read_plan plan = {TT_TRAINING_ORDER, 0, 3, 8, 0, 1, .packing.truncation = 2};
    assert_fails(tt_reader_start(open_reader(options), &plan, &(uint64_t){0}), TUTTI_ERR_DATA,
                 "x:2: stream 'y' has length 1 in a sequence of length 2; train on whole");
    options.frame_mode = true;
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "length 2; set frameMode = false");
}

static uint64_t length_of(uint64_t sequence, size_t column) {
    return 1 + tt_random(sequence, column) % 6;
}

/* Row t of sequence i holds 10 i + t, and its negative in the second stream. */
static void lengths_survive_chunks_and_shuffles(void **state) {
    (void)state;
    enum { N = 3000 };
    tt_text text = {0};
    for (size_t i = 0; i < N; i++)
        for (size_t t = 0; t < tt_max(length_of(i, 0), length_of(i, 1)); t++) {
            tt_text_format(&text, "\n%zu", i);
            if (t < length_of(i, 0)) tt_text_format(&text, "|x %zu", 10 * i + t);
            if (t < length_of(i, 1)) tt_text_format(&text, "|y -%zu", 10 * i + t);
        }
    tutti_reader_options options = ragged(tt_text_string(&text));
    tt_text_free(&text);
    options.shuffle = true;
    options.chunk_bytes = 2000;
    options.window_chunks = 8;
    tutti_reader *reader = open_reader(options);
    uint64_t n = tt_reader_samples(reader), n_sequences = 0;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_TRAINING_ORDER, 0, n, 50, 0, 1}, &n));
    for (const tt_batch *batch = NULL; !batch || batch->n_global_rows;) {
        assert_ok(tt_reader_next(reader, &batch));
        n_sequences += batch->n_sequences;
        for (size_t i = 0; i < 2 * batch->n_sequences; i++) {
            const uint32_t *starts = &batch->starts[i % 2][i / 2];
            uint64_t number = batch->sequences[i / 2].number;
            assert_int_equal(starts[1] - starts[0], length_of(number, i % 2));
            for (size_t t = 0; t < starts[1] - starts[0]; t++)
                assert_close(value_at(reader, batch, i % 2, starts[0] + t),
                             (i % 2 ? -1 : 1) * (double)(10 * number + t), 0);
        }
    }
    assert_int_equal(n_sequences, N);
}

static tutti_status refuse_class(const tt_screened *sequence, void *user) {
    for (size_t t = 0; t < sequence->lengths[0]; t++)
        if (sequence->classes[t] == *(int32_t *)user)
            return TT_FAIL(TUTTI_ERR_DATA, "%s of %u frames", sequence->name, sequence->lengths[1]);
    return TUTTI_OK;
}

static tutti_status refuse_unread(const tt_screened *sequence, void *user) {
    (void)user;
    assert_null(sequence->classes);
    return TT_FAIL(TUTTI_ERR_DATA, "%s of %u", sequence->name, sequence->lengths[1]);
}

static void screening_fails_or_leaves_out(void **state) {
    (void)state;
    tutti_reader_options options = corpus(TUTTI_STREAM_TRANSCRIPT, transcript);
    options.max_errors = 1;
    tutti_reader *reader = open_reader(options);
    assert_ok(tt_reader_screen(reader, 0, refuse_class, &(int32_t){0}));
    assert_fails(tt_reader_screen(reader, 0, refuse_class, &(int32_t){1}), TUTTI_ERR_DATA,
                 "words:1: u of 3 frames");
    assert_contains(tt_error_message(), "words:3: w of 1 frames");
    assert_contains(tt_error_message(), "maxErrors = 2");
    assert_pass(reader, 6, usual);
    assert_ok(tt_reader_screen(reader, 0, refuse_class, &(int32_t){2}));
    assert_contains(notices(), "u of 3 frames; skipped");
    assert_pass(reader, 3, "v: / 300 400; w: 3 3 1 / 500");
    assert_fails(tt_reader_screen(reader, 0, refuse_class, &(int32_t){3}), TUTTI_ERR_DATA, "w of");
    assert_fails(tt_reader_screen(reader, 1, refuse_unread, NULL), TUTTI_ERR_DATA, ": v of 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(reads_every_spelling_of_a_transcript),
        data_test(reads_the_words_of_every_kind_of_mlf),
        data_test(names_the_line_of_a_bad_token),
        data_test(notices_a_change_after_opening),
        data_test(counts_the_longest_stream_or_the_chosen_one),
        data_test(some_stream_must_be_on_every_line),
        data_test(one_line_labels_a_whole_utterance),
        data_test(frames_and_truncation_need_one_length),
        data_test(lengths_survive_chunks_and_shuffles),
        data_test(screening_fails_or_leaves_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The lists that name audio, and the labels that go with it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "data/index/corpus.h"
#include "data/sounds.h"

enum { SECOND = 16000 };

/* "key:frames" for each utterance. */
static const char *listing(const tutti_reader *reader) {
    const tt_corpus *corpus = tt_reader_corpus(reader);
    char *text = test_memory(1024, 1);
    for (size_t u = 0, at = 0; u < corpus->n_utterances; u++)
        at += snprintf(text + at, 1024 - at, "%s%s:%u", u ? " " : "", tt_utterance_key(corpus, u),
                       (unsigned)tt_utterance_length(corpus, u));
    return text;
}

static const char *listing_of(const char *list) {
    return listing(open_reader(audio_reader(list, NULL)));
}

static tutti_reader_options with_stream(tutti_reader_options options, tutti_stream_options second) {
    ((tutti_stream_options *)options.streams)[options.n_streams++] = second;
    return options;
}

/* The classes of all transcripts, with a bar after each. */
static const char *tokens_of(const char *list) {
    tutti_stream_options text = stream_of("y", TUTTI_STREAM_TRANSCRIPT, list, 2);
    text.state_list.path = scratch_text("tokens.txt", "no\nyes\n");
    tutti_reader *reader = open_reader(with_stream(audio_reader(list, NULL), text));
    uint64_t n = tt_reader_samples(reader);
    const tt_batch *batch = NULL;
    assert_ok(tt_reader_start(reader, &(tt_read_plan){TT_FILE_ORDER, 0, n, n, .n_shares = 1}, &n));
    assert_ok(tt_reader_next(reader, &batch));
    char *tokens = test_memory(64, 1), *end = tokens;
    for (size_t i = 0, row = 0; i < batch->n_sequences; i++, *end++ = '|')
        while (row < batch->starts[1][i + 1])
            *end++ = (char)('0' + ((const int32_t *)batch->columns[1])[row++]);
    return tokens;
}

static const char *scratch_gzip(const char *name, const char *text) {
    gzFile file = gzopen(scratch_path(name), "wb");
    assert_true(gzputs(file, text) > 0);
    assert_int_equal(gzclose(file), Z_OK);
    return scratch_path(name);
}

static void a_kaldi_directory_gives_recordings_or_segments(void **state) {
    (void)state;
    rows whole = features_of(make_sound("kaldi/a b.wav", (sound_spec){SECOND}), NULL);
    scratch_text("kaldi/wav.scp", "\xEF\xBB\xBFrec\t a b.wav \r\n");
    const char *folder = scratch_path("kaldi");
    assert_string_equal(listing_of(folder), "rec:98");
    scratch_text("kaldi/segments",
                 "end rec 0.5 -1\nnear rec 0 1.005\nfar rec 0 1.7\nin rec 0.1 0.3 0\n");
    scratch_text("kaldi/text", "in yes no\nnear\nend yes\n");
    assert_string_equal(listing_of(folder), "end:48 near:98 in:18");
    assert_contains(notices(), "segments:3: utterance 'far' runs from 0 to 1.7 s");
    assert_contains(notices(), "clipped 1 (by up to 0.5 s) and dropped 1");
    assert_string_equal(listing_of(scratch_path("kaldi/wav.scp")), "end:48 near:98 in:18");
    assert_memory_equal(features_of(folder, NULL).columns[0],
                        whole.columns[0] + (size_t)50 * N_BINS, sizeof(float[48][N_BINS]));
    assert_string_equal(tokens_of(folder), "1||10|");

    const char *const faults[][2] = {{"u rec 0", "segments:1: expected: utterance recording"},
                                     {"u rec 0,5 1", "expected times"},
                                     {"u rec 0.5 0.2", "runs from 0.5 to 0.2"},
                                     {"u rec 0 1 A", "expected a channel"},
                                     {"u other 0 1", "recording 'other' is not in"}};
    for (size_t i = 0; i < TT_COUNT(faults); i++) {
        scratch_text("kaldi/segments", faults[i][0]);
        assert_fails(try_reader(audio_reader(folder, NULL)), TUTTI_ERR_DATA, faults[i][1]);
    }
}

static void a_folder_gives_files_and_classes(void **state) {
    (void)state;
    make_sound("words/yes/b 1.flac",
               (sound_spec){560, .format = SF_FORMAT_FLAC | SF_FORMAT_PCM_16});
    make_sound("words/no/deep/a.WAV", (sound_spec){400});
    scratch_text("words/no/._a.wav", "what macOS leaves behind");
    scratch_text("words/README", "no audio");
    assert_int_equal(symlink("..", scratch_path("words/no/loop")), 0);
    assert_string_equal(listing_of(scratch_path("words/")), "no/deep/a:1 yes/b_1:2");
    assert_string_equal(tokens_of(scratch_path("words")), "0|1|");
    assert_string_equal(listing_of(scratch_text("words/list", "yes/b 1.flac\n\nno\\deep\\a.WAV")),
                        "yes/b_1:2 no\\deep\\a:1");
}

static void audio_may_lie_in_an_archive(void **state) {
    (void)state;
    size_t size = 0;
    const char *path = make_sound("a.wav", (sound_spec){SECOND});
    const char *sound = read_file(path, &size);
    char *archive = test_memory(2, size + 2);
    memcpy(archive + 2, sound, size);
    memcpy(archive + size + 4, sound, size);
    scratch_bytes("wav.ark", archive, 2 * (size + 2));
    assert_same_features(features_of(scratch_text("ark.scp", "u wav.ark:2"), NULL),
                         features_of(path, NULL), 0);
}

static void nemo_manifests_are_read(void **state) {
    (void)state;
    make_sound("nemo/\xC3\xA9.wav", (sound_spec){SECOND});
    const char *list =
        scratch_text("nemo/train.json", "{\"audio_filepath\": \"\\u00e9.wav\", \"duration\": 0.98, "
                                        "\"text\": \"yes no\", \"offset\": null}\r\n"
                                        "{\"audio_filepath\": \"\\u00e9.wav\", \"offset\": 0.5, "
                                        "\"duration\": 0.2, \"label\": \"yes\"}\r\n"
                                        "{\"audio_filepath\": \"\\u00e9.wav\", \"id\": \"own\", "
                                        "\"duration\": 0.5, \"text\": \"\"}");
    assert_string_equal(listing_of(list), "\xC3\xA9:98 \xC3\xA9-00000500:18 own:48");
    assert_string_equal(tokens_of(list), "10|1||");
}

#define RECORDING                                                                                  \
    "{\"id\": \"r\", \"sampling_rate\": 16000, \"sources\": ["                                     \
    "{\"type\": \"file\", \"channels\": [0], \"source\": \"mono.wav\"},"                           \
    "{\"type\": \"file\", \"channels\": [1, 2], \"source\": \"stereo.wav\"}]}"

static void lhotse_manifests_are_read(void **state) {
    (void)state;
    make_sound("mono.wav", (sound_spec){SECOND / 2});
    rows expected =
        features_of(make_sound("stereo.wav", (sound_spec){SECOND, .channels = 2}), "--channel=1");
    const char *recordings = scratch_gzip("x_recordings_dev.jsonl.gz", RECORDING "\n");
    assert_fails(try_reader(audio_reader(recordings, NULL)), TUTTI_ERR_DATA, "setting channel");
    assert_same_features(features_of(recordings, "--channel=2"), expected, 0);

    const char *supervisions = scratch_gzip(
        "x_supervisions_dev.jsonl.gz", "{\"id\": \"s\", \"recording_id\": \"r\", \"start\": 0, "
                                       "\"duration\": 1, \"channel\": 2, \"text\": \"no\"}\n");
    assert_same_features(features_of(supervisions, NULL), expected, 0);
    assert_string_equal(tokens_of(supervisions), "0|");

    const char *cuts = scratch_gzip(
        "cuts.jsonl.gz",
        "{\"id\": \"c\", \"start\": 0.1, \"duration\": 0.3, \"channel\": 0, \"type\": \"MonoCut\", "
        "\"supervisions\": [{\"text\": \"yes\"}, {\"text\": \"no no\"}], \"recording\": " RECORDING
        "}\n");
    assert_string_equal(listing_of(cuts), "c:28");
    assert_string_equal(tokens_of(cuts), "100|");
}

static void what_lhotse_would_compute_is_refused_by_name(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"{\"id\": \"c\", \"tracks\": [], \"type\": \"MixedCut\"}",
         "cuts:1: Lhotse's cut type 'MixedCut'"},
        {"{\"id\": \"r\", \"sources\": [], \"transforms\": [{\"name\": \"Speed\"}]}",
         "transform 'Speed'"},
        {"{\"type\": \"MonoCut\", \"features\": {\"storage_type\": \"lilcom_chunky\"}}",
         "'lilcom_chunky'"},
        {"{\"id\": \"r\", \"sources\": [{\"type\": \"url\", \"source\": \"s3://a\"}]}",
         "source type 'url'"}};
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(try_reader(audio_reader(scratch_text("cuts", cases[i][0]), NULL)),
                     TUTTI_ERR_UNSUPPORTED, cases[i][1]);
    assert_fails(try_reader(audio_reader(scratch_text("cuts", "[\n {\n"), NULL)), TUTTI_ERR_DATA,
                 "jq -c");
}

static tutti_reader_options with_commands(const char *format, const char *path) {
    tt_text line = {0};
    tt_text_format(&line, "u cat '%s' && %s |\n", path, format);
    tutti_reader_options options =
        audio_reader(scratch_text("commands.scp", tt_text_string(&line)), NULL);
    tt_text_free(&line);
    options.cache.path = scratch_path("cache");
    options.allow_commands = true;
    return options;
}

static void commands_run_only_if_allowed_and_only_once(void **state) {
    (void)state;
    const char *path = make_sound("a.wav", (sound_spec){SECOND});
    assert_int_equal(setenv("RUNS", scratch_text("runs", ""), 1), 0);
    tutti_reader_options options = with_commands("echo >> \"$RUNS\"", path);
    options.allow_commands = false;
    assert_int_not_equal(try_reader(options), TUTTI_OK);
    assert_contains(tt_error_message(), "commands.scp:1: ");
    assert_contains(tt_error_message(), "--allow-commands");
    options.allow_commands = true;
    for (int start = 0; start < 2; start++)
        assert_same_features(read_pass(open_reader(options)), features_of(path, NULL), 0);
    size_t n_runs = 0;
    read_file(scratch_path("runs"), &n_runs);
    assert_int_equal(n_runs, 1);
    assert_fails(try_reader(with_commands("false", path)), TUTTI_ERR_DATA, "status 1");
}

static void an_unreadable_file_counts_against_the_tolerance(void **state) {
    (void)state;
    make_sound("a.wav", (sound_spec){SECOND});
    tutti_reader_options options =
        audio_reader(scratch_text("gap.scp", "a a.wav\nb late.wav\n"), NULL);
    options.cache.path = scratch_path("cache");
    assert_fails(try_reader(options), TUTTI_ERR_DATA, "gap.scp:2: cannot open late.wav");
    options.max_errors = 1;
    assert_string_equal(listing(open_reader(options)), "a:98");
    assert_contains(notices(), "skipped 1 of 2 utterances");
}

static tutti_reader *with_alignments(const size_t lengths[3]) {
    make_sound("a.wav", (sound_spec){SECOND});
    tt_text mlf = {0};
    tt_text_format(&mlf, "#!MLF!#\n");
    for (size_t i = 0; i < 3; i++)
        tt_text_format(&mlf, "\"u%zu.lab\"\n0 97 a 0\n97 %zu b 1\n.\n", i, lengths[i]);
    tutti_stream_options labels = stream_from("y", TUTTI_STREAM_MLF, tt_text_string(&mlf), 2);
    tt_text_free(&mlf);
    const char *list = scratch_text("three.scp", "u0 a.wav\nu1 a.wav\nu2 a.wav\n");
    return open_reader(with_stream(audio_reader(list, NULL), labels));
}

static void labels_may_be_two_frames_off(void **state) {
    (void)state;
    tutti_reader *reader = with_alignments((size_t[]){100, 97, 101});
    assert_string_equal(listing(reader), "u0:98 u1:97");
    assert_contains(notices(), "utterance 'u2' has 98 frames, but 101");
    rows all = read_pass(reader);
    assert_floats(all.columns[1] + 96, 0, 1, 0);
    assert_memory_equal(all.columns[0], all.columns[0] + (size_t)98 * N_BINS,
                        sizeof(float[97][N_BINS]));

    with_alignments((size_t[]){98, 100, 100});
    assert_contains(notices(), "trimmed 2 of 3 utterances");
    assert_null(strstr(notices(), "snip"));
    with_alignments((size_t[]){100, 100, 100});
    assert_contains(notices(), "other edge snipping");
}

static void cmvn_comes_before_the_deltas(void **state) {
    (void)state;
    make_sound("a.wav", (sound_spec){SECOND});
    const char *list = scratch_text("one.scp", "u a.wav\n"),
               *deltas = "--num-mel-bins=3\n--delta-order=1";
    const float *plain = features_of(list, deltas).columns[0];
    tutti_reader_options options = audio_reader(list, deltas);
    ((tutti_stream_options *)options.streams)->cmvn =
        (tutti_cmvn){TUTTI_CMVN_MEAN_AND_VARIANCE,
                     {scratch_text("cmvn.ark", "speaker [\n 10 10 10 10\n 50 50 50 0 ]\n")},
                     {scratch_text("utt2spk", "u speaker\n")}};
    rows found = read_pass(open_reader(options));
    for (size_t i = 0; i < 6 * found.count; i++) /* the mean is 1, and the deviation 2 */
        assert_close(found.columns[0][i], (plain[i] - (i % 6 < 3)) / 2, 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(a_kaldi_directory_gives_recordings_or_segments),
        data_test(a_folder_gives_files_and_classes),
        data_test(audio_may_lie_in_an_archive),
        data_test(nemo_manifests_are_read),
        data_test(lhotse_manifests_are_read),
        data_test(what_lhotse_would_compute_is_refused_by_name),
        data_test(commands_run_only_if_allowed_and_only_once),
        data_test(an_unreadable_file_counts_against_the_tolerance),
        data_test(cmvn_comes_before_the_deltas),
        data_test(labels_may_be_two_frames_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

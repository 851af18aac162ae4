/* Audio files in every form, and what the front end makes of them. */
#include <unistd.h>

#include "data/audio/settings.h"
#include "data/sounds.h"

enum { SECOND = 16000, WAV_HEADER = 44 };

static rows plain_second(void) {
    return features_of(make_sound("plain.wav", (sound_spec){SECOND}), NULL);
}

static const int lossless[] = {
    SF_FORMAT_WAV | SF_FORMAT_PCM_U8,   SF_FORMAT_WAV | SF_FORMAT_PCM_16,
    SF_FORMAT_WAV | SF_FORMAT_PCM_24,   SF_FORMAT_WAV | SF_FORMAT_PCM_32,
    SF_FORMAT_WAV | SF_FORMAT_FLOAT,    SF_FORMAT_WAV | SF_FORMAT_DOUBLE,
    SF_FORMAT_WAVEX | SF_FORMAT_PCM_16, SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG,
    SF_FORMAT_RF64 | SF_FORMAT_PCM_16,  SF_FORMAT_W64 | SF_FORMAT_PCM_16,
    SF_FORMAT_FLAC | SF_FORMAT_PCM_16,  SF_FORMAT_FLAC | SF_FORMAT_PCM_24,
    SF_FORMAT_NIST | SF_FORMAT_PCM_16,  SF_FORMAT_NIST | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG,
    SF_FORMAT_AIFF | SF_FORMAT_PCM_16,  SF_FORMAT_AU | SF_FORMAT_PCM_16};

static void every_format_has_one_scale_whatever_its_name(void **state) {
    (void)state;
    rows expected = plain_second();
    assert_int_equal(expected.count, 98);
    for (size_t i = 0; i < TT_COUNT(lossless); i++) {
        const char *path = make_sound("any.WAV", (sound_spec){SECOND, .format = lossless[i]});
        assert_same_features(features_of(path, NULL), expected, 0);
    }
    const int companded[] = {SF_FORMAT_WAV | SF_FORMAT_ULAW, SF_FORMAT_WAV | SF_FORMAT_ALAW,
                             SF_FORMAT_NIST | SF_FORMAT_ULAW};
    for (size_t i = 0; i < TT_COUNT(companded); i++) {
        const char *path = make_sound("no extension", (sound_spec){SECOND, .format = companded[i]});
        assert_same_features(features_of(path, NULL), expected, 0.3);
    }
}

/* GSM cannot seek, and Ogg seeks in its own way. */
static void a_segment_of_a_lossy_file_is_that_part_of_the_whole(void **state) {
    (void)state;
    const int lossy[] = {SF_FORMAT_WAV | SF_FORMAT_GSM610, SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM,
                         SF_FORMAT_OGG | SF_FORMAT_VORBIS};
    for (size_t i = 0; i < TT_COUNT(lossy); i++) {
        rows whole =
            features_of(make_sound("lossy", (sound_spec){SECOND, .format = lossy[i]}), NULL);
        rows parts = features_of(
            scratch_text("parts.jsonl",
                         "{\"audio_filepath\": \"lossy\", \"offset\": 0.5, \"duration\": 0.115}\n"
                         "{\"audio_filepath\": \"lossy\", \"offset\": 0.1, \"duration\": 0.115}\n"),
            NULL);
        assert_int_equal(parts.count, 20);
        for (size_t j = 0; j < parts.count * N_BINS; j++)
            assert_close(parts.columns[0][j],
                         whole.columns[0][j + (j < 10 * N_BINS ? 50 * N_BINS : 0)], 1e-3);
    }
}

static void a_truncated_file_is_refused_unless_allowed(void **state) {
    (void)state;
    for (size_t i = 0; i < TT_COUNT(lossless); i++) {
        size_t size = 0;
        const char *path = make_sound("cut.wav", (sound_spec){SECOND, .format = lossless[i]});
        read_file(path, &size);
        assert_int_equal(truncate(path, (off_t)size / 2), 0);
        assert_fails(try_reader(audio_reader(path, NULL)), TUTTI_ERR_DATA, "cut.wav is truncated");
        assert_contains(tt_error_message(), "allow-truncated");
        assert_in_range(features_of(path, "--allow-truncated").count, 20, 50);
    }
}

static void a_header_written_to_a_pipe_has_no_length(void **state) {
    (void)state;
    rows expected = plain_second();
    size_t size = 0;
    char *bytes = read_file(scratch_path("plain.wav"), &size);
    const uint32_t lengths[] = {0, 0xFFFFFFFF, 0x7FFFF000, 0x7FFFFFFF};
    for (size_t i = 0; i < TT_COUNT(lengths); i++) {
        memcpy(bytes + 4, &lengths[i], 4);
        memcpy(bytes + WAV_HEADER - 4, &lengths[i], 4);
        assert_same_features(features_of(scratch_bytes("piped.wav", bytes, size), NULL), expected,
                             0);
    }
}

static void a_channel_must_be_chosen(void **state) {
    (void)state;
    const char *path = make_sound("stereo.wav", (sound_spec){SECOND, .channels = 2});
    assert_fails(try_reader(audio_reader(path, NULL)), TUTTI_ERR_DATA,
                 "has 2 channels; set channel");
    assert_fails(try_reader(audio_reader(path, "--channel=2")), TUTTI_ERR_DATA, "no channel 2");
    assert_same_features(features_of(path, "--channel=1"), plain_second(), 0);
    rows silence = features_of(path, "--channel=0");
    for (size_t i = 0; i < silence.count * N_BINS; i++)
        assert_close(silence.columns[0][i], -15.9424, 1e-4);
}

static void another_rate_is_resampled_only_if_allowed(void **state) {
    (void)state;
    rows expected = features_of(make_sound("16.wav", (sound_spec){SECOND, .tone = 1000}), NULL);
    const char *high = make_sound("44.wav", (sound_spec){44100, .rate = 44100, .tone = 1000});
    const char *low = make_sound("8.wav", (sound_spec){8000, .rate = 8000, .tone = 1000});
    assert_fails(
        try_reader(audio_reader(high, "--allow-upsample")), TUTTI_ERR_DATA,
        "sampled at 44100 Hz, but sample-frequency is 16000; change that, or set allow-downsample");
    assert_fails(try_reader(audio_reader(low, "--allow-downsample")), TUTTI_ERR_DATA,
                 "allow-upsample");
    const rows found[] = {features_of(high, "--allow-downsample"),
                          features_of(low, "--allow-upsample")};
    for (size_t i = 0; i < TT_COUNT(found); i++) {
        assert_int_equal(found[i].count, 98);
        for (size_t t = 0; t < 98; t++) /* in the band of the tone */
            assert_close(found[i].columns[0][t * N_BINS + 7], expected.columns[0][t * N_BINS + 7],
                         0.01);
    }
}

static void what_is_no_audio_is_named(void **state) {
    (void)state;
    assert_fails(try_reader(audio_reader(scratch_text("a.wav", ""), NULL)), TUTTI_ERR_DATA,
                 "a.wav as audio: it is empty");
    char sphere[1100] =
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 16000\n"
        "sample_n_bytes -i 2\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n";
    assert_fails(try_reader(audio_reader(scratch_bytes("a.sph", sphere, sizeof sphere), NULL)),
                 TUTTI_ERR_UNSUPPORTED, "sph2pipe");
    size_t size = 0;
    char *bytes = read_file(
        make_sound("nan.wav", (sound_spec){SECOND, .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT}),
        &size);
    memcpy(bytes + size - 400, &(float){NAN}, sizeof(float));
    assert_fails(try_pass(open_reader(audio_reader(scratch_bytes("nan.wav", bytes, size), NULL))),
                 TUTTI_ERR_DATA, "not a number");
}

static void frames_are_counted_as_in_kaldi(void **state) {
    (void)state;
    assert_int_equal(
        features_of(make_sound("a.wav", (sound_spec){SECOND}), "--snip-edges=false").count, 100);
    assert_int_equal(features_of(make_sound("b.wav", (sound_spec){400}), NULL).count, 1);
    assert_fails(try_reader(audio_reader(make_sound("c.wav", (sound_spec){399}), NULL)),
                 TUTTI_ERR_DATA, "nothing is left");
    assert_contains(notices(), "utterance 'c' has 399 samples, too few for a frame");
}

static void dither_depends_on_the_sound_alone(void **state) {
    (void)state;
    make_sound("a.wav", (sound_spec){SECOND});
    make_sound("b.wav", (sound_spec){SECOND, .seed = 1});
    const char *list = scratch_text("twice.scp", "first a.wav\nother b.wav\nagain a.wav\n");
    const float *dithered = features_of(list, "--dither=1").columns[0];
    size_t n = (size_t)98 * N_BINS;
    assert_memory_equal(dithered, dithered + 2 * n, n * sizeof(float));
    assert_memory_not_equal(dithered, features_of(list, NULL).columns[0], n * sizeof(float));
}

static void conf_files_are_read_as_kaldi_keeps_them(void **state) {
    (void)state;
    tt_audio_settings settings = tt_audio_defaults();
    const char *path = scratch_text("mfcc_hires.conf", "\xEF\xBB\xBF# high resolution\r\n\r\n"
                                                       "--use-energy=false   # use C0\r\n"
                                                       "--num_mel_bins=40\r\n--high-freq=-400\r\n"
                                                       "--htk-compat\r\n--output-format=kaldi");
    assert_ok(tt_audio_read_conf(&settings, path));
    tt_text text = {0};
    tt_audio_format_given(&settings, &text);
    assert_string_equal(tt_text_string(&text),
                        "--feature-type=mfcc\n--num-mel-bins=40\n--high-freq=-400\n"
                        "--use-energy=false\n--htk-compat=true\n");
    tt_text_free(&text);
    assert_fails(
        tt_audio_read_conf(&settings, scratch_text("a.conf", "\n--num-mel-bin=40")),
        TUTTI_ERR_USAGE,
        "a.conf:2: the front end has no option 'num-mel-bin'; the nearest is 'num-mel-bins'");
}

static void senseless_settings_are_refused(void **state) {
    (void)state;
    const char *path = make_sound("a.wav", (sound_spec){SECOND});
    const char *const cases[][2] = {
        {"--num-mel-bins=200", "leaves filter"},
        {"--num-mel-bins=2.5", "whole number from 3"},
        {"--high-freq=9000", "end by 8000 Hz"},
        {"--window-type=kaiser", "povey, hamming, hanning, sine, blackman or rectangular"},
        {"--snip-edges=perhaps", "true or false"},
        {"--num-ceps=30", "more than num-mel-bins"},
        {"--feature-type=fbank\n--num-ceps=13", "num-ceps is no option of fbank"},
        {"--vtln-warp=1.1\n--vtln-low=10", "vtln-low"},
        {"--round-to-power-of-two=false\n--frame-length=25.0625", "odd number"},
        {"dither=0", "--name=value"}};
    for (size_t i = 0; i < TT_COUNT(cases); i++)
        assert_fails(try_reader(audio_reader(path, cases[i][0])), TUTTI_ERR_USAGE, cases[i][1]);
    assert_fails(try_reader(audio_reader(path, "--vtln-map=ark:warps")), TUTTI_ERR_UNSUPPORTED,
                 "vtln-map");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(every_format_has_one_scale_whatever_its_name),
        data_test(a_segment_of_a_lossy_file_is_that_part_of_the_whole),
        data_test(a_truncated_file_is_refused_unless_allowed),
        data_test(a_header_written_to_a_pipe_has_no_length),
        data_test(a_channel_must_be_chosen),
        data_test(another_rate_is_resampled_only_if_allowed),
        data_test(what_is_no_audio_is_named),
        data_test(frames_are_counted_as_in_kaldi),
        data_test(dither_depends_on_the_sound_alone),
        data_test(conf_files_are_read_as_kaldi_keeps_them),
        data_test(senseless_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

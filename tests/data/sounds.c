#include "data/sounds.h"

#include "base/file.h"
#include "base/random.h"

/* The noise has 8 bits, so that every linear format holds it exactly. */
static double sample_at(const sound_spec *spec, size_t i) {
    if (spec->tone) return sin(2 * M_PI * spec->tone * (double)i / spec->rate) / 2;
    return ((double)(tt_random(spec->seed, i) % 128) - 64) / 128;
}

const char *make_sound(const char *name, sound_spec spec) {
    if (!spec.rate) spec.rate = 16000;
    SF_INFO info = {.samplerate = spec.rate,
                    .channels = spec.channels ? spec.channels : 1,
                    .format = spec.format ? spec.format : SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    const char *path = scratch_path(name);
    assert_ok(tt_make_parent_folders(path));
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    if (!file) fail_msg("%s: %s", name, sf_strerror(NULL));
    sf_command(file, SFC_SET_SCALE_INT_FLOAT_WRITE, NULL, SF_TRUE);
    short *samples = test_memory(spec.n_samples * info.channels + 1, sizeof *samples);
    for (size_t i = 0; i < spec.n_samples; i++)
        samples[(i + 1) * info.channels - 1] = (short)lround(32768 * sample_at(&spec, i));
    assert_int_equal(sf_writef_short(file, samples, (sf_count_t)spec.n_samples), spec.n_samples);
    sf_close(file);
    return path;
}

tutti_reader_options audio_reader(const char *list, const char *front_end) {
    tutti_stream_options *streams = test_memory(2, sizeof *streams);
    streams[0] = stream_of("x", TUTTI_STREAM_AUDIO, list, 0);
    streams[0].front_end = front_end;
    return (tutti_reader_options){streams, 1};
}

rows features_of(const char *list, const char *front_end) {
    return read_pass(open_reader(audio_reader(list, front_end)));
}

void assert_same_features(rows found, rows expected, double tolerance) {
    assert_int_equal(found.count, expected.count);
    for (size_t i = 0; i < found.count * N_BINS; i++)
        assert_close(found.columns[0][i], expected.columns[0][i], tolerance);
}

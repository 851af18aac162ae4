/* Audio files: whole, and a part of one, resampled. */
#include "data/audio/sound.h"
#include "fuzz.h"

/* Compressed silence may truly be hours long, which would only slow the search. */
enum { MOST_SAMPLES = 1 << 16 };

static tutti_status count_samples(uint64_t *n_samples) {
    tt_sound *sound = NULL;
    TT_TRY(tt_sound_open("a.wav", 0, "a.wav", &sound));
    tutti_status status = tt_sound_measure(sound, true, n_samples);
    *n_samples *= (uint64_t)tt_sound_channels(sound);
    tt_sound_close(sound);
    return status;
}

tutti_status fuzz_run(void) {
    uint64_t n_samples = 0;
    TT_TRY(count_samples(&n_samples));
    if (n_samples > MOST_SAMPLES) return TUTTI_OK;
    TT_TRY(fuzz_inspect("a.wav"));
    static const char part[] = "{\"audio_filepath\": \"a.wav\", \"offset\": 0.001}";
    fuzz_write("part", (fuzz_bytes){(const uint8_t *)part, sizeof part - 1});
    const tutti_stream_options streams[] = {
        {"x", TUTTI_STREAM_AUDIO, FUZZ_FILE("part"),
         .front_end = "--sample-frequency=8000\n--frame-length=4\n--num-mel-bins=4\n--channel=0\n"
                      "--allow-upsample\n--allow-downsample"}};
    return fuzz_read((tutti_reader_options){FUZZ_STREAMS(streams)});
}

/* Kaldi's conf files, and the front end that one sets up. */
#include <math.h>
#include <stdlib.h>

#include "data/audio/front_end.h"
#include "fuzz.h"

/* A long frame of prime length truly takes long. */
enum { N_SAMPLES = 500, LONGEST_FRAME = 1024 };

static tutti_status compute(const tt_front_end *front_end, tt_arena *arena) {
    size_t n_frames = tt_min(tt_front_end_frames(front_end, N_SAMPLES), 5);
    float samples[N_SAMPLES], *rows = TT_ARENA_NEW(arena, float, n_frames * front_end->dim + 1);
    if (!rows) return TT_NO_MEMORY();
    for (size_t i = 0; i < N_SAMPLES; i++)
        samples[i] = (float)(i * i % 251);
    TT_TRY(tt_front_end_statics(front_end, samples, N_SAMPLES, rows, n_frames));
    tt_front_end_finish(front_end, rows, n_frames);
    for (size_t i = 0; i < n_frames * front_end->dim; i++)
        if (!isfinite(rows[i])) abort();
    return TUTTI_OK;
}

/* What a model keeps of the settings must give the same ones back. */
static void check_round_trip(const tt_audio_settings *settings) {
    tt_text text = {0};
    tt_audio_settings again;
    tt_audio_format_features(settings, &text);
    if (tt_audio_parse(tt_text_string(&text), &again) != TUTTI_OK ||
        tt_audio_inherit(&again, settings) != TUTTI_OK)
        abort();
    tt_text_free(&text);
}

tutti_status fuzz_run(void) {
    tt_audio_settings settings = tt_audio_defaults();
    TT_TRY(tt_audio_read_conf(&settings, "a.conf"));
    tt_arena arena = {0};
    tt_front_end front_end;
    tutti_status status = tt_front_end_open(&front_end, settings, &arena);
    if (status == TUTTI_OK) check_round_trip(&front_end.settings);
    if (status == TUTTI_OK && front_end.fft.size <= LONGEST_FRAME)
        status = compute(&front_end, &arena);
    tt_arena_free(&arena);
    return status;
}

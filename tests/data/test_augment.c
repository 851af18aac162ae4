/* Speed perturbation and SpecAugment. */

#include "base/text.h"
#include "data/sounds.h"

enum {
    N_UTTERANCES = 6,
    N_FRAMES = 40,
    N_SAMPLES = 240 + 160 * N_FRAMES,
    MOST_ROWS = 2 * N_FRAMES
};

static const double speeds[] = {0.8, 1, 1.25};

/* Every utterance is a tone, and each frame's label is its number. */
static tutti_reader_options labelled_tones(bool is_reversed) {
    make_sound("tone.wav", (sound_spec){N_SAMPLES, .tone = 2000});
    tt_text list = {0}, mlf = {0};
    tt_text_format(&mlf, "#!MLF!#\n");
    for (int u = 0; u < N_UTTERANCES; u++) {
        tt_text_format(&list, "%d tone.wav\n", is_reversed ? N_UTTERANCES - 1 - u : u);
        tt_text_format(&mlf, "\"%d.lab\"\n", u);
        for (int t = 0; t < N_FRAMES; t++)
            tt_text_format(&mlf, "%d %d s %d\n", t, t + 1, t);
        tt_text_format(&mlf, ".\n");
    }
    tutti_reader_options options =
        audio_reader(scratch_text(is_reversed ? "back.scp" : "a.scp", tt_text_string(&list)), NULL);
    ((tutti_stream_options *)options.streams)[options.n_streams++] =
        stream_from("y", TUTTI_STREAM_MLF, tt_text_string(&mlf), N_FRAMES);
    tt_text_free(&list);
    tt_text_free(&mlf);
    options.shuffle = true;
    options.speeds = speeds;
    options.n_speeds = TT_COUNT(speeds);
    return options;
}

static tutti_reader_options with_masks(tutti_reader_options options, tutti_mask_options masks) {
    ((tutti_stream_options *)options.streams)->masks = masks;
    return options;
}

/* What a pass shows of each utterance, however it is cut up. */
typedef struct seen {
    size_t n_rows[N_UTTERANCES];
    float frames[N_UTTERANCES][MOST_ROWS][N_BINS];
    int32_t labels[N_UTTERANCES][MOST_ROWS];
} seen;

static void watch_batch(const tt_batch *batch, seen *all) {
    for (size_t i = 0; i < batch->n_sequences; i++) {
        size_t u = (size_t)(batch->sequences[i].name[0] - '0');
        assert_int_equal(batch->starts[0][i + 1], batch->starts[1][i + 1]);
        for (size_t row = batch->starts[0][i]; row < batch->starts[0][i + 1]; row++) {
            memcpy(all->frames[u][all->n_rows[u]], (const float *)batch->columns[0] + row * N_BINS,
                   sizeof(float[N_BINS]));
            all->labels[u][all->n_rows[u]++] = ((const int32_t *)batch->columns[1])[row];
        }
    }
}

static const seen *watch(tutti_reader *reader, tt_read_plan plan, uint64_t pass) {
    seen *all = test_memory(1, sizeof *all);
    plan.n_samples = tt_reader_samples(reader);
    plan.first_sample = pass * plan.n_samples;
    plan.minibatch_size = 100;
    plan.needs_sequences = true;
    plan.n_shares = tt_max(plan.n_shares, 1);
    for (; plan.share < plan.n_shares; plan.share++) {
        assert_ok(tt_reader_start(reader, &plan, &(uint64_t){0}));
        for (const tt_batch *batch = NULL; !batch || batch->n_global_rows; watch_batch(batch, all))
            assert_ok(tt_reader_next(reader, &batch));
    }
    return all;
}

static size_t loudest(const float *frame) {
    size_t best = 0;
    for (size_t i = 0; i < N_BINS; i++)
        best = frame[i] > frame[best] ? i : best;
    return best;
}

static size_t band_of(double hertz) {
    return loudest(
        features_of(make_sound("b.wav", (sound_spec){400, .tone = hertz}), NULL).columns[0]);
}

static void speed_changes_length_and_pitch_and_labels_follow(void **state) {
    (void)state;
    tutti_reader *reader = open_reader(labelled_tones(false));
    size_t n_drawn[3] = {0}, bands[] = {band_of(1600), band_of(2000), band_of(2500)};
    assert_true(bands[0] < bands[1] && bands[1] < bands[2]);
    for (uint64_t pass = 0; pass < 10; pass++) {
        const seen *all = watch(reader, (tt_read_plan){TT_TRAINING_ORDER}, pass);
        for (size_t u = 0; u < N_UTTERANCES; u++) {
            size_t n = all->n_rows[u], drawn = n > N_FRAMES ? 0 : n == N_FRAMES ? 1 : 2;
            assert_int_equal(n, lround(N_FRAMES / speeds[drawn]));
            n_drawn[drawn]++;
            for (size_t t = 0; t < n; t++) {
                assert_int_equal(loudest(all->frames[u][t]), bands[drawn]);
                assert_close(all->labels[u][t] + 0.5, ((double)t + 0.5) * speeds[drawn], 0.501);
            }
        }
    }
    for (size_t i = 0; i < TT_COUNT(n_drawn); i++)
        assert_in_range(n_drawn[i], 10, 30);
}

static const tutti_mask_options some_masks = {2, 2};

static void draws_depend_on_seed_pass_and_name_alone(void **state) {
    (void)state;
    tutti_reader_options options = with_masks(labelled_tones(false), some_masks);
    tutti_reader *reader = open_reader(options);
    const tt_read_plan plan = {TT_TRAINING_ORDER};
    const seen *first = watch(reader, plan, 0);
    assert_memory_not_equal(watch(reader, plan, 1), first, sizeof *first);
    assert_memory_equal(watch(reader, (tt_read_plan){.n_shares = 3}, 0), first, sizeof *first);
    const tt_read_plan truncated = {.n_shares = 2, .packing = {4, 8}};
    assert_memory_equal(watch(reader, truncated, 0), first, sizeof *first);
    tutti_reader_options other = with_masks(labelled_tones(true), some_masks);
    other.window_samples = N_FRAMES;
    assert_memory_equal(watch(open_reader(other), plan, 0), first, sizeof *first);
    options.seed++;
    assert_memory_not_equal(watch(open_reader(options), plan, 0), first, sizeof *first);
}

static void only_training_is_augmented(void **state) {
    (void)state;
    tutti_reader_options options = labelled_tones(false);
    options.n_speeds = 0;
    const seen *plain = watch(open_reader(options), (tt_read_plan){TT_TRAINING_ORDER}, 0);
    tutti_reader *reader = open_reader(with_masks(labelled_tones(false), some_masks));
    const tt_read_plan plans[] = {
        {TT_STORAGE_ORDER}, {TT_FILE_ORDER}, {TT_TRAINING_ORDER, .is_plain = true}};
    for (size_t i = 0; i < TT_COUNT(plans); i++)
        assert_memory_equal(watch(reader, plans[i], 0), plain, sizeof *plain);
}

static void a_single_frame_is_the_one_at_its_labels_time(void **state) {
    (void)state;
    tutti_reader_options options = labelled_tones(false);
    make_sound("tone.wav", (sound_spec){N_SAMPLES});
    options.shuffle = false;
    const seen *whole = watch(open_reader(options), (tt_read_plan){TT_TRAINING_ORDER}, 0);
    options.frame_mode = true;
    rows all = read_plan(open_reader(options),
                         (tt_read_plan){.n_samples = (uint64_t)N_UTTERANCES * N_FRAMES, 7});
    for (size_t i = 0; i < all.count; i++) {
        size_t u = i / N_FRAMES, t = i % N_FRAMES;
        assert_close(all.columns[1][i], t, 0);
        assert_memory_equal(all.columns[0] + i * N_BINS,
                            whole->frames[u][(2 * t + 1) * whole->n_rows[u] / 2 / N_FRAMES],
                            sizeof(float[N_BINS]));
    }
}

enum { BINS = 6, DIM = 2 * BINS, LENGTH = 50 };

/* Values are 100 * frame + index, so a mean is that of no frame. */
static bool is_hidden(const float *frame, size_t t, size_t index) {
    if (frame[index] == (float)(100 * t + index)) return false;
    assert_close(frame[index], 50.0 * (LENGTH - 1) + (double)index, 1e-3);
    return true;
}

/* Of rows of three frames. Returns the widths of the band and of the stretch, as a range. */
static tt_range measure_masks(const float (*stacked)[3][DIM]) {
    size_t n_by_bin[DIM] = {0}, n_frames = 0, n_bins = 0;
    for (size_t t = 0; t < LENGTH; t++) {
        size_t n = 0;
        for (size_t i = 0; i < DIM; i++) {
            n += is_hidden(stacked[t][1], t, i);
            n_by_bin[i] += is_hidden(stacked[t][1], t, i);
        }
        n_frames += n == DIM;
        assert_memory_equal(stacked[t][0], stacked[t - (t > 0)][1], sizeof(float[DIM]));
        assert_memory_equal(stacked[t][2], stacked[t + (t + 1 < LENGTH)][1], sizeof(float[DIM]));
    }
    for (size_t i = 0; i < BINS; i++) {
        assert_int_equal(n_by_bin[i], n_by_bin[BINS + i]);
        assert_true(n_by_bin[i] == LENGTH || n_by_bin[i] == n_frames);
        n_bins += n_by_bin[i] == LENGTH;
    }
    return (tt_range){n_bins, n_frames};
}

static void masks_hide_bands_and_stretches_of_any_features(void **state) {
    (void)state;
    make_htk("u.fbank", (htk_spec){LENGTH, DIM});
    tutti_stream_options stream = stream_from("x", TUTTI_STREAM_HTK, "u.fbank", (size_t)3 * DIM);
    stream.masks = (tutti_mask_options){1, 1, .time_fraction = 0.1, .n_bins = BINS};
    tutti_reader *reader = open_reader((tutti_reader_options){&stream, 1, .frame_mode = true});
    unsigned band_widths = 0, stretch_widths = 0;
    for (uint64_t pass = 0; pass < 60; pass++) {
        rows all = read_plan(reader, (tt_read_plan){TT_TRAINING_ORDER, pass * LENGTH, LENGTH, 16});
        tt_range widths = measure_masks((const float(*)[3][DIM])all.columns[0]);
        band_widths |= 1U << widths.begin;
        stretch_widths |= 1U << widths.end;
    }
    assert_int_equal(band_widths, 0x7);     /* 0 to 2 */
    assert_int_equal(stretch_widths, 0x3F); /* 0 to 5 */

    stream.masks.n_bins = 5;
    assert_fails(try_reader((tutti_reader_options){&stream, 1}), TUTTI_ERR_USAGE,
                 "divides a frame");
    assert_fails(try_reader((tutti_reader_options){&stream, 1, .speeds = speeds, .n_speeds = 3}),
                 TUTTI_ERR_USAGE, "needs a stream of audio");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        data_test(speed_changes_length_and_pitch_and_labels_follow),
        data_test(draws_depend_on_seed_pass_and_name_alone),
        data_test(only_training_is_augmented),
        data_test(a_single_frame_is_the_one_at_its_labels_time),
        data_test(masks_hide_bands_and_stretches_of_any_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

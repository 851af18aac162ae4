/* The front end of data/audio/ in ONNX, from its own tables. The DFT is a product with a matrix,
 * which every runtime has, at any length of a frame. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "data/cmvn.h"
#include "export/tracks.h"

static tutti_status refuse_neighbours(const tt_exporter *x) {
    const tt_node *audio = x->audio.node;
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        const tt_node *node = tt_needed_input(x, i);
        if (node && node != audio && tt_same_timeline(node->shape.along, audio->shape.along))
            return tt_node_fails(node, "a waveform cannot give its frames beside those of '%s'",
                                 audio->name);
    }
    return TUTTI_OK;
}

static tutti_status open_front_end(tt_exporter *x) {
    tt_audio_input *audio = &x->audio;
    tt_audio_settings settings;
    TT_TRY(tt_audio_parse(audio->recorded->settings, &settings));
    settings.dither = 0;
    TT_TRY(tt_front_end_open(&audio->front_end, settings, &x->o->arena));
    size_t context = audio->recorded->context_left + 1 + audio->recorded->context_right;
    if (!tt_has_frames(audio->node->shape) ||
        audio->node->shape.dim != context * audio->front_end.dim)
        return tt_node_fails(audio->node, "it is %s, but its front end gives frames of %zu values",
                             tt_shape_text(audio->node->shape).text,
                             context * audio->front_end.dim);
    if (tt_is_streamed(x, audio->node->shape.along.name) &&
        ((audio->recorded->cmvn && !audio->recorded->has_cmvn_stats) || settings.subtract_mean))
        return tt_node_fails(audio->node,
                             "its %s needs the whole utterance, so its waveform cannot be streamed",
                             settings.subtract_mean ? "subtract-mean" : "cmvn");
    return TUTTI_OK;
}

tutti_status tt_choose_audio(tt_exporter *x, const tt_front_ends *front_ends) {
    for (tutti_node i = 0; i < tt_graph_size(x->graph); i++) {
        const tt_node *node = tt_needed_input(x, i);
        const tt_input_front_end *recorded =
            node ? tt_front_ends_find(front_ends, node->name) : NULL;
        if (!recorded || !recorded->settings) continue;
        if (x->audio.node)
            return tt_node_fails(node, "one waveform cannot stand for both it and '%s'",
                                 x->audio.node->name);
        x->audio = (tt_audio_input){node, recorded};
    }
    if (!x->audio.node)
        return TT_FAIL(TUTTI_ERR_USAGE, "the model was trained on features and not on audio, so it "
                                        "has no front end that could take a waveform");
    TT_TRY(refuse_neighbours(x));
    return open_front_end(x);
}

/* Where frame 0 starts. */
static int64_t first_sample(const tt_front_end *f) {
    if (f->settings.snip_edges) return 0;
    return (int64_t)(f->frame_shift / 2) - (int64_t)(f->frame_length / 2);
}

/* The frames whose last sample is among the first n. */
static tt_wire frames_within(tt_exporter *x, tt_wire n) {
    const tt_front_end *f = &x->audio.front_end;
    tt_wire last = tt_onnx_int(x->o, first_sample(f) + (int64_t)f->frame_length - 1);
    return tt_frames_ready(x, n, last, f->frame_shift);
}

/* As tt_front_end_frames. */
static tt_wire frames_of(tt_exporter *x, tt_wire n) {
    const tt_front_end *f = &x->audio.front_end;
    if (f->settings.snip_edges) return frames_within(x, n);
    n = TT_ONNX(x->o, "Add", n, tt_onnx_int(x->o, (int64_t)f->frame_shift / 2));
    return TT_ONNX(x->o, "Div", n, tt_onnx_int(x->o, (int64_t)f->frame_shift));
}

static tt_track add_frame_track(tt_exporter *x, tt_track samples) {
    tt_track frames = {samples.along, .begin = samples.begin, .end = frames_of(x, samples.end)};
    if (samples.lengths) frames.lengths = frames_of(x, samples.lengths);
    if (tt_is_streamed(x, samples.along.name)) {
        frames.begin = frames_within(x, samples.begin);
        frames.end = TT_ONNX(x->o, "Where", x->is_last, frames.end, frames_within(x, samples.end));
    }
    return tt_add_track(x, frames);
}

/* Numbers outside the n samples are reflected at their ends, as often as it takes. */
static tt_wire mirrored(tt_onnx *o, tt_wire numbers, tt_wire n) {
    tt_wire one = tt_onnx_int(o, 1);
    n = TT_ONNX(o, "Max", n, one);
    tt_wire period = TT_ONNX(o, "Add", n, n), at = TT_ONNX(o, "Mod", numbers, period);
    return TT_ONNX(o, "Min", at, TT_ONNX(o, "Sub", TT_ONNX(o, "Sub", period, one), at));
}

/* [batch, time, a frame's samples] */
static tt_wire cut_frames(tt_exporter *x, tt_wire wave, tt_track samples, tt_track frames) {
    tt_onnx *o = x->o;
    const tt_front_end *f = &x->audio.front_end;
    int64_t first = first_sample(f), length = (int64_t)f->frame_length;
    tt_wire starts = TT_ONNX(o, "Mul", frames.numbers, tt_onnx_int(o, (int64_t)f->frame_shift));
    tt_wire places =
        TT_ONNX(o, "Add", tt_onnx_unsqueeze(o, starts, TT_INTS(1)),
                tt_onnx_range(o, tt_onnx_int(o, first), tt_onnx_int(o, first + length)));
    if (!f->settings.snip_edges && samples.lengths) {
        places = mirrored(o, places, tt_onnx_unsqueeze(o, samples.lengths, TT_INTS(1, 2)));
        return TT_ONNX_WITH(o, "GatherND", TT_WIRES(wave, tt_onnx_unsqueeze(o, places, TT_INTS(3))),
                            tt_int_attribute("batch_dims", 1));
    }
    if (!f->settings.snip_edges) places = mirrored(o, places, samples.end);
    if (frames.is_streamed) {
        wave = tt_with_history(x, wave, f->frame_length, 0);
        places =
            TT_ONNX(o, "Sub", places, TT_ONNX(o, "Sub", samples.begin, tt_onnx_int(o, length)));
    }
    return tt_onnx_gather(o, wave, 1, places);
}

static tt_wire floats(tt_onnx *o, tt_ints sizes, const float *values) {
    return tt_onnx_constant(o, ONNX__ELEMENT__FLOAT, sizes, values);
}

/* NULL in a check, which only counts. */
static float *new_table(tt_exporter *x, size_t rows, size_t cols) {
    return x->model ? tt_onnx_alloc(x->o, rows * cols, sizeof(float)) : NULL;
}

static tt_wire floored_log(tt_onnx *o, tt_wire x, float least) {
    return TT_ONNX(o, "Log", TT_ONNX(o, "Max", x, tt_onnx_float(o, fmaxf(least, FLT_EPSILON))));
}

static tt_wire emphasised_and_windowed(tt_onnx *o, const tt_front_end *f, tt_wire frames) {
    tt_wire before = tt_onnx_concat(
        o, 2, TT_WIRES(tt_onnx_slice(o, frames, 2, 0, 1), tt_onnx_slice(o, frames, 2, 0, -1)));
    before = TT_ONNX(o, "Mul", before, tt_onnx_float(o, f->settings.preemphasis_coefficient));
    return TT_ONNX(o, "Mul", TT_ONNX(o, "Sub", frames, before),
                   floats(o, TT_INTS(f->frame_length), f->window));
}

static tt_wire squared_part(tt_exporter *x, tt_wire frames, double (*wave)(double)) {
    const tt_front_end *f = &x->audio.front_end;
    size_t size = f->fft.size, n_bins = size / 2;
    float *table = new_table(x, f->frame_length, n_bins);
    for (size_t i = 0; table && i < f->frame_length; i++)
        for (size_t k = 0; k < n_bins; k++)
            table[i * n_bins + k] = (float)wave(2 * M_PI * (double)(i * k % size) / (double)size);
    tt_wire part =
        TT_ONNX(x->o, "MatMul", frames, floats(x->o, TT_INTS(f->frame_length, n_bins), table));
    return TT_ONNX(x->o, "Mul", part, part);
}

static tt_wire mel_bands(tt_exporter *x, tt_wire frames) {
    tt_onnx *o = x->o;
    const tt_front_end *f = &x->audio.front_end;
    size_t n_bins = f->fft.size / 2, n_bands = (size_t)f->settings.num_mel_bins;
    tt_wire spectrum =
        TT_ONNX(o, "Add", squared_part(x, frames, cos), squared_part(x, frames, sin));
    if (!f->settings.use_power) spectrum = TT_ONNX(o, "Sqrt", spectrum);
    float *table = new_table(x, n_bins, n_bands);
    for (size_t band = 0; table && band < n_bands; band++)
        for (size_t i = 0; i < f->filters[band].n_bins; i++)
            table[(f->filters[band].first_bin + i) * n_bands + band] = f->filters[band].weights[i];
    tt_wire bands = TT_ONNX(o, "MatMul", spectrum, floats(o, TT_INTS(n_bins, n_bands), table));
    return f->settings.use_log_fbank ? floored_log(o, bands, 0) : bands;
}

/* As data/audio/statics.c. */
static tt_wire statics(tt_exporter *x, tt_wire frames) {
    tt_onnx *o = x->o;
    const tt_front_end *f = &x->audio.front_end;
    const tt_audio_settings *s = &f->settings;
    frames = TT_ONNX(o, "Mul", frames, tt_onnx_float(o, TT_FULL_SCALE));
    if (s->remove_dc_offset) {
        tt_wire mean = TT_ONNX(o, "Div", tt_onnx_sum(o, frames, 2, true),
                               tt_onnx_float(o, (double)f->frame_length));
        frames = TT_ONNX(o, "Sub", frames, mean);
    }
    tt_wire windowed = emphasised_and_windowed(o, f, frames), values = mel_bands(x, windowed);
    if (f->cosines) {
        tt_wire cosines = floats(o, TT_INTS(f->n_statics, s->num_mel_bins), f->cosines);
        values = TT_ONNX(o, "MatMul", values, tt_onnx_transpose(o, cosines, TT_INTS(1, 0)));
    }
    if (!s->use_energy && !(f->cosines && s->htk_compat)) return values;
    tt_wire measured = s->raw_energy ? frames : windowed;
    tt_wire energy = tt_onnx_sum(o, TT_ONNX(o, "Mul", measured, measured), 2, true);
    tt_wire first =
        s->use_energy ? floored_log(o, energy, s->energy_floor) : tt_onnx_slice(o, values, 2, 0, 1);
    tt_wire rest = f->cosines ? tt_onnx_slice(o, values, 2, 1, INT64_MAX) : values;
    return tt_onnx_concat(o, 2, s->htk_compat ? TT_WIRES(rest, first) : TT_WIRES(first, rest));
}

static tt_wire mean_of(tt_exporter *x, tt_wire frames, tt_track track) {
    tt_wire sum = tt_onnx_sum(x->o, tt_without_padding(x, frames, track), 1, false);
    return tt_onnx_unsqueeze(x->o, tt_per_frame(x, sum, track), TT_INTS(1));
}

static tt_wire given_statistic(tt_exporter *x, const char *name) {
    tt_form form = tt_batch_form(NULL, x->audio.front_end.n_statics);
    return tt_onnx_unsqueeze(x->o, tt_onnx_input(x->o, &x->o->main, &x->controls, name, form),
                             TT_INTS(1));
}

/* If training took statistics from a file, the caller gives those of each sequence's speaker. */
static tt_wire after_cmvn(tt_exporter *x, tt_wire frames, tt_track track) {
    tt_onnx *o = x->o;
    tutti_cmvn_kind kind = x->audio.recorded->cmvn;
    bool is_given = x->audio.recorded->has_cmvn_stats;
    if (kind == TUTTI_CMVN_NONE) return frames;
    tt_wire mean = is_given ? given_statistic(x, TT_CMVN_MEAN) : mean_of(x, frames, track);
    frames = TT_ONNX(o, "Sub", frames, mean);
    if (kind == TUTTI_CMVN_MEAN) return frames;
    tt_wire variance = is_given ? given_statistic(x, TT_CMVN_VARIANCE)
                                : mean_of(x, TT_ONNX(o, "Mul", frames, frames), track);
    variance = TT_ONNX(o, "Max", variance, tt_onnx_float(o, TT_LEAST_CMVN_VARIANCE));
    return TT_ONNX(o, "Div", frames, TT_ONNX(o, "Sqrt", variance));
}

/* [orders, taps]. They are what the front end itself makes of a single 1 among zeros. */
static tt_wire delta_weights(tt_onnx *o, tt_front_end f, size_t n_taps) {
    f.n_statics = 1;
    f.dim = (size_t)f.settings.delta_order + 1;
    f.settings.subtract_mean = false;
    float *response = tt_onnx_alloc(o, n_taps * f.dim, sizeof *response);
    float *weights = tt_onnx_alloc(o, n_taps * f.dim, sizeof *weights);
    if (!response || !weights) return NULL;
    response[n_taps / 2] = 1;
    tt_front_end_finish(&f, response, n_taps);
    for (size_t order = 0; order < f.dim; order++)
        for (size_t k = 0; k < n_taps; k++)
            weights[order * n_taps + k] = response[(n_taps - 1 - k) * f.dim + order];
    return floats(o, TT_INTS(f.dim, n_taps), weights);
}

/* Replaces each frame by those around it, mixed by the `weights` if there are any. */
static void widen(tt_exporter *x, tt_value *frames, size_t left, size_t right, tt_wire weights,
                  size_t dim) {
    tt_taps taps = {(int32_t)(left + 1 + right), -(int32_t)left, 1, 1};
    tt_track track;
    tt_wire around = tt_take_frames(x, frames, taps, NULL, &track);
    if (weights) around = TT_ONNX(x->o, "MatMul", weights, around);
    *frames = tt_shaped_value(x, tt_onnx_reshape(x->o, around, 2, TT_INTS(dim)),
                              tt_flat(frames->shape, dim), &track);
}

tt_value tt_features_from(tt_exporter *x, tt_wire wave, tt_wire lengths) {
    const tt_front_end *f = &x->audio.front_end;
    const tt_input_front_end *recorded = x->audio.recorded;
    tt_shape shape = x->audio.node->shape;
    tt_track samples = tt_input_span(x, shape.along.name, wave);
    samples.lengths = lengths;
    tt_track track = add_frame_track(x, samples);
    tt_wire own = after_cmvn(x, statics(x, cut_frames(x, wave, samples, track)), track);
    if (f->settings.subtract_mean) own = TT_ONNX(x->o, "Sub", own, mean_of(x, own, track));
    tt_value frames = tt_shaped_value(x, own, tt_flat(shape, f->n_statics), &track);
    size_t reach = (size_t)f->settings.delta_order * (size_t)f->settings.delta_window;
    if (reach) widen(x, &frames, reach, reach, delta_weights(x->o, *f, 2 * reach + 1), f->dim);
    if (shape.dim > f->dim)
        widen(x, &frames, recorded->context_left, recorded->context_right, NULL, shape.dim);
    return frames;
}

/* Ops that move frames in time, pool them, or make them up. */
#include <math.h>
#include <string.h>

#include "backend/moves.h"
#include "export/ops/rules.h"

static tt_wire filled(tt_exporter *x, double value, size_t dim) {
    return tt_repeated(x, tt_onnx_float(x->o, value), dim, NULL);
}

tt_wire tt_initial_state(tt_exporter *x, const tt_node *node, size_t input, size_t dim) {
    if (node->inputs[input] == TUTTI_NO_NODE) {
        double value = tt_number_named(node, "initial");
        return value == 0 ? NULL : filled(x, value, dim);
    }
    const tt_value *given = tt_translate_settled(x, node->inputs[input]);
    return given->n_leading ? tt_flat_wire(x, given)
                            : tt_repeated(x, tt_flat_wire(x, given), dim, NULL);
}

static tt_value taken(tt_exporter *x, const tt_node *node, tt_taps taps, tt_wire filling) {
    tt_track track;
    tt_wire frames = tt_take_frames(x, tt_translate(x, node->inputs[0]), taps, filling, &track);
    return tt_shaped_value(x, frames, node->shape, &track);
}

static int32_t whole(const tt_node *node, const char *setting) {
    return (int32_t)tt_number_named(node, setting);
}

static tt_value delay(tt_exporter *x, const tt_node *node) {
    int32_t direction = node->op->reach == TT_LATER_FRAME ? 1 : -1;
    tt_wire initial = tt_initial_state(x, node, 1, node->shape.dim);
    return taken(x, node, (tt_taps){1, direction * whole(node, "offset"), 1, 1},
                 initial ? initial : filled(x, 0, node->shape.dim));
}

static tt_value subsample(tt_exporter *x, const tt_node *node) {
    return taken(x, node, (tt_taps){1, 0, 1, whole(node, "stride")}, NULL);
}

static tt_value window(tt_exporter *x, const tt_node *node) {
    tt_taps taps = {whole(node, "count"), whole(node, "first"), whole(node, "dilation"),
                    whole(node, "stride")};
    size_t dim = tt_input_node(x, node, 0)->shape.dim;
    return taken(x, node, taps, filled(x, tt_number_named(node, "fill"), dim));
}

static tt_value pooled(tt_exporter *x, const tt_node *node, tt_wire flat, const tt_value *frames) {
    tt_shape shape = frames->shape;
    shape.along = TT_EACH_SEQUENCE;
    tt_value value = tt_shaped_value(x, flat, shape, NULL);
    if (frames->track.is_streamed) value.pooling = node;
    return value;
}

/* In a stream, adds what the earlier calls have given. */
static tt_wire accumulated(tt_exporter *x, tt_wire part, const tt_value *frames) {
    if (!frames->track.is_streamed) return part;
    tt_carry carry = tt_carry_in(x, frames->track, NULL, frames->shape.dim);
    return tt_carry_out(x, &carry, TT_ONNX(x->o, "Add", carry.before, part));
}

static tt_wire sum_of(tt_exporter *x, const tt_value *frames) {
    tt_wire own = tt_without_padding(x, tt_flat_wire(x, frames), frames->track);
    return accumulated(x, tt_onnx_sum(x->o, own, 1, false), frames);
}

tt_value tt_sum_over_time(tt_exporter *x, const tt_node *node, const tt_value *frames) {
    return pooled(x, node, sum_of(x, frames), frames);
}

static tt_value sum_over_time(tt_exporter *x, const tt_node *node) {
    return tt_sum_over_time(x, node, tt_translate(x, node->inputs[0]));
}

static const tt_node *input_of_op(tt_exporter *x, const tt_node *node, size_t i, const char *op) {
    const tt_node *input = node ? tt_input_node(x, node, i) : NULL;
    return input && strcmp(input->op->name, op) == 0 ? input : NULL;
}

/* The node whose variance this mean is, as statistics pooling writes it; or TUTTI_NO_NODE. */
static tutti_node variance_of(tt_exporter *x, const tt_node *node) {
    const tt_node *centred = input_of_op(x, input_of_op(x, node, 0, "square"), 0, "minus");
    const tt_node *spread = input_of_op(x, centred, 1, "broadcast_over_time");
    const tt_node *mean = input_of_op(x, spread, 0, "mean_over_time");
    return mean && mean->inputs[0] == centred->inputs[0] ? mean->inputs[0] : TUTTI_NO_NODE;
}

/* A stream cannot centre its frames on the final mean. When the mean moves by d after n frames,
 * the sum of their squared distances from it grows by n d². */
static tt_value running_variance(tt_exporter *x, const tt_node *node, const tt_value *frames) {
    tt_onnx *o = x->o;
    tt_track track = frames->track;
    tt_carry earlier = tt_carry_in(x, track, NULL, frames->shape.dim);
    tt_wire mean = tt_carry_out(x, &earlier, tt_per_frame(x, sum_of(x, frames), track));
    tt_wire move = TT_ONNX(o, "Sub", mean, earlier.before);
    tt_wire growth = TT_ONNX(o, "Mul", TT_ONNX(o, "Mul", move, move),
                             tt_onnx_cast(o, track.begin, ONNX__ELEMENT__FLOAT));
    tt_wire centred =
        TT_ONNX(o, "Sub", tt_flat_wire(x, frames), tt_onnx_unsqueeze(o, mean, TT_INTS(1)));
    tt_wire squares = tt_onnx_sum(o, TT_ONNX(o, "Mul", centred, centred), 1, false);
    squares = accumulated(x, TT_ONNX(o, "Add", squares, growth), frames);
    return pooled(x, node, tt_per_frame(x, squares, track), frames);
}

static tt_value mean_over_time(tt_exporter *x, const tt_node *node) {
    tutti_node varying = variance_of(x, node);
    if (varying != TUTTI_NO_NODE && tt_translate(x, varying)->track.is_streamed)
        return running_variance(x, node, tt_translate(x, varying));
    const tt_value *frames = tt_translate(x, node->inputs[0]);
    return pooled(x, node, tt_per_frame(x, sum_of(x, frames), frames->track), frames);
}

static tt_value first(tt_exporter *x, const tt_node *node) {
    const tt_value *frames = tt_translate(x, node->inputs[0]);
    tt_wire own = tt_without_padding(x, tt_flat_wire(x, frames), frames->track);
    own = tt_frame_at(x, own, frames->track, tt_onnx_int(x->o, 0));
    return pooled(x, node, accumulated(x, own, frames), frames);
}

static tt_value last(tt_exporter *x, const tt_node *node) {
    const tt_value *frames = tt_translate(x, node->inputs[0]);
    tt_carry carry = tt_carry_in(x, frames->track, NULL, frames->shape.dim);
    tt_wire own = tt_last_frame(x, tt_flat_wire(x, frames), frames->track);
    return pooled(x, node, tt_carry_out(x, &carry, own), frames);
}

/* Repeats a value over the node's axis, be that one of frames or the sequences. */
static tt_value everywhere(tt_exporter *x, const tt_node *node, tt_wire flat) {
    bool has_frames = tt_has_frames(node->shape);
    tt_track track = has_frames ? tt_track_of(x, node->shape.along, 0) : (tt_track){0};
    const tt_track *along = has_frames ? &track : NULL;
    return tt_shaped_value(x, tt_repeated(x, flat, node->shape.dim, along), node->shape, along);
}

static tt_value broadcast(tt_exporter *x, const tt_node *node) {
    tt_wire each = tt_flat_wire(x, tt_translate_settled(x, node->inputs[0]));
    return everywhere(x, node, tt_onnx_unsqueeze(x->o, each, TT_INTS(1)));
}

static tt_value random_normal(tt_exporter *x, const tt_node *node) {
    return everywhere(x, node, tt_onnx_float(x->o, 0));
}

/* An angle in floats is off by 1e-4 after a thousand frames. So a phase is an integer, of which
 * TURN make a circle, and a cosine is a quarter ahead. */
#define TURN ((int64_t)1 << 36)

static tt_value positions(tt_exporter *x, const tt_node *node) {
    tt_onnx *o = x->o;
    size_t dim = node->shape.dim;
    int64_t *steps = tt_onnx_alloc(o, 2 * dim, sizeof *steps);
    if (!steps) return everywhere(x, node, NULL);
    for (size_t i = 0; i < dim; i++) {
        double frequency = pow(TT_LONGEST_WAVE, -(double)(i - i % 2) / (double)dim);
        steps[i] = llround(frequency / (2 * M_PI) * (double)TURN);
        steps[dim + i] = i % 2 ? TURN / 4 : 0;
    }
    tt_wire times = tt_onnx_unsqueeze(o, tt_track_of(x, node->shape.along, 0).numbers, TT_INTS(1));
    tt_wire phase = TT_ONNX(o, "Mul", times, tt_onnx_ints(o, (tt_ints){steps, dim}));
    phase = TT_ONNX(o, "Add", phase, tt_onnx_ints(o, (tt_ints){steps + dim, dim}));
    phase = tt_onnx_cast(o, TT_ONNX(o, "Mod", phase, tt_onnx_int(o, TURN)), ONNX__ELEMENT__FLOAT);
    tt_wire angle = TT_ONNX(o, "Mul", phase, tt_onnx_float(o, 2 * M_PI / (double)TURN));
    return everywhere(x, node, TT_ONNX(o, "Sin", angle));
}

const tt_onnx_rule tt_time_rules[] = {
    {"past_value", .along_time = delay},
    {"future_value", .along_time = delay},
    {"subsample", .along_time = subsample},
    {"window", .along_time = window},
    {"first", .along_time = first},
    {"last", .along_time = last},
    {"sum_over_time", .along_time = sum_over_time},
    {"mean_over_time", .along_time = mean_over_time},
    {"broadcast_over_time", .along_time = broadcast, .unread = 1U << 1},
    {"random_normal", .along_time = random_normal, .unread = 1},
    {"positions", .along_time = positions, .unread = 1},
    {0},
};

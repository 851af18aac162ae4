/* Ops that rearrange a sample, or work along some of its dimensions. */
#include "export/ops/rules.h"
#include "graph/ops/meanings.h"

static int64_t onnx_axis(const tt_sample_site *s, double axis) {
    return (int64_t)(s->n_leading + tt_axis_index(s->in[0]->shape, axis));
}

static int64_t chosen_axis(const tt_sample_site *s) {
    return onnx_axis(s, tt_number_named(s->node, "axis"));
}

static tt_wire softmax(const tt_sample_site *s) {
    return TT_ONNX_WITH(s->x->o, s->onnx_op, TT_WIRES(s->in[0]->wire),
                        tt_int_attribute("axis", chosen_axis(s)));
}

/* Each once, and without the setting all of them. */
static tt_ints reduced_axes(const tt_sample_site *s, tt_sizes *axes) {
    const tutti_setting *given = tt_setting_named(s->node, "axes");
    size_t count = 0;
    for (size_t d = 0; d < s->in[0]->shape.rank; d++) {
        bool is_chosen = given->count == 0;
        for (size_t i = 0; i < given->count; i++)
            is_chosen |= tt_axis_index(s->in[0]->shape, given->values[i]) == d;
        if (is_chosen) axes->items[count++] = (int64_t)(s->n_leading + d);
    }
    return (tt_ints){axes->items, count};
}

static tt_wire reduce_sum(const tt_sample_site *s) {
    return TT_ONNX(s->x->o, "ReduceSum", s->in[0]->wire,
                   tt_onnx_ints(s->x->o, reduced_axes(s, &(tt_sizes){{0}})));
}

static tt_wire reduce(const tt_sample_site *s) {
    return TT_ONNX_WITH(s->x->o, s->onnx_op, TT_WIRES(s->in[0]->wire),
                        tt_ints_attribute("axes", reduced_axes(s, &(tt_sizes){{0}})));
}

static tt_wire reshape(const tt_sample_site *s) {
    return tt_onnx_reshape(s->x->o, s->in[0]->wire, s->n_leading,
                           tt_sizes_of(s->node->shape, &(tt_sizes){{0}}));
}

static tt_wire transpose(const tt_sample_site *s) {
    const tutti_setting *given = tt_setting_named(s->node, "order");
    int64_t order[TT_ONNX_MAX_RANK] = {0, 1};
    size_t rank = s->node->shape.rank;
    for (size_t d = 0; d < rank; d++)
        order[s->n_leading + d] = onnx_axis(s, given->count ? given->values[d] : -1 - (double)d);
    return tt_onnx_transpose(s->x->o, s->in[0]->wire, (tt_ints){order, s->n_leading + rank});
}

static tt_wire slice(const tt_sample_site *s) {
    int64_t first = (int64_t)tt_number_named(s->node, "first");
    return tt_onnx_slice(s->x->o, s->in[0]->wire, chosen_axis(s), first,
                         first + (int64_t)tt_number_named(s->node, "count"));
}

static tt_wire for_each_sample(const tt_sample_site *s, const tt_value *value) {
    if (value->n_leading) return value->wire;
    tt_wire flat = tt_repeated(s->x, tt_flat_wire(s->x, value), value->shape.dim, s->track);
    return tt_shaped_value(s->x, flat, value->shape, s->track).wire;
}

static tt_wire splice(const tt_sample_site *s) {
    tt_wire parts[TT_MAX_INPUTS];
    int64_t axis = chosen_axis(s);
    size_t count = 0;
    for (size_t i = 0; i < s->node->n_inputs; i++)
        if (s->in[i]) parts[count++] = for_each_sample(s, s->in[i]);
    return tt_onnx_concat(s->x->o, axis, (tt_wires){parts, count});
}

/* Gathers from the pixels, after which lies one of zeros for the padding. */
static tt_wire patches(const tt_sample_site *s) {
    tt_onnx *o = s->x->o;
    const size_t *image = s->in[0]->shape.sizes, *sizes = s->node->shape.sizes;
    size_t n_pixels = image[0] * image[1], count = sizes[0] * sizes[1] * sizes[2];
    int64_t *places = tt_onnx_alloc(o, count, sizeof *places);
    for (size_t i = 0; places && i < count; i++)
        places[i] = (int64_t)tt_min(tt_patch_pixel(s->node, s->in[0]->shape, i), n_pixels);
    int64_t axis = (int64_t)s->n_leading, pads[2 * TT_ONNX_MAX_RANK] = {0};
    size_t rank = s->n_leading + 2;
    pads[rank + s->n_leading] = 1;
    tt_wire pixels = tt_onnx_reshape(o, s->in[0]->wire, s->n_leading, TT_INTS(n_pixels, image[2]));
    pixels = TT_ONNX(o, "Pad", pixels, tt_onnx_ints(o, (tt_ints){pads, 2 * rank}));
    return tt_onnx_gather(
        o, pixels, axis,
        tt_onnx_constant(o, ONNX__ELEMENT__INT64, TT_INTS(sizes[0], sizes[1], sizes[2]), places));
}

const tt_onnx_rule tt_shape_rules[] = {
    {"softmax", softmax, "Softmax"},
    {"log_softmax", softmax, "LogSoftmax"},
    {"reduce_sum", reduce_sum},
    {"reduce_mean", reduce, "ReduceMean"},
    {"reduce_max", reduce, "ReduceMax"},
    {"reduce_min", reduce, "ReduceMin"},
    {"reduce_log_sum_exp", reduce, "ReduceLogSumExp"},
    {"reshape", reshape},
    {"transpose", transpose},
    {"slice", slice},
    {"splice", splice},
    {"stack"},
    {"patches", patches},
    {0},
};

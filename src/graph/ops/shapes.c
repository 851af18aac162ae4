/* Ops that only rearrange the values of a sample, or the rows of fixed matrices. */
#include "graph/op.h"
#include "graph/ops/meanings.h"

static tt_shape source_shape(const tt_site *site) {
    return site->in[0]->node->shape;
}

/* One size may be -1, for whatever is left. */
static tutti_status reshape_shape(tt_node *node, const tt_node *const *inputs) {
    const tutti_setting *wanted = &node->settings[0];
    size_t sizes[TUTTI_MAX_RANK] = {0}, open = SIZE_MAX, dim = inputs[0]->shape.dim;
    for (size_t i = 0; i < wanted->count; i++) {
        bool is_open = wanted->values[i] < 0 && open == SIZE_MAX;
        sizes[i] = wanted->values[i] > 0 ? (size_t)wanted->values[i] : is_open;
        if (is_open) open = i;
    }
    node->shape = tt_resized(inputs[0]->shape, sizes, wanted->count);
    if (open != SIZE_MAX && node->shape.dim > 0 && dim % node->shape.dim == 0)
        node->shape = tt_resized_at(node->shape, open, dim / node->shape.dim);
    if (wanted->count && node->shape.dim == dim) return TUTTI_OK;
    return tt_shapes_mismatch(node, inputs[0], NULL, "%s has other values in a sample",
                              tt_shape_text(node->shape).text);
}

static tt_operand reshape_forward(tt_emitter *e, tt_site *site) {
    (void)e;
    return site->in[0]->value;
}

static tt_operand reshape_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)e, (void)input;
    return site->gradient;
}

/* Without an order, the dimensions are reversed. */
static tt_strides transpose_strides(const tt_node *node, tt_shape from) {
    const tutti_setting *given = &node->settings[0];
    size_t order[TUTTI_MAX_RANK] = {0};
    for (size_t d = 0; d < from.rank; d++)
        order[d] = given->count ? tt_axis_index(from, given->values[d]) : from.rank - 1 - d;
    return tt_transposed_strides(from, order);
}

static tutti_status transpose_shape(tt_node *node, const tt_node *const *inputs) {
    const tutti_setting *order = &node->settings[0];
    tt_shape from = inputs[0]->shape;
    unsigned named = 0;
    for (size_t d = 0; d < order->count; d++) {
        TT_TRY(tt_check_axis(node, inputs[0], order->values[d]));
        named |= 1U << tt_axis_index(from, order->values[d]);
    }
    if (order->count && (order->count != from.rank || named + 1 != 1U << from.rank))
        return tt_shapes_mismatch(node, inputs[0], NULL,
                                  "the order must name each axis of a sample once");
    node->shape = tt_resized(from, transpose_strides(node, from).sizes, from.rank);
    return TUTTI_OK;
}

static tt_operand transpose_forward(tt_emitter *e, tt_site *site) {
    tt_strides strides = transpose_strides(site->node, source_shape(site));
    return tt_emit_gather(e, site->in[0]->value, tt_strided(&strides, site->node->shape.dim));
}

static tt_operand transpose_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    tt_strides strides = transpose_strides(site->node, source_shape(site));
    return tt_emit_scatter(e, site->gradient, tt_strided(&strides, site->node->shape.dim));
}

enum { AXIS, FIRST, COUNT };

static size_t axis_of(const tt_node *node, tt_shape shape) {
    return tt_axis_index(shape, tt_setting_of(node, AXIS));
}

static tutti_status slice_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_axis(node, inputs[0], tt_setting_of(node, AXIS)));
    size_t axis = axis_of(node, inputs[0]->shape);
    size_t first = (size_t)tt_setting_of(node, FIRST), count = (size_t)tt_setting_of(node, COUNT);
    if (first + count > inputs[0]->shape.sizes[axis])
        return tt_shapes_mismatch(node, inputs[0], NULL,
                                  "the slice needs %zu values along axis %zu of a sample",
                                  first + count, axis);
    node->shape = tt_resized_at(inputs[0]->shape, axis, count);
    return TUTTI_OK;
}

/* The `part` that starts at index `first` of a dimension of `whole`. */
static tt_strides part_strides(tt_shape whole, tt_shape part, size_t axis, size_t first) {
    size_t inner = tt_step_along(whole, axis), span = whole.sizes[axis] * inner;
    return (tt_strides){2, {whole.dim / span, part.sizes[axis] * inner}, {span, 1}, first * inner};
}

static tt_operand take_part(tt_emitter *e, tt_operand whole, tt_strides part) {
    if (part.sizes[0] == 1) return tt_some_columns(whole, part.first, part.sizes[1]);
    return tt_emit_gather(e, whole, tt_strided(&part, whole.cols));
}

static tt_strides slice_strides(const tt_site *site) {
    const tt_node *node = site->node;
    return part_strides(source_shape(site), node->shape, axis_of(node, node->shape),
                        (size_t)tt_setting_of(node, FIRST));
}

static tt_operand slice_forward(tt_emitter *e, tt_site *site) {
    return take_part(e, site->in[0]->value, slice_strides(site));
}

static tt_operand slice_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_strides strides = slice_strides(site);
    return tt_emit_scatter(e, site->gradient, tt_strided(&strides, site->in[input]->value.cols));
}

static tutti_status splice_shape(tt_node *node, const tt_node *const *inputs) {
    TT_TRY(tt_check_axis(node, inputs[0], tt_setting_of(node, AXIS)));
    tt_shape first = inputs[0]->shape, rows;
    size_t axis = axis_of(node, first), total = 0;
    TT_TRY(tt_join_rows(node, inputs, &rows));
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (!inputs[i]) continue;
        tt_shape shape = inputs[i]->shape;
        for (size_t d = 0; d < tt_max(shape.rank, first.rank); d++)
            if (shape.rank != first.rank || (d != axis && shape.sizes[d] != first.sizes[d]))
                return tt_shapes_mismatch(node, inputs[0], inputs[i],
                                          "they may differ only along axis %zu of a sample", axis);
        total += shape.sizes[axis];
    }
    node->shape = tt_resized_at(tt_resized(rows, first.sizes, first.rank), axis, total);
    return TUTTI_OK;
}

static tt_operand splice_forward(tt_emitter *e, tt_site *site) {
    tt_shape shape = site->node->shape;
    size_t axis = axis_of(site->node, shape), count = 0;
    size_t outer = shape.dim / (shape.sizes[axis] * tt_step_along(shape, axis));
    tt_operand like = {.axis = site->axis, .rows = tt_max(1, shape.rows)}, parts[TT_MAX_INPUTS];
    for (size_t i = 0; i < site->node->n_inputs; i++) {
        if (!site->in[i]) continue;
        tt_operand part = site->in[i]->value;
        parts[count++] = tt_fold(e, tt_emit_repeat(e, like, part.cols, part), part.cols / outer);
    }
    like.rows *= outer;
    return tt_fold(e, tt_emit_join(e, like, parts, count), shape.dim);
}

static tt_operand splice_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_shape shape = site->node->shape;
    size_t axis = axis_of(site->node, shape), first = 0;
    for (size_t i = 0; i < input; i++)
        first += site->in[i] ? site->in[i]->node->shape.sizes[axis] : 0;
    return take_part(e, site->gradient,
                     part_strides(shape, site->in[input]->node->shape, axis, first));
}

static tutti_status stack_shape(tt_node *node, const tt_node *const *inputs) {
    node->shape = inputs[0]->shape;
    node->shape.rows = 0;
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (!inputs[i]) continue;
        if (inputs[i]->shape.rows == 0)
            return tt_shapes_mismatch(node, inputs[i], NULL, "it must be fixed");
        TT_TRY(tt_check_same_sizes(node, inputs[0], inputs[i]));
        node->shape.rows += inputs[i]->shape.rows;
    }
    return TUTTI_OK;
}

static tt_operand stack_forward(tt_emitter *e, tt_site *site) {
    tt_operand parts[TT_MAX_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < site->node->n_inputs; i++)
        if (site->in[i]) parts[count++] = tt_unfold(e, site->in[i]->value);
    return tt_fold(e, tt_emit_join(e, tt_rows_along(TT_FIXED), parts, count),
                   site->node->shape.dim);
}

static tt_operand stack_backward(tt_emitter *e, const tt_site *site, size_t input) {
    size_t first = 0;
    for (size_t i = 0; i < input; i++)
        first += site->in[i] ? tt_node_elements(site->in[i]->node) : 0;
    tt_operand all = tt_unfold(e, site->gradient);
    return tt_fold(e, tt_some_columns(all, first, tt_node_elements(site->in[input]->node)),
                   site->node->shape.dim);
}

/* Patches of an image, height x width x channels. Each setting has a value for the height and one
 * for the width, or one for both. */
enum { PATCH_SIZE, PATCH_STRIDE, PATCH_DILATION, PATCH_PADDING };
enum { IMAGE_RANK = 3, PATCHES_RANK = 4 };

static size_t patch_setting(const tt_node *node, size_t setting, size_t side) {
    const tutti_setting *given = &node->settings[setting];
    if (given->count == 0) return setting != PATCH_PADDING;
    return (size_t)given->values[tt_min(side, given->count - 1)];
}

static tutti_status patches_shape(tt_node *node, const tt_node *const *inputs) {
    tt_shape image = inputs[0]->shape;
    if (image.rank != IMAGE_RANK)
        return tt_shapes_mismatch(node, inputs[0], NULL,
                                  "a sample must have three axes: height, width and channels");
    for (size_t i = PATCH_SIZE; i <= PATCH_PADDING; i++)
        if (node->settings[i].count > 2)
            return tt_node_fails(node, "'%s' takes one or two values", node->settings[i].name);
    size_t sizes[PATCHES_RANK] = {0, 0, 1, image.sizes[2]};
    for (size_t side = 0; side < 2; side++) {
        size_t size = patch_setting(node, PATCH_SIZE, side);
        size_t span = (size - 1) * patch_setting(node, PATCH_DILATION, side) + 1;
        size_t padded = image.sizes[side] + 2 * patch_setting(node, PATCH_PADDING, side);
        if (span > padded)
            return tt_shapes_mismatch(node, inputs[0], NULL,
                                      "a patch spans %zu along axis %zu of a sample", span, side);
        sizes[side] = (padded - span) / patch_setting(node, PATCH_STRIDE, side) + 1;
        sizes[2] *= size;
    }
    node->shape = tt_resized(image, sizes, PATCHES_RANK);
    return TUTTI_OK;
}

size_t tt_patch_pixel(const tt_node *node, tt_shape image, size_t pixel) {
    const size_t *sizes = node->shape.sizes;
    size_t tap = pixel % sizes[2], place = pixel / sizes[2], source = 0;
    size_t patch_width = patch_setting(node, PATCH_SIZE, 1);
    size_t places[] = {place / sizes[1], place % sizes[1]};
    size_t taps[] = {tap / patch_width, tap % patch_width};
    for (size_t side = 0; side < 2; side++) {
        size_t at = places[side] * patch_setting(node, PATCH_STRIDE, side) +
                    taps[side] * patch_setting(node, PATCH_DILATION, side);
        size_t padding = patch_setting(node, PATCH_PADDING, side);
        if (at < padding || at - padding >= image.sizes[side]) return SIZE_MAX;
        source = source * image.sizes[side] + at - padding;
    }
    return source;
}

static size_t patch_source(const void *user, size_t col) {
    const tt_site *site = user;
    size_t channels = site->node->shape.sizes[3];
    size_t pixel = tt_patch_pixel(site->node, source_shape(site), col / channels);
    return pixel == SIZE_MAX ? SIZE_MAX : pixel * channels + col % channels;
}

static tt_rearrangement patching(const tt_site *site) {
    return (tt_rearrangement){site->node->shape.dim, source_shape(site).dim, patch_source, site};
}

static tt_operand patches_forward(tt_emitter *e, tt_site *site) {
    return tt_emit_gather(e, site->in[0]->value, patching(site));
}

static tt_operand patches_backward(tt_emitter *e, const tt_site *site, size_t input) {
    (void)input;
    return tt_emit_scatter(e, site->gradient, patching(site));
}

const tt_op tt_shape_ops[] = {
    {"reshape", 1, reshape_shape, reshape_forward, reshape_backward,
     .settings = {{"shape", TT_WHOLE_LIST, 0, -1, TT_LARGEST_DIM}}},
    {"transpose", 1, transpose_shape, transpose_forward, transpose_backward,
     .settings = {TT_AXIS("order", TT_WHOLE_LIST)}},
    {"slice", 1, slice_shape, slice_forward, slice_backward,
     .settings = {TT_AXIS("axis", TT_WHOLE),
                  {"first", TT_WHOLE, 0, 0, TT_LARGEST_DIM},
                  TT_SIZE("count")}},
    {"splice", 1, splice_shape, splice_forward, splice_backward, .n_optional = TT_MAX_INPUTS - 1,
     .settings = {TT_AXIS("axis", TT_WHOLE)}},
    {"stack", 1, stack_shape, stack_forward, stack_backward, .n_optional = TT_MAX_INPUTS - 1},
    {"patches", 1, patches_shape, patches_forward, patches_backward,
     .settings = {TT_SIZES("size"),
                  TT_SIZES("stride"),
                  TT_SIZES("dilation"),
                  {"padding", TT_WHOLE_LIST, 0, 0, TT_LARGEST_DIM}}},
    {0},
};

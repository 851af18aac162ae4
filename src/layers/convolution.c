/* Convolutions are products with windows of frames or patches of images. */
#include <float.h>

#include "layers/builder.h"
#include "layers/layers.h"

/* Along one side of an image, or along time. */
typedef struct reach {
    size_t size, stride, dilation, padding;
} reach;

static size_t span_of(reach r) {
    return (r.size - 1) * r.dilation;
}

/* `r.padding` frames lie before the present one. */
static tutti_node window(tt_builder *b, tutti_node x, reach r, double fill) {
    return tt_add_with(b, "window", TT_IN(x),
                       TT_WITH(TT_ONE("count", r.size), TT_ONE("dilation", r.dilation),
                               TT_ONE("stride", r.stride), TT_ONE("first", 0 - (double)r.padding),
                               TT_ONE("fill", fill)));
}

static tutti_node reshape(tt_builder *b, tutti_node x, tutti_setting shape) {
    return tt_add_with(b, "reshape", TT_IN(x), TT_WITH(shape));
}

tutti_status tt_layer_tdnn(tutti_graph *graph, tutti_node x, const tutti_tdnn_options *options,
                           tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    reach time = {tt_at_least_one(options->size), tt_at_least_one(options->stride),
                  tt_at_least_one(options->dilation)};
    time.padding = options->causal ? span_of(time) : span_of(time) / 2;
    if (time.size > 1 || time.stride > 1) x = window(&b, x, time, 0);
    x = tt_add_affine(&b, "", tt_add_flattening(&b, x), options->outputs, options->init);
    return tt_end_layer(&b, tt_add_activation(&b, options->activation, x), y);
}

static bool time_is_height(tt_builder *b, tutti_node x) {
    return tt_shape_of(b, x).rank == 2;
}

/* Where time is the height, a window of frames is an image that is one patch high. */
static tutti_node patches(tt_builder *b, tutti_node x, reach height, reach width, double fill) {
    if (time_is_height(b, x)) {
        x = window(b, x, height, fill);
        height = (reach){height.size, 1, 1, 0};
    }
    return tt_add_with(b, "patches", TT_IN(x),
                       TT_WITH(TT_TWO("size", height.size, width.size),
                               TT_TWO("stride", height.stride, width.stride),
                               TT_TWO("dilation", height.dilation, width.dilation),
                               TT_TWO("padding", height.padding, width.padding)));
}

/* From a value for each patch back to the axes that `image` has. */
static tutti_node like_image(tt_builder *b, tutti_node of_patches, tutti_node image) {
    tt_shape shape = tt_shape_of(b, of_patches);
    double height = (double)shape.sizes[0], width = (double)shape.sizes[1];
    return reshape(b, of_patches,
                   time_is_height(b, image) ? TT_TWO("shape", width, -1)
                                            : (tutti_setting){"shape", 3, {height, width, -1}});
}

static reach convolution_reach(const tutti_convolution_options *o, size_t side) {
    return (reach){tt_at_least_one(o->size[side]), tt_at_least_one(o->stride[side]),
                   tt_at_least_one(o->dilation[side]), o->padding[side]};
}

tutti_status tt_layer_convolution(tutti_graph *graph, tutti_node x,
                                  const tutti_convolution_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    reach height = convolution_reach(options, 0);
    if (time_is_height(&b, x)) {
        if (height.padding && height.padding != span_of(height) / 2)
            tt_layer_fails(&b, "in time, the padding is always half of what a patch spans");
        height.padding = span_of(height) / 2;
    }
    x = like_image(&b, patches(&b, x, height, convolution_reach(options, 1), 0), x);
    x = tt_add_affine(&b, "", x, options->outputs, options->init);
    return tt_end_layer(&b, tt_add_activation(&b, options->activation, x), y);
}

static reach pooling_reach(const tutti_pooling_options *o, size_t side) {
    size_t size = tt_at_least_one(o->size[side]);
    return (reach){size, o->stride[side] ? o->stride[side] : size, 1, 0};
}

tutti_status tt_layer_pooling(tutti_graph *graph, tutti_node x,
                              const tutti_pooling_options *options, tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    tutti_node all = patches(&b, x, pooling_reach(options, 0), pooling_reach(options, 1),
                             options->average ? 0 : -FLT_MAX / 2);
    tutti_node pooled = tt_add_with(&b, options->average ? "reduce_mean" : "reduce_max", TT_IN(all),
                                    TT_WITH(TT_ONE("axes", 2)));
    return tt_end_layer(&b, like_image(&b, pooled, x), y);
}

#include "layers/builder.h"

#include <math.h>
#include <stdio.h>

tt_builder tt_begin_layer(tutti_graph *graph, const char *name) {
    return (tt_builder){graph, name, name, graph->nodes.count};
}

tutti_status tt_end_layer(tt_builder *b, tutti_node result, tutti_node *y) {
    if (b->status == TUTTI_OK && b->name) b->status = tt_graph_rename(b->graph, result, b->name);
    *y = b->status == TUTTI_OK ? result : TUTTI_NO_NODE;
    if (b->status == TUTTI_OK) return TUTTI_OK;
    b->graph->nodes.count = b->first_node;
    return b->name ? TT_FAIL(b->status, "layer '%s': %s", b->name, tt_error_message()) : b->status;
}

static const char *joined_name(tt_builder *b, const char *prefix, const char *part) {
    if (!b->scope || b->status != TUTTI_OK) return NULL;
    const char *name = tt_arena_format(&b->graph->arena, "%s.%s%s", b->scope, prefix, part);
    if (!name) b->status = TT_NO_MEMORY();
    return name;
}

const char *tt_part_name(tt_builder *b, const char *part) {
    return joined_name(b, "", part);
}

/* So that a later message about the node also names its layer. */
static const char *inner_name(tt_builder *b, const char *op) {
    char number[24];
    snprintf(number, sizeof number, "_%zu", b->graph->nodes.count);
    return joined_name(b, op, number);
}

tt_shape tt_shape_of(tt_builder *b, tutti_node node) {
    if (b->status == TUTTI_OK) b->status = tt_graph_check_node(b->graph, node);
    return b->status == TUTTI_OK ? tt_graph_node(b->graph, node)->shape : tt_flat((tt_shape){1}, 1);
}

void tt_layer_fails(tt_builder *b, const char *why) {
    if (b->status == TUTTI_OK) b->status = TT_FAIL(TUTTI_ERR_USAGE, "%s", why);
}

tutti_node tt_add_named(tt_builder *b, const char *op, const char *name, tt_inputs inputs,
                        tt_settings settings) {
    tutti_node node = TUTTI_NO_NODE;
    if (!name) name = inner_name(b, op);
    if (b->status == TUTTI_OK)
        b->status = tt_graph_apply(b->graph, op, name, inputs, settings, &node);
    return node;
}

tutti_node tt_add_parameter(tt_builder *b, const char *name, size_t rows, size_t dim,
                            tutti_init init) {
    tutti_node node = TUTTI_NO_NODE;
    if (b->status == TUTTI_OK)
        b->status = tt_graph_parameter(b->graph, name, rows, dim, init, &node);
    return node;
}

tutti_node tt_add_row(tt_builder *b, const char *part, size_t dim, double value) {
    return tt_add_parameter(b, tt_part_name(b, part), 1, dim,
                            (tutti_init){TUTTI_INIT_CONSTANT, value});
}

tutti_node tt_add_affine(tt_builder *b, const char *prefix, tutti_node x, size_t outputs,
                         tutti_init init) {
    size_t inputs = tt_last_size(tt_shape_of(b, x));
    tutti_node w = tt_add_parameter(b, joined_name(b, prefix, "W"), outputs, inputs,
                                    tt_init_for(init, inputs));
    tutti_node bias = tt_add_parameter(b, joined_name(b, prefix, "b"), 1, outputs, (tutti_init){0});
    return TT_OP(b, "plus", TT_OP(b, "times", w, x), bias);
}

tutti_node tt_add_flattening(tt_builder *b, tutti_node x) {
    if (tt_shape_of(b, x).rank == 1) return x;
    return tt_add_with(b, "reshape", TT_IN(x), TT_WITH(TT_ONE("shape", -1)));
}

tutti_node tt_add_activation(tt_builder *b, const char *activation, tutti_node x) {
    return activation ? TT_OP(b, activation, x) : x;
}

tutti_init tt_init_for(tutti_init init, size_t inputs) {
    if (init.kind != TUTTI_INIT_CONSTANT || init.scale != 0) return init;
    return (tutti_init){TUTTI_INIT_UNIFORM, 1 / sqrt((double)tt_at_least_one(inputs))};
}

/* LSTM and GRU layers, around the fused cells. */
#include "layers/builder.h"
#include "layers/layers.h"

/* ln(1 + e^(4 a)) / 4, which this start makes 1. */
static tutti_node stabilizer(tt_builder *b, const char *part) {
    tutti_node a = tt_add_row(b, part, 1, 0.99537864);
    a = TT_OP(b, "softplus", tt_add_with(b, "scale", TT_IN(a), TT_WITH(TT_ONE("factor", 4))));
    return tt_add_with(b, "scale", TT_IN(a), TT_WITH(TT_ONE("factor", 0.25)));
}

static tutti_node matrix(tt_builder *b, const char *part, size_t rows, size_t dim,
                         tutti_init init) {
    return tt_add_parameter(b, tt_part_name(b, part), rows, dim, init);
}

static tutti_node optional(const tutti_node *node) {
    return node ? *node : TUTTI_NO_NODE;
}

typedef struct lstm_weights {
    tutti_node recurrent, projection, peep_i, peep_f, peep_o;
} lstm_weights;

/* A stabiliser scales what a weight is applied to, which is the same as to scale the weight. */
static void stabilize(tt_builder *b, lstm_weights *w) {
    w->recurrent = TT_OP(b, "multiply", w->recurrent, stabilizer(b, "stabilizer_h"));
    if (w->peep_i != TUTTI_NO_NODE) {
        tutti_node of_old_cells = stabilizer(b, "stabilizer_c");
        w->peep_i = TT_OP(b, "multiply", w->peep_i, of_old_cells);
        w->peep_f = TT_OP(b, "multiply", w->peep_f, of_old_cells);
        w->peep_o = TT_OP(b, "multiply", w->peep_o, stabilizer(b, "stabilizer_o"));
    }
    if (w->projection != TUTTI_NO_NODE)
        w->projection = TT_OP(b, "multiply", w->projection, stabilizer(b, "stabilizer_p"));
}

static tutti_node lstm_one_way(tt_builder *b, tutti_node x, const void *options, bool backwards) {
    const tutti_lstm_options *o = options;
    tutti_init init = tt_init_for(o->init, o->cells);
    tutti_node gates = tt_add_affine(b, "", x, 4 * o->cells, init);
    lstm_weights w = {matrix(b, "H", 4 * o->cells, o->projection ? o->projection : o->cells, init),
                      TUTTI_NO_NODE, TUTTI_NO_NODE, TUTTI_NO_NODE, TUTTI_NO_NODE};
    if (o->projection) w.projection = matrix(b, "P", o->projection, o->cells, init);
    if (o->peepholes) {
        w.peep_i = matrix(b, "peephole_i", 1, o->cells, init);
        w.peep_f = matrix(b, "peephole_f", 1, o->cells, init);
        w.peep_o = matrix(b, "peephole_o", 1, o->cells, init);
    }
    if (o->stabilize) stabilize(b, &w);
    return tt_add_with(b, "lstm",
                       TT_IN(gates, w.recurrent, w.projection, w.peep_i, w.peep_f, w.peep_o,
                             optional(o->initial_output), optional(o->initial_cells)),
                       TT_WITH(TT_ONE("backwards", backwards)));
}

static tutti_node gru_one_way(tt_builder *b, tutti_node x, const void *options, bool backwards) {
    const tutti_gru_options *o = options;
    tutti_init init = tt_init_for(o->init, o->cells);
    tutti_node gates = tt_add_affine(b, "", x, 3 * o->cells, init);
    tutti_node recurrent = matrix(b, "H", 2 * o->cells, o->cells, init);
    tutti_node candidate = matrix(b, "H_candidate", o->cells, o->cells, init);
    tutti_node bias = o->reset_after ? tt_add_row(b, "b_candidate", o->cells, 0) : TUTTI_NO_NODE;
    tutti_node scale = o->stabilize ? stabilizer(b, "stabilizer_h") : TUTTI_NO_NODE;
    return tt_add_with(
        b, "gru", TT_IN(gates, recurrent, candidate, bias, scale, optional(o->initial_output)),
        TT_WITH(TT_ONE("backwards", backwards), TT_ONE("reset_after", o->reset_after)));
}

typedef tutti_node one_way(tt_builder *b, tutti_node x, const void *options, bool backwards);

static tutti_node in_direction(tt_builder *b, tutti_node x, tutti_direction direction,
                               one_way *cell, const void *options) {
    if ((unsigned)direction > TUTTI_BOTH_WAYS) tt_layer_fails(b, "there is no such direction");
    x = tt_add_flattening(b, x);
    if (direction != TUTTI_BOTH_WAYS) return cell(b, x, options, direction == TUTTI_BACKWARDS);
    const char *scopes[] = {tt_part_name(b, "forwards"), tt_part_name(b, "backwards")};
    tutti_node ways[2];
    for (size_t i = 0; i < 2; i++) {
        b->scope = scopes[i];
        ways[i] = cell(b, x, options, i == 1);
    }
    b->scope = b->name;
    return TT_OP(b, "splice", ways[0], ways[1]);
}

tutti_status tt_layer_lstm(tutti_graph *graph, tutti_node x, const tutti_lstm_options *options,
                           tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    return tt_end_layer(&b, in_direction(&b, x, options->direction, lstm_one_way, options), y);
}

tutti_status tt_layer_gru(tutti_graph *graph, tutti_node x, const tutti_gru_options *options,
                          tutti_node *y) {
    tt_builder b = tt_begin_layer(graph, options->name);
    return tt_end_layer(&b, in_direction(&b, x, options->direction, gru_one_way, options), y);
}

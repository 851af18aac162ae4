/* The layers of rnnType = LSTM and SIMPLERNN. Weights are drawn in the order of their adding, which
 * here is CNTK's. */
#include <stdio.h>
#include <string.h>

#include "cntk/run/network.h"

enum { NAME_SIZE = 24 };

/* Adds nodes until one fails, so that formulas can be written as they read. */
typedef struct builder {
    const tt_cntk_simple *network;
    tutti_graph *graph;
    tutti_status status;
    size_t number; /* ends the names of the current layer */
} builder;

static tutti_node add(builder *b, const char *op, const char *name, const tutti_node *inputs,
                      size_t n_inputs, tutti_setting setting) {
    tutti_node node = TUTTI_NO_NODE;
    if (b->status == TUTTI_OK)
        b->status = tutti_graph_apply_with(b->graph, op, name, inputs, n_inputs, &setting,
                                           setting.name != NULL, &node);
    return node;
}

static tutti_node apply(builder *b, const char *op, tutti_node x) {
    return op ? add(b, op, NULL, &x, 1, (tutti_setting){0}) : x;
}

static tutti_node combine(builder *b, const char *op, tutti_node x, tutti_node y) {
    return add(b, op, NULL, (tutti_node[]){x, y}, 2, (tutti_setting){0});
}

static size_t size_of(const builder *b, tutti_node node) {
    return tutti_graph_describe(b->graph, node).dim;
}

static tutti_node parameter(builder *b, const char *stem, size_t rows, size_t dim,
                            tutti_init init) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%zu", stem, b->number);
    tutti_node node = TUTTI_NO_NODE;
    if (b->status == TUTTI_OK)
        b->status = tutti_graph_parameter(b->graph, name, rows, dim, init, &node);
    return node;
}

static tutti_node weights(builder *b, const char *stem, size_t n_outputs, size_t n_inputs) {
    return parameter(b, stem, n_outputs, n_inputs, tt_cntk_initial_weights(b->network, n_inputs));
}

/* CNTK holds it as a column, so it is drawn as weights with one input. */
static tutti_node peephole(builder *b, const char *stem, size_t size) {
    return parameter(b, stem, 1, size, tt_cntk_initial_weights(b->network, 1));
}

static tutti_node bias(builder *b, const char *stem, size_t size, double value) {
    return parameter(b, stem, 1, size, (tutti_init){TUTTI_INIT_CONSTANT, value});
}

static tutti_node dropout(builder *b, tutti_node x) {
    return apply(b, b->network->dropout ? "dropout" : NULL, x);
}

static tutti_setting initial_state(const builder *b) {
    return (tutti_setting){"initial", 1, {b->network->initial_state}};
}

/* A value that recurs. */
typedef struct state {
    tutti_node now, before;
} state;

static state open_state(builder *b, tutti_node x, size_t size) {
    tutti_node now =
        add(b, "placeholder", NULL, &x, 1, (tutti_setting){"shape", 1, {(double)size}});
    return (state){now, add(b, "past_value", NULL, &now, 1, initial_state(b))};
}

static tutti_node close_state(builder *b, state open, tutti_node value) {
    if (b->status == TUTTI_OK) b->status = tutti_graph_bind(b->graph, open.now, value);
    return value;
}

/* In the order of the fused cell. */
enum { INPUT, CANDIDATE, FORGET, OUTPUT, N_GATES };

typedef struct cell {
    tutti_node by_x[N_GATES], by_h[N_GATES], by_c[N_GATES], biases[N_GATES];
    const char *activation;
    size_t size;
} cell;

static cell make_cell(builder *b, const tt_cntk_layer *layer, size_t n_inputs) {
    size_t n = layer->size;
    cell c = {.activation = layer->activation, .size = n};
    c.by_x[OUTPUT] = weights(b, "WXO", n, n_inputs);
    c.by_x[INPUT] = weights(b, "WXI", n, n_inputs);
    c.by_x[FORGET] = weights(b, "WXF", n, n_inputs);
    c.by_x[CANDIDATE] = weights(b, "WXC", n, n_inputs);
    c.by_h[INPUT] = weights(b, "WHI", n, n);
    c.by_c[INPUT] = peephole(b, "WCI", n);
    c.by_h[FORGET] = weights(b, "WHF", n, n);
    c.by_c[FORGET] = peephole(b, "WCF", n);
    c.by_h[OUTPUT] = weights(b, "WHO", n, n);
    c.by_c[OUTPUT] = peephole(b, "WCO", n);
    c.by_h[CANDIDATE] = weights(b, "WHC", n, n);
    c.biases[INPUT] = bias(b, "bi", n, b->network->input_gate.bias);
    c.biases[CANDIDATE] = bias(b, "bc", n, 0);
    c.biases[FORGET] = bias(b, "bf", n, b->network->forget_gate.bias);
    c.biases[OUTPUT] = bias(b, "bo", n, b->network->output_gate.bias);
    return c;
}

static tutti_node fused_lstm(builder *b, const cell *c, tutti_node x) {
    tutti_node by_x = add(b, "stack", NULL, c->by_x, N_GATES, (tutti_setting){0});
    tutti_node by_h = add(b, "stack", NULL, c->by_h, N_GATES, (tutti_setting){0});
    tutti_node biases = add(b, "splice", NULL, c->biases, N_GATES, (tutti_setting){0});
    tutti_node gates = combine(b, "plus", combine(b, "times", by_x, x), biases);
    tutti_node inputs[] = {gates,           by_h,           TUTTI_NO_NODE, c->by_c[INPUT],
                           c->by_c[FORGET], c->by_c[OUTPUT]};
    return add(b, "lstm", NULL, inputs, TT_COUNT(inputs), initial_state(b));
}

static tutti_node gate_sum(builder *b, const cell *c, int gate, tutti_node x, tutti_node h) {
    tutti_node from_x = combine(b, "plus", combine(b, "times", c->by_x[gate], x), c->biases[gate]);
    return combine(b, "plus", from_x, combine(b, "times", c->by_h[gate], h));
}

/* What a gate looks at. */
typedef struct view {
    tutti_node x, h, c;
} view;

static tutti_node through_gate(builder *b, const cell *c, int gate, view seen, tutti_node value) {
    tutti_node sum = gate_sum(b, c, gate, seen.x, seen.h);
    sum = combine(b, "plus", sum, combine(b, "multiply", seen.c, c->by_c[gate]));
    return combine(b, "multiply", apply(b, c->activation, sum), value);
}

static tutti_node looped_lstm(builder *b, const cell *c, tutti_node x) {
    const tt_cntk_simple *network = b->network;
    state output = open_state(b, x, c->size);
    state memory = open_state(b, x, c->size);
    view seen = {x, output.before, memory.before};
    tutti_node fresh = apply(b, "tanh", gate_sum(b, c, CANDIDATE, x, seen.h)), kept = seen.c;
    if (!network->input_gate.is_open) fresh = through_gate(b, c, INPUT, seen, fresh);
    if (!network->forget_gate.is_open) kept = through_gate(b, c, FORGET, seen, kept);
    seen.c = close_state(b, memory, combine(b, "plus", kept, fresh));
    tutti_node h = apply(b, "tanh", seen.c);
    if (!network->output_gate.is_open) h = through_gate(b, c, OUTPUT, seen, h);
    return close_state(b, output, h);
}

static tutti_node lstm(builder *b, const tt_cntk_layer *layer, tutti_node x) {
    const tt_cntk_simple *network = b->network;
    cell c = make_cell(b, layer, size_of(b, x));
    bool is_usual = layer->activation && strcmp(layer->activation, "sigmoid") == 0 &&
                    !network->input_gate.is_open && !network->forget_gate.is_open &&
                    !network->output_gate.is_open;
    return dropout(b, is_usual ? fused_lstm(b, &c, x) : looped_lstm(b, &c, x));
}

static tutti_node plain_layer(builder *b, const tt_cntk_layer *layer, tutti_node x) {
    tutti_node sum = combine(b, "times", weights(b, "U", layer->size, size_of(b, x)), x);
    if (b->network->type == TT_NET_LSTM)
        sum = combine(b, "plus", sum, bias(b, "B", layer->size, 0));
    if (!layer->is_recurrent) return apply(b, layer->activation, sum);
    tutti_node by_h = weights(b, "W", layer->size, layer->size);
    state h = open_state(b, x, layer->size);
    sum = combine(b, "plus", sum, combine(b, "times", by_h, h.before));
    return close_state(b, h, apply(b, layer->activation, sum));
}

static tutti_node embedding(builder *b, const tt_cntk_layer *layer, tutti_node x) {
    size_t n = b->network->n_embedded;
    tutti_node inputs[] = {weights(b, "E", layer->size, size_of(b, x) / n), x};
    if (n == 1) return add(b, "times", "LookupTable", inputs, 2, (tutti_setting){0});
    x = add(b, "reshape", NULL, &x, 1, (tutti_setting){"shape", 2, {(double)n, -1}});
    x = combine(b, "times", inputs[0], x);
    return add(b, "reshape", "LookupTable", &x, 1, (tutti_setting){"shape", 1, {-1}});
}

tutti_status tt_cntk_add_recurrent_layers(const tt_cntk_simple *network, tutti_graph *graph,
                                          tutti_node *x) {
    builder b = {network, graph};
    const tt_cntk_layer *layers = network->layers + 1;
    size_t n_hidden = network->n_layers - 2, i = 0;
    if (network->n_embedded) *x = dropout(&b, embedding(&b, &layers[i++], *x));
    /* Only this LSTM is numbered 0 wherever it stands, and gets no second dropout. */
    if (network->type == TT_NET_LSTM && i < n_hidden) *x = lstm(&b, &layers[i++], *x);
    for (b.number = i; b.number < n_hidden; b.number++) {
        const tt_cntk_layer *layer = &layers[b.number];
        bool is_lstm = network->type == TT_NET_LSTM && layer->is_recurrent;
        *x = dropout(&b, is_lstm ? lstm(&b, layer, *x) : plain_layer(&b, layer, *x));
    }
    tutti_node inputs[] = {weights(&b, "W", layers[n_hidden].size, size_of(&b, *x)), *x};
    *x = add(&b, "times", "outputs", inputs, 2, (tutti_setting){0});
    return b.status;
}

/* The fused LSTM and GRU of backend/fused.h: ONNX's own operators where they fit, or a Scan. */
#include <string.h>

#include "export/ops/rules.h"
#include "export/scan.h"

enum { GATES, RECURRENT };
enum { PROJECTION = 2, PEEP_I, PEEP_F, PEEP_O, FIRST_H, FIRST_C };
enum { CANDIDATE = 2, CANDIDATE_BIAS, SCALE, GRU_FIRST_H };

static bool has(const tt_node *node, size_t input) {
    return node->inputs[input] != TUTTI_NO_NODE;
}

static bool runs_backwards(const tt_node *node) {
    return tt_number_named(node, "backwards") != 0;
}

static const tt_value *frames_for(tt_exporter *x, const tt_node *node, tutti_node source) {
    const tt_value *frames = tt_translate(x, source);
    if (runs_backwards(node))
        tt_need_whole(x, node, frames->track, "forward cells only (bidirectional = false)");
    return frames;
}

/* ONNX's operators project their input themselves, so the gates must be x W' + b. A product
 * in a loop will not do, since its x stays inside. */
typedef struct affine {
    tutti_node x, w, b;
} affine;

static bool find_affine(const tt_exporter *x, const tt_node *cell, affine *found) {
    const tt_node *sum = tt_input_node(x, cell, GATES);
    if (strcmp(sum->op->name, "plus") != 0 || sum->shape.rank != 1) return false;
    if (x->nodes[sum->inputs[0]].loop != TUTTI_NO_NODE) return false;
    const tt_node *product = tt_input_node(x, sum, 0), *bias = tt_input_node(x, sum, 1);
    *found = (affine){product->inputs[1], product->inputs[0], sum->inputs[1]};
    return strcmp(product->op->name, "times") == 0 && product->shape.dim == sum->shape.dim &&
           bias->shape.rows == 1 && bias->shape.dim == sum->shape.dim;
}

enum { MOST_STATES = 2 };

typedef struct native_cell {
    const char *op;
    const tt_value *frames;
    tt_wire w, r, b, peepholes;
    size_t n_states;
    tt_wire initial[MOST_STATES];
} native_cell;

/* They take [time, batch, dim], and have a dimension for their directions. */
static tt_value add_native(tt_exporter *x, const tt_node *node, native_cell cell) {
    tt_onnx *o = x->o;
    tt_track track = cell.frames->track;
    tt_wire frames = tt_never_empty(x, cell.frames->wire, track);
    tt_wire inputs[] = {tt_onnx_transpose(o, frames, TT_INTS(1, 0, 2)),
                        cell.w,
                        cell.r,
                        cell.b,
                        NULL,
                        NULL,
                        NULL,
                        cell.peepholes};
    enum { LENGTHS = 4, FIRST_STATE };
    if (track.lengths) inputs[LENGTHS] = tt_onnx_cast(o, track.lengths, ONNX__ELEMENT__INT32);
    tt_carry carries[MOST_STATES];
    for (size_t i = 0; i < cell.n_states; i++) {
        carries[i] = tt_carry_in(x, track, cell.initial[i], node->shape.dim);
        inputs[FIRST_STATE + i] = tt_onnx_unsqueeze(o, carries[i].before, TT_INTS(0));
    }
    const tutti_setting *reset_after = tt_setting_named(node, "reset_after");
    const Onnx__Attribute attributes[] = {
        tt_int_attribute("hidden_size", (int64_t)node->shape.dim),
        tt_string_attribute("direction", runs_backwards(node) ? "reverse" : "forward"),
        tt_int_attribute("linear_before_reset", reset_after && reset_after->values[0] != 0)};
    size_t n_inputs = FIRST_STATE + cell.n_states + (cell.peepholes != NULL);
    tt_wire y = tt_onnx_add(o, cell.op, (tt_wires){inputs, n_inputs},
                            (tt_attributes){attributes, reset_after ? 3 : 2}, 1 + cell.n_states);
    for (size_t i = 0; i < cell.n_states; i++)
        tt_carry_out(x, &carries[i],
                     TT_ONNX(o, "Squeeze", tt_onnx_sibling(y, 1 + i), tt_onnx_int(o, 0)));
    y = tt_onnx_transpose(o, TT_ONNX(o, "Squeeze", y, tt_onnx_int(o, 1)), TT_INTS(1, 0, 2));
    return tt_shaped_value(x, tt_trimmed(x, y, track), node->shape, &track);
}

#define PARTS(...)                                                                                 \
    (const tt_fixed_part[]){__VA_ARGS__},                                                          \
        sizeof((tt_fixed_part[]){__VA_ARGS__}) / sizeof(tt_fixed_part)
/* In ONNX's order: input, output, forget, candidate; and update, reset, candidate. */
#define LSTM_GATES(node)                                                                           \
    {node, 0}, {node, 3}, {node, 2}, {                                                             \
        node, 1                                                                                    \
    }
#define GRU_GATES(node)                                                                            \
    {node, 1}, {node, 0}, {                                                                        \
        node, 2                                                                                    \
    }

static tt_value native_lstm(tt_exporter *x, const tt_node *node, affine in) {
    const tutti_node *inputs = node->inputs;
    size_t n = node->shape.dim;
    native_cell cell = {"LSTM", frames_for(x, node, in.x), .n_states = 2};
    cell.w = tt_fixed_parts(x, PARTS(LSTM_GATES(in.w)), TT_INTS(1, 4 * n, cell.frames->shape.dim));
    cell.r = tt_fixed_parts(x, PARTS(LSTM_GATES(inputs[RECURRENT])), TT_INTS(1, 4 * n, n));
    cell.b =
        tt_fixed_parts(x, PARTS(LSTM_GATES(in.b), LSTM_GATES(TUTTI_NO_NODE)), TT_INTS(1, 8 * n));
    if (has(node, PEEP_I))
        cell.peepholes = tt_fixed_parts(
            x, PARTS({inputs[PEEP_I]}, {inputs[PEEP_O]}, {inputs[PEEP_F]}), TT_INTS(1, 3 * n));
    cell.initial[0] = tt_initial_state(x, node, FIRST_H, n);
    cell.initial[1] = tt_initial_state(x, node, FIRST_C, n);
    return add_native(x, node, cell);
}

static tt_value native_gru(tt_exporter *x, const tt_node *node, affine in) {
    const tutti_node *inputs = node->inputs, h = inputs[RECURRENT], none = TUTTI_NO_NODE;
    size_t n = node->shape.dim;
    native_cell cell = {"GRU", frames_for(x, node, in.x), .n_states = 1};
    cell.w = tt_fixed_parts(x, PARTS(GRU_GATES(in.w)), TT_INTS(1, 3 * n, cell.frames->shape.dim));
    cell.r = tt_fixed_parts(x, PARTS({h, 1}, {h, 0}, {inputs[CANDIDATE]}), TT_INTS(1, 3 * n, n));
    cell.b = tt_fixed_parts(x, PARTS(GRU_GATES(in.b), {none}, {none}, {inputs[CANDIDATE_BIAS]}),
                            TT_INTS(1, 6 * n));
    cell.initial[0] = tt_initial_state(x, node, GRU_FIRST_H, n);
    return add_native(x, node, cell);
}

static tt_wire product(tt_exporter *x, tt_wire frame, const tt_node *node, size_t matrix) {
    return TT_ONNX(x->o, "MatMul", frame, tt_fixed_transposed(x, node->inputs[matrix]));
}

static tt_wire row(tt_exporter *x, const tt_node *node, size_t input) {
    return tt_flat_wire(x, tt_translate(x, node->inputs[input]));
}

static tt_wire split(tt_onnx *o, tt_wire whole, size_t n_parts) {
    return tt_onnx_add(o, "Split", TT_WIRES(whole), TT_ATTRIBUTES(tt_int_attribute("axis", 1)),
                       n_parts);
}

static tt_value close_cell(tt_scan *scan, const tt_node *node, tt_wire output) {
    tt_wire frames = NULL;
    tt_scan_set_state(scan, 0, output);
    tt_scan_add_result(scan, output, node->shape.dim);
    tt_scan_close(scan, &frames);
    return tt_shaped_value(scan->x, frames, node->shape, &scan->track);
}

static tt_wire lstm_gate(tt_exporter *x, const tt_node *node, tt_wire z, size_t peephole,
                         tt_wire cells) {
    if (has(node, peephole))
        z = TT_ONNX(x->o, "Add", z, TT_ONNX(x->o, "Mul", cells, row(x, node, peephole)));
    return TT_ONNX(x->o, "Sigmoid", z);
}

static tt_value scanned_lstm(tt_exporter *x, const tt_node *node) {
    tt_onnx *o = x->o;
    const tt_value *gates = frames_for(x, node, node->inputs[GATES]);
    size_t outputs = node->shape.dim, cells = gates->shape.dim / 4;
    tt_scan scan = tt_scan_open(x, gates->track, runs_backwards(node));
    tt_wire h = tt_scan_add_state(&scan, tt_initial_state(x, node, FIRST_H, outputs), outputs);
    tt_wire c = tt_scan_add_state(&scan, tt_initial_state(x, node, FIRST_C, cells), cells);
    tt_wire z = tt_scan_frame(&scan, tt_flat_wire(x, gates), 4 * cells);
    z = split(o, TT_ONNX(o, "Add", product(x, h, node, RECURRENT), z), 4);
    tt_wire added = TT_ONNX(o, "Tanh", tt_onnx_sibling(z, 1));
    added = TT_ONNX(o, "Mul", lstm_gate(x, node, z, PEEP_I, c), added);
    tt_wire kept = TT_ONNX(o, "Mul", lstm_gate(x, node, tt_onnx_sibling(z, 2), PEEP_F, c), c);
    c = TT_ONNX(o, "Add", kept, added);
    tt_scan_set_state(&scan, 1, c);
    h = lstm_gate(x, node, tt_onnx_sibling(z, 3), PEEP_O, c);
    h = TT_ONNX(o, "Mul", h, TT_ONNX(o, "Tanh", c));
    return close_cell(&scan, node, has(node, PROJECTION) ? product(x, h, node, PROJECTION) : h);
}

/* What the state s adds to the candidate, given the reset gate r. */
static tt_wire recalled(tt_exporter *x, const tt_node *node, tt_wire s, tt_wire r) {
    if (tt_number_named(node, "reset_after") == 0)
        return product(x, TT_ONNX(x->o, "Mul", r, s), node, CANDIDATE);
    tt_wire u = product(x, s, node, CANDIDATE);
    if (has(node, CANDIDATE_BIAS)) u = TT_ONNX(x->o, "Add", u, row(x, node, CANDIDATE_BIAS));
    return TT_ONNX(x->o, "Mul", r, u);
}

static tt_value scanned_gru(tt_exporter *x, const tt_node *node) {
    tt_onnx *o = x->o;
    const tt_value *gates = frames_for(x, node, node->inputs[GATES]);
    size_t cells = node->shape.dim;
    int64_t candidate_at = 2 * (int64_t)cells;
    tt_scan scan = tt_scan_open(x, gates->track, runs_backwards(node));
    tt_wire s = tt_scan_add_state(&scan, tt_initial_state(x, node, GRU_FIRST_H, cells), cells);
    if (has(node, SCALE)) s = TT_ONNX(o, "Mul", s, row(x, node, SCALE));
    tt_wire a = tt_scan_frame(&scan, tt_flat_wire(x, gates), 3 * cells);
    tt_wire r = tt_onnx_slice(o, a, 1, 0, candidate_at);
    r = split(o, TT_ONNX(o, "Sigmoid", TT_ONNX(o, "Add", product(x, s, node, RECURRENT), r)), 2);
    tt_wire n = tt_onnx_slice(o, a, 1, candidate_at, INT64_MAX);
    n = TT_ONNX(o, "Tanh", TT_ONNX(o, "Add", n, recalled(x, node, s, r)));
    tt_wire kept = TT_ONNX(o, "Mul", tt_onnx_sibling(r, 1), TT_ONNX(o, "Sub", s, n));
    return close_cell(&scan, node, TT_ONNX(o, "Add", n, kept));
}

static tt_value lstm(tt_exporter *x, const tt_node *node) {
    affine in;
    return !has(node, PROJECTION) && find_affine(x, node, &in) ? native_lstm(x, node, in)
                                                               : scanned_lstm(x, node);
}

static tt_value gru(tt_exporter *x, const tt_node *node) {
    affine in;
    return !has(node, SCALE) && find_affine(x, node, &in) ? native_gru(x, node, in)
                                                          : scanned_gru(x, node);
}

const tt_onnx_rule tt_cell_rules[] = {
    {"lstm", .along_time = lstm},
    {"gru", .along_time = gru},
    {0},
};

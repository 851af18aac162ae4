/* The fused LSTM and GRU of backend/fused.h. Only the recurrence is in their instructions. The
 * input projection is a node before them, and each weight's gradient is one product over all
 * frames. */
#include "backend/fused.h"
#include "graph/op.h"

enum { BACKWARDS, INITIAL_VALUE, RESET_AFTER };
enum { GATES_IN, RECURRENT };

static bool runs_backwards(const tt_site *site) {
    return tt_setting_of(site->node, BACKWARDS) != 0;
}

static tutti_status check_gates(const tt_node *node, const tt_node *x, size_t n_gates) {
    TT_TRY(tt_check_frames(node, x));
    if (x->shape.dim % n_gates == 0) return TUTTI_OK;
    return tt_shapes_mismatch(node, x, NULL, "its last axis must hold %zu gates of one size",
                              n_gates);
}

static tt_past recall_state(tt_emitter *e, const tt_site *site, size_t input, size_t cols) {
    if (runs_backwards(site)) tt_need_whole_sequences(e, site);
    tt_operand initial = tt_value_of(site->in[input]);
    double value = tt_setting_of(site->node, INITIAL_VALUE);
    if (!initial.space && value != 0)
        initial = tt_emit_constant(e, tt_rows_along(TT_SEQUENCES), cols, value);
    return tt_emit_recall(e, initial, cols, 1);
}

/* The state that each frame started from. */
static tt_operand previous(tt_emitter *e, const tt_site *site, tt_operand state, tt_operand first) {
    tt_taps one_back = {1, runs_backwards(site) ? 1 : -1, 1, 1};
    return tt_emit_gather_frames(e, state, site->axis, one_back, first);
}

static tt_operand new_if(tt_emitter *e, bool is_wanted, tt_axis axis, size_t cols) {
    return is_wanted ? tt_new_temporary(e, axis, 1, cols) : TT_NOTHING;
}

static tt_operand sum_of_products(tt_emitter *e, tt_operand a, tt_operand b) {
    return tt_emit_column_sum(e, TT_EMIT_MAP(e, a, {TT_MULTIPLY, b}));
}

enum { PROJECTION = 2, PEEP_I, PEEP_F, PEEP_O, FIRST_H, FIRST_C };
enum { GATES, CELLS, UNPROJECTED, H_BEFORE, C_BEFORE, BY_GATES, BY_H, BY_FIRST_H, BY_FIRST_C };
enum { LSTM_GATES = 4, GATE_I = 0, GATE_F = 2, GATE_O = 3 };

static tutti_status lstm_shape(tt_node *node, const tt_node *const *in) {
    TT_TRY(check_gates(node, in[GATES_IN], LSTM_GATES));
    size_t cells = in[GATES_IN]->shape.dim / LSTM_GATES;
    size_t outputs = in[PROJECTION] ? tt_max(1, in[PROJECTION]->shape.rows) : cells;
    TT_TRY(tt_check_matrix(node, in[PROJECTION], outputs, cells, in[GATES_IN]));
    TT_TRY(tt_check_matrix(node, in[RECURRENT], LSTM_GATES * cells, outputs, in[GATES_IN]));
    for (size_t i = PEEP_I; i <= PEEP_O; i++) {
        if (!in[i] != !in[PEEP_I]) return tt_node_fails(node, "it takes three peepholes, or none");
        TT_TRY(tt_check_matrix(node, in[i], 1, cells, in[GATES_IN]));
    }
    TT_TRY(tt_check_initial(node, in[FIRST_H], outputs, in[RECURRENT]));
    TT_TRY(tt_check_initial(node, in[FIRST_C], cells, in[GATES_IN]));
    node->shape = tt_flat(in[GATES_IN]->shape, outputs);
    return TUTTI_OK;
}

static tt_instr lstm_instr(const tt_site *site, tt_opcode opcode, tt_operand out, tt_operand a) {
    return (tt_instr){opcode,
                      out,
                      a,
                      site->in[RECURRENT]->value,
                      .in = {[TT_LSTM_PROJECTION] = tt_value_of(site->in[PROJECTION]),
                             [TT_LSTM_PEEP_I] = tt_value_of(site->in[PEEP_I]),
                             [TT_LSTM_PEEP_F] = tt_value_of(site->in[PEEP_F]),
                             [TT_LSTM_PEEP_O] = tt_value_of(site->in[PEEP_O]),
                             [TT_LSTM_FIRST_C] = site->saved[C_BEFORE]},
                      .cell.backwards = runs_backwards(site)};
}

static tt_operand lstm_forward(tt_emitter *e, tt_site *site) {
    tt_operand x = site->in[GATES_IN]->value, *saved = site->saved;
    size_t cells = x.cols / LSTM_GATES, outputs = site->node->shape.dim;
    tt_past h = recall_state(e, site, FIRST_H, outputs), c = recall_state(e, site, FIRST_C, cells);
    saved[H_BEFORE] = h.before;
    saved[C_BEFORE] = c.before;
    tt_instr lstm = lstm_instr(site, TT_LSTM, tt_new_like(e, x, outputs), x);
    lstm.in[TT_LSTM_FIRST_H] = h.before;
    bool training = e->mode.training;
    lstm.also[TT_LSTM_GATES] = saved[GATES] = new_if(e, training, x.axis, x.cols);
    lstm.also[TT_LSTM_CELLS] = saved[CELLS] = new_if(e, training || c.slots.space, x.axis, cells);
    lstm.also[TT_LSTM_UNPROJECTED] = saved[UNPROJECTED] =
        new_if(e, training && site->in[PROJECTION], x.axis, cells);
    tt_emit(e, lstm);
    tt_emit_remember(e, h, lstm.out);
    tt_emit_remember(e, c, saved[CELLS]);
    return lstm.out;
}

static void lstm_begin_backward(tt_emitter *e, tt_site *site) {
    tt_operand *saved = site->saved, dy = site->gradient;
    saved[BY_GATES] = tt_new_like(e, dy, saved[GATES].cols);
    tt_instr grad = lstm_instr(site, TT_LSTM_GRAD, saved[BY_GATES], dy);
    grad.in[TT_LSTM_SAVED_GATES] = saved[GATES];
    grad.in[TT_LSTM_SAVED_CELLS] = saved[CELLS];
    grad.also[TT_LSTM_BY_H] = saved[BY_H] = new_if(e, site->in[PROJECTION], dy.axis, dy.cols);
    grad.also[TT_LSTM_BY_FIRST_H] = saved[BY_FIRST_H] =
        new_if(e, site->in[FIRST_H], TT_SEQUENCES, dy.cols);
    grad.also[TT_LSTM_BY_FIRST_C] = saved[BY_FIRST_C] =
        new_if(e, site->in[FIRST_C], TT_SEQUENCES, saved[CELLS].cols);
    tt_emit(e, grad);
}

static tt_operand by_peephole(tt_emitter *e, const tt_site *site, size_t gate) {
    tt_operand c = site->saved[CELLS];
    tt_operand dz = tt_some_columns(site->saved[BY_GATES], gate * c.cols, c.cols);
    return sum_of_products(e, dz, gate == GATE_O ? c : previous(e, site, c, site->saved[C_BEFORE]));
}

static tt_operand lstm_backward(tt_emitter *e, const tt_site *site, size_t input) {
    const tt_operand *saved = site->saved;
    switch (input) {
    case GATES_IN: return saved[BY_GATES];
    case RECURRENT:
        return tt_emit_product(e, saved[BY_GATES], previous(e, site, site->value, saved[H_BEFORE]),
                               TT_TRANSPOSE_A);
    case PROJECTION: return tt_emit_product(e, saved[BY_H], saved[UNPROJECTED], TT_TRANSPOSE_A);
    case PEEP_I: return by_peephole(e, site, GATE_I);
    case PEEP_F: return by_peephole(e, site, GATE_F);
    case PEEP_O: return by_peephole(e, site, GATE_O);
    default: return tt_emit_fresh_only(e, saved[input == FIRST_H ? BY_FIRST_H : BY_FIRST_C]);
    }
}

enum { CANDIDATE = 2, CANDIDATE_BIAS, SCALE, GRU_FIRST_H };
enum { U = CELLS, H_PREVIOUS = UNPROJECTED, S = C_BEFORE, BY_U = BY_H, BY_S = BY_FIRST_C };
enum { GRU_GATES = 3 };

static bool resets_after(const tt_node *node) {
    return tt_setting_of(node, RESET_AFTER) != 0;
}

static tutti_status gru_shape(tt_node *node, const tt_node *const *in) {
    TT_TRY(check_gates(node, in[GATES_IN], GRU_GATES));
    size_t cells = in[GATES_IN]->shape.dim / GRU_GATES;
    TT_TRY(tt_check_matrix(node, in[RECURRENT], 2 * cells, cells, in[GATES_IN]));
    TT_TRY(tt_check_matrix(node, in[CANDIDATE], cells, cells, in[GATES_IN]));
    TT_TRY(tt_check_matrix(node, in[CANDIDATE_BIAS], 1, cells, in[GATES_IN]));
    TT_TRY(tt_check_matrix(node, in[SCALE], 1, 1, in[GATES_IN]));
    TT_TRY(tt_check_initial(node, in[GRU_FIRST_H], cells, in[GATES_IN]));
    if (in[CANDIDATE_BIAS] && !resets_after(node))
        return tt_node_fails(node, "the candidate has a bias of its own only with reset_after");
    node->shape = tt_flat(in[GATES_IN]->shape, cells);
    return TUTTI_OK;
}

static tt_instr gru_instr(const tt_site *site, tt_opcode opcode, tt_operand out, tt_operand a) {
    return (tt_instr){opcode,
                      out,
                      a,
                      site->in[RECURRENT]->value,
                      .in = {[TT_GRU_CANDIDATE] = site->in[CANDIDATE]->value,
                             [TT_GRU_SCALE] = tt_value_of(site->in[SCALE])},
                      .cell = {runs_backwards(site), resets_after(site->node)}};
}

static tt_operand gru_forward(tt_emitter *e, tt_site *site) {
    tt_operand x = site->in[GATES_IN]->value, *saved = site->saved;
    size_t cells = site->node->shape.dim;
    tt_past h = recall_state(e, site, GRU_FIRST_H, cells);
    tt_instr gru = gru_instr(site, TT_GRU, tt_new_like(e, x, cells), x);
    gru.in[TT_GRU_BIAS] = tt_value_of(site->in[CANDIDATE_BIAS]);
    gru.in[TT_GRU_FIRST_H] = saved[H_BEFORE] = h.before;
    gru.also[TT_GRU_GATES] = saved[GATES] = new_if(e, e->mode.training, x.axis, x.cols);
    gru.also[TT_GRU_U] = saved[U] = new_if(e, e->mode.training, x.axis, cells);
    tt_emit(e, gru);
    tt_emit_remember(e, h, gru.out);
    return gru.out;
}

static void gru_begin_backward(tt_emitter *e, tt_site *site) {
    tt_operand *saved = site->saved, dy = site->gradient;
    saved[S] = saved[H_PREVIOUS] = previous(e, site, site->value, saved[H_BEFORE]);
    if (site->in[SCALE]) saved[S] = TT_EMIT_MAP(e, saved[S], {TT_MULTIPLY, site->in[SCALE]->value});
    saved[BY_GATES] = tt_new_like(e, dy, saved[GATES].cols);
    tt_instr grad = gru_instr(site, TT_GRU_GRAD, saved[BY_GATES], dy);
    grad.in[TT_GRU_SAVED_GATES] = saved[GATES];
    grad.in[TT_GRU_SAVED_U] = saved[U];
    grad.in[TT_GRU_SAVED_S] = saved[S];
    grad.also[TT_GRU_BY_U] = saved[BY_U] = new_if(e, resets_after(site->node), dy.axis, dy.cols);
    grad.also[TT_GRU_BY_S] = saved[BY_S] = new_if(e, site->in[SCALE], dy.axis, dy.cols);
    grad.also[TT_GRU_BY_FIRST_H] = saved[BY_FIRST_H] =
        new_if(e, site->in[GRU_FIRST_H], TT_SEQUENCES, dy.cols);
    tt_emit(e, grad);
}

static tt_operand gru_backward(tt_emitter *e, const tt_site *site, size_t input) {
    const tt_operand *saved = site->saved;
    size_t cells = site->value.cols;
    switch (input) {
    case GATES_IN: return saved[BY_GATES];
    case RECURRENT:
        return tt_emit_product(e, tt_some_columns(saved[BY_GATES], 0, 2 * cells), saved[S],
                               TT_TRANSPOSE_A);
    case CANDIDATE:
        if (resets_after(site->node))
            return tt_emit_product(e, saved[BY_U], saved[S], TT_TRANSPOSE_A);
        return tt_emit_product(e, tt_some_columns(saved[BY_GATES], 2 * cells, cells), saved[U],
                               TT_TRANSPOSE_A);
    case CANDIDATE_BIAS: return saved[BY_U];
    case SCALE:
        return tt_emit_by_row(e, TT_ROW_SUM,
                              TT_EMIT_MAP(e, saved[BY_S], {TT_MULTIPLY, saved[H_PREVIOUS]}));
    default: return tt_emit_fresh_only(e, saved[BY_FIRST_H]);
    }
}

const tt_op tt_cell_ops[] = {
    {"lstm", 2, lstm_shape, lstm_forward, lstm_backward, .n_optional = 6, .reach = TT_MANY_FRAMES,
     .begin_backward = lstm_begin_backward,
     .settings = {TT_FLAG("backwards"), TT_NUMBER("initial", 0)}},
    {"gru", 3, gru_shape, gru_forward, gru_backward, .n_optional = 3, .reach = TT_MANY_FRAMES,
     .begin_backward = gru_begin_backward,
     .settings = {TT_FLAG("backwards"), TT_NUMBER("initial", 0), TT_FLAG("reset_after")}},
    {0},
};

/* nn.LSTM and nn.GRU. */
#include "store/transfer/finder.h"

enum { GATES_IN, RECURRENT, PROJECTION, CANDIDATE = 2, CANDIDATE_BIAS }; /* the cells' inputs */
enum { INITIAL = 1, RESET_AFTER };                                       /* and settings */
enum { LSTM_GATES = 4 };

/* The weights themselves, where a self-stabiliser scales them. */
static tutti_node unscaled(const tt_finder *f, tutti_node node) {
    if (!tt_has_op(f, node, "multiply")) return node;
    tt_shape factor = tt_shape_at(f, tt_input_of(f, node, 1));
    return factor.rows * factor.dim == 1 ? tt_input_of(f, node, 0) : node;
}

/* The values of one of an LSTM's gates, which are a quarter of a parameter or one of four. */
static tt_piece gate_of(const tt_finder *f, tutti_node all, size_t gate) {
    size_t count = tt_node_elements(tt_graph_node(f->graph, all)) / LSTM_GATES;
    if (tt_has_op(f, all, "parameter")) return (tt_piece){all, gate * count, count};
    bool is_joined = tt_has_op(f, all, tt_shape_at(f, all).rows > 1 ? "stack" : "splice");
    tutti_node own = is_joined ? tt_input_of(f, all, gate) : TUTTI_NO_NODE;
    bool is_quarter = tt_is_free(f, own) && tt_node_elements(tt_graph_node(f->graph, own)) == count;
    return (tt_piece){is_quarter ? own : TUTTI_NO_NODE, 0, count};
}

static bool has_gates(const tt_finder *f, tutti_node all) {
    for (size_t gate = 0; gate < LSTM_GATES; gate++)
        if (all == TUTTI_NO_NODE || !tt_is_free(f, gate_of(f, all, gate).node)) return false;
    return true;
}

typedef struct cell_name {
    const char *module, *ending;
} cell_name;

/* The two directions of a layer are one module. */
static cell_name name_cell(tt_finder *f, tutti_node recurrent) {
    const char *module = tt_module_before(f, recurrent, "backwards.H");
    if (module) return (cell_name){module, "_reverse"};
    module = tt_module_before(f, recurrent, "forwards.H");
    return (cell_name){module ? module : tt_module_of(f, recurrent, "H", "weight_hh_l0"), ""};
}

static void note_start(tt_finder *f, tutti_node cell) {
    const tt_node *node = tt_graph_node(f->graph, cell);
    if (tt_setting_of(node, INITIAL) != 0) f->twins->odd_start = node;
}

void tt_twins_warn_of_start(const tt_twins *twins, tt_notifier notifier) {
    if (twins->odd_start)
        tt_warn(notifier,
                "the state of '%s' starts at %g, but that of PyTorch's cells at 0 unless they are "
                "given another",
                twins->odd_start->name, tt_setting_of(twins->odd_start, INITIAL));
}

static void add_like(tt_finder *f, cell_name name, const char *tensor, tutti_node like) {
    tt_shape shape = tt_shape_at(f, like);
    tt_add_twin(f, name.module, tensor, name.ending, TT_MATRIX(shape.rows, shape.dim));
}

/* PyTorch's order is input, forget, candidate, output. */
static void add_gates(tt_finder *f, const tt_piece gates[LSTM_GATES], bool is_addend) {
    static const size_t order[LSTM_GATES] = {0, 2, 1, 3};
    for (size_t i = 0; i < LSTM_GATES; i++) {
        tt_piece piece = gates[order[i]];
        piece.is_addend = is_addend;
        tt_add_piece(f, piece);
    }
}

void tt_find_lstm_twins(tt_finder *f, tutti_node cell) {
    enum { BY_X, BY_H, BIAS, N_KINDS };
    tt_affine in = tt_affine_ending_in(f, tt_input_of(f, cell, GATES_IN));
    tutti_node all[] = {in.weights, unscaled(f, tt_input_of(f, cell, RECURRENT)), in.bias};
    tutti_node projection = unscaled(f, tt_input_of(f, cell, PROJECTION));
    if (!has_gates(f, all[BY_X]) || !has_gates(f, all[BY_H])) return;
    size_t n_kinds = has_gates(f, all[BIAS]) ? N_KINDS : BIAS;
    tt_piece gates[N_KINDS][LSTM_GATES];
    for (size_t i = 0; i < n_kinds * LSTM_GATES; i++)
        gates[i / LSTM_GATES][i % LSTM_GATES] = gate_of(f, all[i / LSTM_GATES], i % LSTM_GATES);

    note_start(f, cell);
    cell_name name = name_cell(f, gates[BY_H][0].node);
    add_like(f, name, "weight_ih_l0", all[BY_X]);
    add_gates(f, gates[BY_X], false);
    add_like(f, name, "weight_hh_l0", all[BY_H]);
    add_gates(f, gates[BY_H], false);
    for (size_t second = 0; second < 2 && n_kinds == N_KINDS; second++) {
        tt_add_twin(f, name.module, second ? "bias_hh_l0" : "bias_ih_l0", name.ending,
                    TT_VECTOR(tt_shape_at(f, all[BIAS]).dim));
        add_gates(f, gates[BIAS], second);
    }
    if (!tt_is_free(f, projection)) return;
    add_like(f, name, "weight_hr_l0", projection);
    tt_add_piece(f, (tt_piece){projection});
}

/* The gates are in the same order. The candidate's second bias lies inside the reset gate, so it
 * alone is not added to the first. */
void tt_find_gru_twins(tt_finder *f, tutti_node cell) {
    tt_affine in = tt_affine_ending_in(f, tt_input_of(f, cell, GATES_IN));
    tutti_node recurrent = tt_input_of(f, cell, RECURRENT);
    tutti_node candidate = tt_input_of(f, cell, CANDIDATE);
    tutti_node inner_bias = tt_input_of(f, cell, CANDIDATE_BIAS);
    if (tt_setting_of(tt_graph_node(f->graph, cell), RESET_AFTER) == 0 ||
        !tt_is_free(f, in.weights) || !tt_is_free(f, recurrent) || !tt_is_free(f, candidate))
        return;
    size_t cells = tt_shape_at(f, candidate).rows;
    note_start(f, cell);
    cell_name name = name_cell(f, recurrent);
    add_like(f, name, "weight_ih_l0", in.weights);
    tt_add_piece(f, (tt_piece){in.weights});
    tt_add_twin(f, name.module, "weight_hh_l0", name.ending, TT_MATRIX(3 * cells, cells));
    tt_add_piece(f, (tt_piece){recurrent});
    tt_add_piece(f, (tt_piece){candidate});
    if (!tt_is_free(f, in.bias) || !tt_is_free(f, inner_bias)) return;
    tt_add_twin(f, name.module, "bias_ih_l0", name.ending, TT_VECTOR(3 * cells));
    tt_add_piece(f, (tt_piece){in.bias});
    tt_add_twin(f, name.module, "bias_hh_l0", name.ending, TT_VECTOR(3 * cells));
    tt_add_piece(f, (tt_piece){in.bias, 0, 2 * cells, .is_addend = true});
    tt_add_piece(f, (tt_piece){inner_bias});
}

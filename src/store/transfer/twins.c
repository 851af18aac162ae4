/* Linear, Conv1d, Conv2d, Embedding, LayerNorm, BatchNorm and MultiheadAttention. */
#include "store/transfer/twins.h"

#include "store/transfer/finder.h"

/* The first node of that op which reads `node`; or TUTTI_NO_NODE. */
static tutti_node reader_of(const tt_finder *f, tutti_node node, const char *op) {
    for (tutti_node later = node + 1; node >= 0 && later < tt_graph_size(f->graph); later++)
        if (tt_has_op(f, later, op) &&
            (tt_input_of(f, later, 0) == node || tt_input_of(f, later, 1) == node))
            return later;
    return TUTTI_NO_NODE;
}

static tt_affine affine_around(const tt_finder *f, tutti_node product) {
    tutti_node sum = reader_of(f, product, "plus");
    tt_affine whole = tt_affine_ending_in(f, sum);
    bool is_its_own = whole.weights == tt_input_of(f, product, 0) && whole.bias != TUTTI_NO_NODE;
    return is_its_own ? whole : tt_affine_ending_in(f, product);
}

static void add_vector(tt_finder *f, const char *module, const char *tensor, tutti_node node) {
    tt_add_twin(f, module, tensor, "", TT_VECTOR(tt_shape_at(f, node).dim));
    tt_add_piece(f, (tt_piece){node});
}

static void add_matrix(tt_finder *f, const char *module, const char *tensor, tutti_node node) {
    tt_shape shape = tt_shape_at(f, node);
    tt_add_twin(f, module, tensor, "", TT_MATRIX(shape.rows, shape.dim));
    tt_add_piece(f, (tt_piece){node});
}

/* A product over a window of frames or a patch is a convolution: outputs x channels x the taps. */
static tt_sizes kernel_sizes(const tt_finder *f, tt_affine layer) {
    tt_shape weights = tt_shape_at(f, layer.weights);
    tutti_node x = layer.x;
    while (tt_has_op(f, x, "reshape"))
        x = tt_input_of(f, x, 0);
    tt_shape seen = tt_shape_at(f, x);
    if (tt_has_op(f, x, "window") && seen.dim == weights.dim)
        return (tt_sizes){3, {weights.rows, weights.dim / seen.sizes[0], seen.sizes[0]}};
    if (!tt_has_op(f, x, "patches") || seen.sizes[2] * seen.sizes[3] != weights.dim)
        return TT_MATRIX(weights.rows, weights.dim);
    const tutti_setting *size = &tt_graph_node(f->graph, x)->settings[0];
    size_t height = size->count ? (size_t)size->values[0] : 1;
    return (tt_sizes){4, {weights.rows, seen.sizes[3], height, seen.sizes[2] / height}};
}

/* The input weights of a cell that has no twin are no module of their own. */
static bool feeds_cell(const tt_finder *f, tutti_node product) {
    tutti_node sum = reader_of(f, product, "plus"), gates = sum == TUTTI_NO_NODE ? product : sum;
    return reader_of(f, gates, "gru") != TUTTI_NO_NODE ||
           reader_of(f, gates, "lstm") != TUTTI_NO_NODE;
}

static void find_product(tt_finder *f, tutti_node product) {
    tt_affine layer = affine_around(f, product);
    if (!tt_is_free(f, layer.weights) || feeds_cell(f, product)) return;
    const char *module = tt_module_of(f, layer.weights, "W", "weight");
    tt_sizes sizes = kernel_sizes(f, layer);
    size_t channels = sizes.of[1], taps = tt_shape_at(f, layer.weights).dim / channels;
    tt_add_twin(f, module, "weight", "", sizes);
    tt_add_piece(f, taps > 1 ? (tt_piece){layer.weights, .taps = taps, .channels = channels}
                             : (tt_piece){layer.weights});
    if (tt_is_free(f, layer.bias)) add_vector(f, module, "bias", layer.bias);
}

static void find_embedding(tt_finder *f, tutti_node lookup) {
    tutti_node rows = tt_input_of(f, lookup, 0);
    if (tt_is_free(f, rows)) add_matrix(f, tt_module_of(f, rows, "E", "weight"), "weight", rows);
}

/* The parameter with a value for each channel that `op` joins to `x`; or TUTTI_NO_NODE. */
static tutti_node row_beside(const tt_finder *f, tutti_node op, tutti_node x) {
    tutti_node row = tt_input_of(f, op, tt_input_of(f, op, 0) == x);
    return tt_is_free(f, row) && tt_shape_at(f, row).rows == 1 &&
                   tt_shape_at(f, row).dim == tt_last_size(tt_shape_at(f, x))
               ? row
               : TUTTI_NO_NODE;
}

static void find_norm(tt_finder *f, tutti_node norm) {
    tutti_node scaled = reader_of(f, norm, "multiply"), gain = row_beside(f, scaled, norm);
    if (gain == TUTTI_NO_NODE) return;
    tutti_node bias = row_beside(f, reader_of(f, scaled, "plus"), scaled);
    const char *module = tt_module_of(f, gain, "gain", "weight");
    add_vector(f, module, "weight", gain);
    if (bias != TUTTI_NO_NODE) add_vector(f, module, "bias", bias);
    if (!tt_has_op(f, norm, "batch_norm") || f->twins->has_twin[tt_input_of(f, norm, 1)]) return;
    add_vector(f, module, "running_mean", tt_input_of(f, norm, 1));
    add_vector(f, module, "running_var", tt_input_of(f, norm, 2));
}

/* PyTorch's heads together are as wide as the input. Other attention stays four Linear modules. */
static void find_attention(tt_finder *f, tutti_node core) {
    enum { QUERY, KEY, VALUE, OUTPUT, N_PARTS };
    static const char *const names[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
    tt_affine parts[N_PARTS] = {[OUTPUT] = affine_around(f, reader_of(f, core, "times"))};
    size_t dim = tt_shape_at(f, core).dim;
    bool is_packed = true;
    for (size_t i = 0; i < N_PARTS; i++) {
        if (i != OUTPUT) parts[i] = tt_affine_ending_in(f, tt_input_of(f, core, i));
        if (!tt_is_free(f, parts[i].weights) || !tt_is_free(f, parts[i].bias) ||
            tt_shape_at(f, parts[i].weights).rows != dim)
            return;
        is_packed &= tt_shape_at(f, parts[i].weights).dim == dim;
    }
    const char *module = tt_module_before(f, parts[QUERY].weights, "query.W");
    if (!module || tt_shape_at(f, parts[QUERY].weights).dim != dim) return;
    if (is_packed) tt_add_twin(f, module, "in_proj_weight", "", TT_MATRIX(3 * dim, dim));
    for (size_t i = 0; i < OUTPUT; i++) {
        if (is_packed)
            tt_add_piece(f, (tt_piece){parts[i].weights});
        else
            add_matrix(f, module, names[i], parts[i].weights);
    }
    tt_add_twin(f, module, "in_proj_bias", "", TT_VECTOR(3 * dim));
    for (size_t i = 0; i < OUTPUT; i++)
        tt_add_piece(f, (tt_piece){parts[i].bias});
    add_matrix(f, module, "out_proj.weight", parts[OUTPUT].weights);
    add_vector(f, module, "out_proj.bias", parts[OUTPUT].bias);
}

/* Products come last, so that they are only those that no larger module holds. */
static const struct {
    const char *op;
    void (*find)(tt_finder *f, tutti_node node);
} modules[] = {
    {"lstm", tt_find_lstm_twins}, {"gru", tt_find_gru_twins}, {"attention", find_attention},
    {"standardize", find_norm},   {"batch_norm", find_norm},  {"embedding", find_embedding},
    {"times", find_product},
};

tutti_status tt_twins_find(const tutti_graph *graph, tt_twins *twins) {
    *twins = (tt_twins){0};
    twins->has_twin = TT_ARENA_NEW(&twins->arena, bool, graph->nodes.count + 1);
    if (!twins->has_twin) return TT_NO_MEMORY();
    tt_finder f = {graph, twins};
    for (size_t i = 0; i < TT_COUNT(modules); i++)
        for (tutti_node node = 0; node < tt_graph_size(graph); node++)
            if (tt_has_op(&f, node, modules[i].op)) modules[i].find(&f, node);
    return f.status;
}

void tt_twins_free(tt_twins *twins) {
    free(twins->tensors.items);
    free(twins->pieces.items);
    tt_arena_free(&twins->arena);
}

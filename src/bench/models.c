#include "bench/models.h"

#include <math.h>

#include "base/array.h"
#include "tutti/layers.h"

static tutti_status add_dense(tutti_graph *graph, size_t outputs, const char *activation,
                              tutti_node *x) {
    tutti_init init = {TUTTI_INIT_UNIFORM, 1 / sqrt((double)tutti_graph_describe(graph, *x).dim)};
    return tutti_layer_dense(graph, *x, &(tutti_dense_options){outputs, activation, init}, x);
}

static tutti_status add_sigmoids(const tt_bench_model *model, tutti_graph *graph, tutti_node *x) {
    for (size_t i = 0; i < model->depth; i++)
        TT_TRY(add_dense(graph, model->width, "sigmoid", x));
    return TUTTI_OK;
}

/* Where whole utterances are at hand, they look both ways. */
static tutti_status add_lstms(const tt_bench_model *model, tutti_graph *graph, tutti_node *x) {
    tutti_lstm_options layer = {.cells = model->width,
                                .projection = model->projection,
                                .direction = model->data == TT_BENCH_TRUNCATED ? TUTTI_FORWARDS
                                                                               : TUTTI_BOTH_WAYS};
    for (size_t i = 0; i < model->depth; i++)
        TT_TRY(tutti_layer_lstm(graph, *x, &layer, x));
    return TUTTI_OK;
}

static tutti_status add_tdnns(const tt_bench_model *model, tutti_graph *graph, tutti_node *x) {
    static const size_t sizes[] = {5, 3, 3, 3, 1}, dilations[] = {1, 1, 2, 3, 1};
    for (size_t i = 0; i < tt_min(model->depth, TT_COUNT(sizes)); i++) {
        tutti_tdnn_options layer = {NULL, model->width, sizes[i], dilations[i],
                                    .activation = "relu"};
        TT_TRY(tutti_layer_tdnn(graph, *x, &layer, x));
    }
    return TUTTI_OK;
}

static tutti_status add_transformer(const tt_bench_model *model, tutti_graph *graph,
                                    tutti_node *x) {
    const tutti_norm_options norm = {0};
    tutti_node branch = TUTTI_NO_NODE;
    TT_TRY(add_dense(graph, model->width, NULL, x));
    TT_TRY(tutti_graph_apply(graph, "positions", NULL, x, 1, &branch));
    TT_TRY(tutti_layer_residual(graph, *x, branch, NULL, x));
    for (size_t i = 0; i < model->depth; i++) {
        TT_TRY(tutti_layer_layer_norm(graph, *x, &norm, &branch));
        TT_TRY(tutti_layer_attention(graph, branch, branch, &(tutti_attention_options){.heads = 4},
                                     &branch));
        TT_TRY(tutti_layer_residual(graph, *x, branch, NULL, x));
        TT_TRY(tutti_layer_layer_norm(graph, *x, &norm, &branch));
        TT_TRY(add_dense(graph, 4 * model->width, "relu", &branch));
        TT_TRY(add_dense(graph, model->width, NULL, &branch));
        TT_TRY(tutti_layer_residual(graph, *x, branch, NULL, x));
    }
    return tutti_layer_layer_norm(graph, *x, &norm, x);
}

/* As a corpus that is sorted by length gives them: each has about 4,000 frames. */
#define UTTERANCE_ROUND                                                                            \
    {                                                                                              \
        {64, 75, 50}, {16, 275, 225}, {8, 550, 450}, {                                             \
            4, 1000, 900                                                                           \
        }                                                                                          \
    }

static const tt_bench_model models[] = {
    {"small", 363, 132, 2, 512, 0, add_sigmoids, TT_BENCH_FRAMES, {{256}}},
    {"dnn", 1320, 6057, 5, 2048, 0, add_sigmoids, TT_BENCH_FRAMES, {{1024}}},
    {"lstmp", 80, 132, 3, 1024, 256, add_lstms, TT_BENCH_TRUNCATED, {{32, 20, 20}}},
    {"lstm", 80, 132, 3, 512, 0, add_lstms, TT_BENCH_TRUNCATED, {{32, 20, 20}}},
    {"blstm", 80, 32, 3, 256, 0, add_lstms, TT_BENCH_TRANSCRIBED, UTTERANCE_ROUND},
    {"tdnn", 80, 132, 5, 512, 0, add_tdnns, TT_BENCH_UTTERANCES, UTTERANCE_ROUND},
    {"transformer", 80, 132, 4, 256, 0, add_transformer, TT_BENCH_UTTERANCES, UTTERANCE_ROUND},
};

const tt_bench_model *tt_bench_model_at(size_t index) {
    return index < TT_COUNT(models) ? &models[index] : NULL;
}

static tutti_status add_score(tutti_graph *graph, const char *op, const tutti_node pair[2],
                              tutti_role role) {
    tutti_node score = TUTTI_NO_NODE;
    TT_TRY(tutti_graph_apply(graph, op, NULL, pair, 2, &score));
    return tutti_graph_mark(graph, score, role);
}

tutti_status tt_bench_model_build(const tt_bench_model *model, tutti_graph *graph) {
    bool has_tokens = model->data == TT_BENCH_TRANSCRIBED;
    tutti_node pair[2];
    TT_TRY(tutti_graph_input(graph, "features", model->features, &pair[0]));
    TT_TRY(tutti_graph_input_along(graph, "labels", model->classes,
                                   has_tokens ? "text" : TUTTI_TIME, &pair[1]));
    TT_TRY(model->add_layers(model, graph, &pair[0]));
    TT_TRY(add_dense(graph, model->classes, NULL, &pair[0]));
    if (has_tokens) return add_score(graph, "ctc", pair, TUTTI_ROLE_LOSS);
    TT_TRY(add_score(graph, "cross_entropy_with_softmax", pair, TUTTI_ROLE_LOSS));
    return add_score(graph, "classification_error", pair, TUTTI_ROLE_METRIC);
}

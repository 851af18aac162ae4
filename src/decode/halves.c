#include "decode/halves.h"

#include <stdlib.h>

#include "decode/sight.h"
#include "graph/op.h"
#include "store/variable.h"
#include "train/evaluate.h"

static tutti_status find_encoded(tt_halves *h, const tutti_graph *graph,
                                 const tt_decode_plan *plan) {
    size_t n = graph->nodes.count;
    tt_sight *sights = TT_ARENA_NEW(&h->arena, tt_sight, n);
    bool *needed = TT_ARENA_NEW(&h->arena, bool, n), *is_read = TT_ARENA_NEW(&h->arena, bool, n);
    if (!sights || !needed || !is_read) return TT_NO_MEMORY();
    tt_trace_sight(graph, plan->labels, sights);
    TT_TRY(tt_graph_mark_needed(graph, (tt_inputs){&plan->logits, 1}, needed));
    for (size_t i = 0; i < n; i++) {
        const tt_node *node = &graph->nodes.items[i];
        for (size_t k = 0; k < node->n_inputs && needed[i] && sights[i] != TT_SEES_NONE; k++)
            if (node->inputs[k] != TUTTI_NO_NODE) is_read[node->inputs[k]] = true;
    }
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (is_read[i] && sights[i] == TT_SEES_NONE && tt_graph_node(graph, i)->shape.rows == 0)
            TT_TRY(TT_PUSH(&h->encoded, i));
    return TUTTI_OK;
}

/* An input is flat and has no stride, so each frame rate becomes an axis of its own. */
static tutti_status add_stand_in(tt_halves *h, tutti_graph *graph, const tt_node *node,
                                 size_t index, tutti_node *added) {
    tt_shape shape = node->shape;
    const char *axis =
        shape.along.stride == 1
            ? shape.along.name
            : tt_arena_format(&h->arena, "%s_by_%zu", shape.along.name, shape.along.stride);
    h->inputs[index] =
        shape.rank == 1 ? node->name : tt_arena_format(&h->arena, "%s.encoded", node->name);
    if (!axis || !h->inputs[index]) return TT_NO_MEMORY();
    TT_TRY(tt_graph_input(graph, h->inputs[index], shape.dim, axis, added));
    if (shape.rank == 1) return TUTTI_OK;
    tutti_setting sizes = {"shape", shape.rank};
    for (size_t i = 0; i < shape.rank; i++)
        sizes.values[i] = (double)shape.sizes[i];
    tutti_node flat = *added;
    return tt_graph_apply(graph, "reshape", node->name, (tt_inputs){&flat, 1},
                          (tt_settings){&sizes, 1}, added);
}

static tutti_status build_graph(tt_halves *h, const tutti_graph *whole, const tt_decode_plan *plan,
                                tutti_graph *graph, tutti_node *map) {
    for (tutti_node i = 0; i < tt_graph_size(whole); i++)
        map[i] = TUTTI_NO_NODE;
    for (size_t i = 0; i < h->encoded.count; i++) {
        tutti_node node = h->encoded.items[i];
        TT_TRY(add_stand_in(h, graph, tt_graph_node(whole, node), i, &map[node]));
    }
    h->inputs[h->encoded.count] = tt_graph_node(whole, plan->labels)->name;
    TT_TRY(tt_graph_import(graph, whole, (tt_inputs){&plan->logits, 1}, map));
    h->logits = map[plan->logits];
    return TUTTI_OK;
}

static tutti_status copy_tensor(tutti_model *from, const tt_tensor *tensor, tutti_model *to,
                                tutti_node node) {
    tt_values values = {calloc(tensor->count, sizeof(double)), tensor->count, TT_DOUBLE};
    if (!values.data) return TT_NO_MEMORY();
    tutti_status status = tt_model_get(from, tensor->node, values);
    if (status == TUTTI_OK) status = tt_model_set(to, node, values);
    free(values.data);
    return status;
}

static tutti_status make_decoder(tt_halves *h, tutti_model *model, const tutti_graph *graph,
                                 const tutti_node *map) {
    tutti_model_options options = {.threads = model->device->threads, .device = model->place};
    if (model->tf32_factors) options.precision = TUTTI_PRECISION_TF32;
    if (model->bf16_factors) options.precision = TUTTI_PRECISION_BF16;
    if (model->device->type == TT_DOUBLE) options.precision = TUTTI_PRECISION_DOUBLE;
    TT_TRY(tt_model_create(graph, &options, &h->decoder));
    for (size_t i = 0; i < model->layout.tensors.count; i++) {
        const tt_tensor *tensor = &model->layout.tensors.items[i];
        if (map[tensor->node] != TUTTI_NO_NODE)
            TT_TRY(copy_tensor(model, tensor, h->decoder, map[tensor->node]));
    }
    return TUTTI_OK;
}

tutti_status tt_halves_cut(tt_halves *h, tutti_model *model, const tt_decode_plan *plan) {
    TT_TRY(tt_check_statistics(model));
    TT_TRY(find_encoded(h, model->graph, plan));
    h->inputs = TT_ARENA_NEW(&h->arena, const char *, h->encoded.count + 1);
    tutti_node *map = TT_ARENA_NEW(&h->arena, tutti_node, model->graph->nodes.count);
    if (!h->inputs || !map) return TT_NO_MEMORY();
    tutti_graph *graph = NULL;
    TT_TRY(tt_graph_create(&graph));
    tutti_status status = build_graph(h, model->graph, plan, graph, map);
    if (status == TUTTI_OK) status = make_decoder(h, model, graph, map);
    tt_graph_destroy(graph);
    return status;
}

void tt_halves_free(tt_halves *h) {
    tt_model_destroy(h->decoder);
    free(h->encoded.items);
    tt_arena_free(&h->arena);
}

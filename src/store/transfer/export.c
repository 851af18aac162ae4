#include <string.h>

#include "graph/names.h"
#include "graph/op.h"
#include "store/transfer/transfer.h"
#include "store/transfer/twins.h"
#include "store/variable.h"

typedef struct exporter {
    tutti_model *model;
    tt_type type;
    tt_twins twins;
    tt_state state; /* the twins, and then the values that have none */
    TT_ARRAY(tt_sizes) sizes;
    tt_arena arena;
} exporter;

static tutti_status add_tensor(exporter *e, const char *name, tt_sizes sizes, void *data) {
    if (!data) return TT_NO_MEMORY();
    TT_TRY(TT_PUSH(&e->sizes, sizes));
    return tt_state_add(&e->state, NULL, (tt_array){name, data, 1, tt_sizes_count(sizes), e->type});
}

static void copy_pieces(const exporter *e, tutti_node node, const char *values) {
    size_t size = tt_type_size(e->type);
    for (size_t i = 0; i < e->twins.pieces.count; i++) {
        const tt_piece *piece = &e->twins.pieces.items[i];
        char *twin = e->state.arrays.items[piece->twin].data;
        for (size_t j = 0; piece->node == node && !piece->is_addend && j < piece->count; j++)
            memcpy(twin + tt_twin_place(piece, j) * size, values + (piece->first + j) * size, size);
    }
}

static tutti_status add_node(exporter *e, tutti_node number) {
    const tt_node *node = tt_graph_node(e->model->graph, number);
    size_t count = tt_node_elements(node), size = tt_type_size(e->type);
    void *values = malloc(count * size);
    if (!values) return TT_NO_MEMORY();
    tutti_status status = tt_model_get(e->model, number, (tt_values){values, count, e->type});
    if (status == TUTTI_OK && e->twins.has_twin[number])
        copy_pieces(e, number, values);
    else if (status == TUTTI_OK)
        status = add_tensor(e, node->name, tt_sizes_of(node->shape.rows, node->shape.dim),
                            tt_arena_copy(&e->arena, values, count, size));
    free(values);
    return status;
}

static tutti_status warn_of_the_rest(exporter *e, tt_notifier notifier) {
    const tutti_graph *graph = e->model->graph;
    bool *rest = TT_ARENA_NEW(&e->arena, bool, graph->nodes.count + 1);
    if (!rest) return TT_NO_MEMORY();
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        rest[i] = !e->twins.has_twin[i];
    tt_text names = {0};
    if (tt_list_stored(graph, rest, false, &names))
        tt_warn(notifier,
                "PyTorch's modules have no place for these, which keep tutti's names and layouts "
                "and need code of your own: %s",
                tt_text_string(&names));
    tt_text_free(&names);
    return TUTTI_OK;
}

static tutti_status export(exporter *e, const char *path, tt_notifier notifier) {
    const tutti_graph *graph = e->model->graph;
    TT_TRY(tt_twins_find(graph, &e->twins));
    for (size_t i = 0; i < e->twins.tensors.count; i++) {
        tt_twin twin = e->twins.tensors.items[i];
        void *zeros = tt_arena_alloc(&e->arena, tt_sizes_count(twin.sizes), tt_type_size(e->type));
        TT_TRY(add_tensor(e, twin.name, twin.sizes, zeros));
    }
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_is_stored(tt_graph_node(graph, i))) TT_TRY(add_node(e, i));
    TT_TRY(tt_tensor_file_write_plain(path, &e->state, e->sizes.items));
    tt_twins_warn_of_start(&e->twins, notifier);
    return warn_of_the_rest(e, notifier);
}

tutti_status tt_export_safetensors(tutti_model *model, const char *path, tt_notifier notifier) {
    exporter e = {model, model->device->type == TT_DOUBLE ? model->stored_type : TT_FLOAT};
    tutti_status status = export(&e, path, notifier);
    tt_twins_free(&e.twins);
    tt_state_free(&e.state);
    free(e.sizes.items);
    tt_arena_free(&e.arena);
    return status;
}

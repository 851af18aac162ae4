#include "graph/layout.h"

#include <stdlib.h>

#include "graph/op.h"

enum { ALIGNMENT = 16 }; /* elements: a cache line of floats */

/* An unused node is its own. */
static tutti_node first_consumer(const tutti_graph *graph, tutti_node number) {
    for (tutti_node later = number + 1; later < tt_graph_size(graph); later++) {
        const tt_node *node = tt_graph_node(graph, later);
        for (size_t i = 0; i < node->n_inputs; i++)
            if (node->inputs[i] == number) return later;
    }
    return number;
}

static tutti_status append(const tutti_graph *graph, tutti_node number, tt_layout *layout) {
    const tt_node *node = tt_graph_node(graph, number);
    tt_tensor tensor = {number,
                        node->name,
                        node->shape,
                        layout->elements,
                        tt_node_elements(node),
                        first_consumer(graph, number)};
    layout->elements += tt_round_up(tensor.count, ALIGNMENT);
    return TT_PUSH(&layout->tensors, tensor);
}

static tutti_status append_all(const tutti_graph *graph, tt_op_kind kind, tt_layout *layout) {
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->op->kind == kind) TT_TRY(append(graph, i, layout));
    return TUTTI_OK;
}

typedef struct finish {
    tutti_node consumer, parameter;
} finish;

static int in_backward_order(const void *left, const void *right) {
    const finish *a = left, *b = right;
    return a->consumer != b->consumer ? b->consumer - a->consumer : a->parameter - b->parameter;
}

static tutti_status append_parameters(const tutti_graph *graph, tt_layout *layout) {
    finish *order = calloc(graph->nodes.count + 1, sizeof *order);
    if (!order) return TT_NO_MEMORY();
    size_t count = 0;
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        if (tt_graph_node(graph, i)->op->kind == TT_OP_PARAMETER)
            order[count++] = (finish){first_consumer(graph, i), i};
    qsort(order, count, sizeof *order, in_backward_order);
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < count && status == TUTTI_OK; i++)
        status = append(graph, order[i].parameter, layout);
    free(order);
    return status;
}

tutti_status tt_layout_build(const tutti_graph *graph, tt_layout *layout) {
    *layout = (tt_layout){0};
    TT_TRY(append_parameters(graph, layout));
    layout->n_parameters = layout->tensors.count;
    layout->parameter_elements = layout->elements;
    TT_TRY(append_all(graph, TT_OP_STATISTIC, layout));
    layout->n_measured = layout->tensors.count - layout->n_parameters;
    return append_all(graph, TT_OP_RUNNING, layout);
}

void tt_layout_free(tt_layout *layout) {
    free(layout->tensors.items);
    *layout = (tt_layout){0};
}

const tt_tensor *tt_layout_find(const tt_layout *layout, tutti_node node) {
    for (size_t i = 0; i < layout->tensors.count; i++)
        if (layout->tensors.items[i].node == node) return &layout->tensors.items[i];
    return NULL;
}

/* Each band packs the product's other factor anew, which only a tall one repays. */
size_t tt_band_rows(size_t rows, size_t cols) {
    enum { LEAST_ROWS = 1024, LEAST_VALUES = 512 * 1024, WHOLE_TILES = 48 };
    size_t n_bands = tt_min(rows / LEAST_ROWS, rows * cols / LEAST_VALUES);
    if (n_bands < 2) return rows;
    size_t height = tt_round_up(tt_divide_up(rows, n_bands), WHOLE_TILES);
    /* A single last row would count as one that is repeated (backend/operand.h). */
    while (rows % height == 1)
        height += WHOLE_TILES;
    return height;
}

bool tt_tensors_adjoin(const tt_tensor *first, const tt_tensor *second) {
    return first->offset + tt_round_up(first->count, ALIGNMENT) == second->offset;
}

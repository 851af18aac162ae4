#include "store/transfer/finder.h"

#include <string.h>
#include <strings.h>

#include "graph/names.h"
#include "graph/queries.h"

bool tt_has_op(const tt_finder *f, tutti_node node, const char *op) {
    return node != TUTTI_NO_NODE && tt_is_op(tt_graph_node(f->graph, node), op);
}

tutti_node tt_input_of(const tt_finder *f, tutti_node node, size_t input) {
    return node == TUTTI_NO_NODE ? node : tt_graph_node(f->graph, node)->inputs[input];
}

bool tt_is_free(const tt_finder *f, tutti_node node) {
    return tt_has_op(f, node, "parameter") && !f->twins->has_twin[node];
}

tt_affine tt_affine_ending_in(const tt_finder *f, tutti_node result) {
    tutti_node product = result, bias = TUTTI_NO_NODE;
    if (tt_has_op(f, result, "plus")) {
        bool bias_is_first = tt_shape_at(f, tt_input_of(f, result, 0)).rows > 0;
        product = tt_input_of(f, result, bias_is_first);
        bias = tt_input_of(f, result, !bias_is_first);
    }
    if (!tt_has_op(f, product, "times"))
        return (tt_affine){TUTTI_NO_NODE, TUTTI_NO_NODE, TUTTI_NO_NODE};
    tutti_node weights = tt_input_of(f, product, 0);
    bool is_bias = bias != TUTTI_NO_NODE && tt_shape_at(f, bias).rows == 1 &&
                   tt_shape_at(f, bias).dim == tt_shape_at(f, weights).rows;
    return (tt_affine){weights, tt_input_of(f, product, 1), is_bias ? bias : TUTTI_NO_NODE};
}

static const char *kept(tt_finder *f, const char *text) {
    if (!text) f->status = TT_NO_MEMORY();
    return text ? text : "";
}

const char *tt_module_before(tt_finder *f, tutti_node node, const char *part) {
    const char *name = tt_graph_node(f->graph, node)->name;
    const char *number = tt_clash_number(f->graph, name);
    size_t length = (size_t)(number - name), tail = strlen(part) + 1;
    if (length <= tail || name[length - tail] != '.' ||
        strncasecmp(name + length - tail + 1, part, tail - 1) != 0)
        return NULL;
    return kept(f, tt_arena_format(&f->twins->arena, "%.*s%s", (int)(length - tail), name, number));
}

static bool is_taken(const tt_finder *f, const char *name) {
    for (size_t i = 0; i < f->twins->tensors.count; i++)
        if (strcasecmp(f->twins->tensors.items[i].name, name) == 0) return true;
    return false;
}

const char *tt_module_of(tt_finder *f, tutti_node node, const char *part, const char *tensor) {
    const char *module = tt_module_before(f, node, part);
    if (module && !is_taken(f, kept(f, tt_arena_format(&f->twins->arena, "%s.%s", module, tensor))))
        return module;
    return tt_graph_node(f->graph, node)->name;
}

void tt_add_twin(tt_finder *f, const char *module, const char *tensor, const char *ending,
                 tt_sizes sizes) {
    const char *name =
        kept(f, tt_arena_format(&f->twins->arena, "%s.%s%s", module, tensor, ending));
    if (f->status == TUTTI_OK) f->status = TT_PUSH(&f->twins->tensors, (tt_twin){name, sizes});
}

void tt_add_piece(tt_finder *f, tt_piece piece) {
    tt_twins *twins = f->twins;
    if (f->status != TUTTI_OK) return;
    const tt_piece *last = twins->pieces.count ? &twins->pieces.items[twins->pieces.count - 1] : 0;
    piece.twin = twins->tensors.count - 1;
    piece.at = last && last->twin == piece.twin ? last->at + last->count : 0;
    if (!piece.count) piece.count = tt_node_elements(tt_graph_node(f->graph, piece.node));
    twins->has_twin[piece.node] = true;
    f->status = TT_PUSH(&twins->pieces, piece);
}

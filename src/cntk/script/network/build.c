/* Adds sketches to a graph, each after its inputs. Tarjan's search finds that order and the loops
 * at once. A parameter waits for the first node that reads it. */
#include <string.h>

#include "cntk/script/network/builder.h"

tutti_status tt_graph_builder_open(tutti_graph *graph, tt_graph_builder **builder) {
    *builder = calloc(1, sizeof **builder);
    if (!*builder) return TT_NO_MEMORY();
    (*builder)->graph = graph;
    (*builder)->is_probe = !graph;
    return graph ? TUTTI_OK : tutti_graph_create(&(*builder)->graph);
}

void tt_graph_builder_close(tt_graph_builder *builder) {
    if (!builder) return;
    if (builder->is_probe) tutti_graph_destroy(builder->graph);
    tt_text_free(&builder->name);
    free(builder);
}

bool tt_graph_builder_has(const tt_graph_builder *builder, const tt_sketch *sketch) {
    return builder && builder->states[sketch->number].is_built;
}

tutti_node_info tt_built_info(tt_graph_builder *b, const tt_sketch *sketch) {
    bool is_built = sketch && tt_state_of(b, sketch)->is_built;
    return tutti_graph_describe(b->graph, is_built ? tt_state_of(b, sketch)->node : TUTTI_NO_NODE);
}

const char *tt_built_name(tt_graph_builder *b, const tt_sketch *sketch, const char *part) {
    tt_text_clear(&b->name);
    if (b->is_probe)
        tt_sketch_write_name(sketch, &b->name);
    else
        tt_text_format(&b->name, "%s", sketch->name);
    if (part) tt_text_format(&b->name, "-%s", part);
    if (b->is_probe && tutti_graph_find(b->graph, tt_text_string(&b->name)) != TUTTI_NO_NODE)
        tt_text_format(&b->name, "-%zu", sketch->number);
    return tt_text_string(&b->name);
}

static size_t last_size(tutti_node_info info) {
    return info.rank ? info.sizes[info.rank - 1] : 0;
}

static tt_parameter_use use_in_op(tt_graph_builder *b, const tt_sketch *op, size_t input) {
    tt_parameter_use use = {TT_USED_AS_IT_IS, 0};
    for (size_t i = 0; i < op->n_inputs; i++) {
        tutti_node_info other = tt_built_info(b, op->inputs[i]);
        use.size = tt_max(use.size, last_size(other));
        if (other.rank > 1 && other.rows == 0) use.kind = TT_USED_ON_SAMPLES;
    }
    if (input == 0 && strcmp(op->op, "times") == 0) use.kind = TT_USED_AS_WEIGHTS;
    if (input == 0 && strcmp(op->op, "embedding") == 0) use.kind = TT_USED_AS_TABLE;
    return use;
}

static tutti_status find_input(tt_graph_builder *b, const tt_sketch *input, tt_parameter_use use,
                               tutti_node *node) {
    if (input && input->kind == TT_SKETCH_PARAMETER) TT_TRY(tt_build_parameter(b, input, use));
    *node = input ? tt_state_of(b, input)->node : TUTTI_NO_NODE;
    return TUTTI_OK;
}

static tutti_status add_op(tt_graph_builder *b, const tt_sketch *op, tutti_node *node) {
    tutti_node inputs[TT_MAX_SKETCH_INPUTS];
    for (size_t i = 0; i < op->n_inputs; i++) {
        if (i == 0 && op->kind == TT_SKETCH_DELAY && tt_state_of(b, op)->placeholder > 0)
            inputs[0] = tt_state_of(b, op)->placeholder;
        else
            TT_TRY(find_input(b, op->inputs[i], use_in_op(b, op, i), &inputs[i]));
    }
    return tt_script_error_at(
        op->place, tutti_graph_apply_with(b->graph, op->op, tt_built_name(b, op, NULL), inputs,
                                          op->n_inputs, op->settings, op->n_settings, node));
}

/* W x reads the whole of a sample. If x is a matrix too, its rows are what W's columns weigh. */
static tutti_status add_product(tt_graph_builder *b, const tt_sketch *product, tutti_node *node) {
    static const tutti_setting flat = {"shape", 1, {-1}};
    tutti_node w = TUTTI_NO_NODE, x = TUTTI_NO_NODE;
    TT_TRY(find_input(b, product->inputs[1], (tt_parameter_use){0}, &x));
    tutti_node_info of_x = tutti_graph_describe(b->graph, x);
    bool of_matrices = of_x.rows > 1;
    tt_parameter_use use = {TT_USED_AS_WEIGHTS, of_matrices ? of_x.rows : of_x.dim};
    TT_TRY(find_input(b, product->inputs[0], use, &w));
    tutti_status status = TUTTI_OK;
    if (of_x.rank > 1 && tutti_graph_describe(b->graph, w).dim == of_x.dim)
        status = tutti_graph_apply_with(b->graph, "reshape", tt_built_name(b, product, "flat"),
                                        (tutti_node[]){x}, 1, &flat, 1, &x);
    tutti_node inputs[] = {of_matrices ? x : w, of_matrices ? w : x};
    if (status == TUTTI_OK)
        status = tutti_graph_apply(b->graph, of_matrices ? "embedding" : "times",
                                   tt_built_name(b, product, NULL), inputs, 2, node);
    return tt_script_error_at(product->place, status);
}

static tutti_status add_input(tt_graph_builder *b, const tt_sketch *input, tutti_node *node) {
    return tt_script_error_at(
        input->place, tutti_graph_input_along(b->graph, tt_built_name(b, input, NULL),
                                              tt_dims_product(input->dims, 0), input->axis, node));
}

tutti_status tt_build_node(tt_graph_builder *b, const tt_sketch *sketch) {
    tt_sketch_state *state = tt_state_of(b, sketch);
    switch (sketch->kind) {
    case TT_SKETCH_PARAMETER: return tt_build_parameter(b, sketch, (tt_parameter_use){0});
    case TT_SKETCH_INPUT: TT_TRY(add_input(b, sketch, &state->node)); break;
    case TT_SKETCH_PRODUCT: TT_TRY(add_product(b, sketch, &state->node)); break;
    default: TT_TRY(add_op(b, sketch, &state->node));
    }
    state->is_built = true;
    return TUTTI_OK;
}

static int by_number(const void *left, const void *right) {
    const tt_sketch *a = *(const tt_sketch *const *)left, *b = *(const tt_sketch *const *)right;
    return (a->number > b->number) - (a->number < b->number);
}

/* The pending sketches from `first` on all depend on each other. */
static tutti_status add_pending(tt_graph_builder *b, size_t first) {
    const tt_sketch **members = &b->pending[first];
    size_t count = b->n_pending - first;
    qsort((void *)members, count, sizeof(tt_sketch *), by_number);
    bool is_loop = count > 1 || members[0]->inputs[0] == members[0];
    TT_TRY(is_loop ? tt_build_loop(b, members, count) : tt_build_node(b, members[0]));
    while (b->n_pending > first)
        tt_state_of(b, b->pending[--b->n_pending])->is_pending = false;
    return TUTTI_OK;
}

static tutti_status visit(tt_graph_builder *b, const tt_sketch *sketch) {
    tt_sketch_state *own = tt_state_of(b, sketch);
    size_t first = b->n_pending;
    own->visit = own->earliest = ++b->n_visits;
    own->is_pending = true;
    b->pending[b->n_pending++] = sketch;
    for (size_t i = 0; i < sketch->n_inputs; i++) {
        const tt_sketch *input = sketch->inputs[i];
        if (!input || input->kind == TT_SKETCH_PARAMETER) continue;
        const tt_sketch_state *other = tt_state_of(b, input);
        if (!other->visit) TT_TRY(visit(b, input));
        if (other->is_pending) own->earliest = tt_min(own->earliest, other->earliest);
    }
    return own->earliest == own->visit ? add_pending(b, first) : TUTTI_OK;
}

tutti_status tt_graph_builder_add(tt_graph_builder *builder, const tt_sketch *sketch,
                                  tutti_node_info *info) {
    if (!tt_state_of(builder, sketch)->visit) TT_TRY(visit(builder, sketch));
    *info = tt_built_info(builder, sketch);
    return TUTTI_OK;
}

static tutti_status add_roots(tt_graph_builder *b, const tt_sketchbook *book) {
    for (size_t i = 0; i < book->count; i++) {
        const tt_sketch *sketch = book->items[i];
        if (!sketch->is_root) continue;
        TT_TRY(tt_graph_builder_add(b, sketch, &(tutti_node_info){0}));
        if (sketch->roles)
            TT_TRY(tt_script_error_at(
                sketch->place,
                tutti_graph_mark(b->graph, tt_state_of(b, sketch)->node, sketch->roles)));
    }
    return TUTTI_OK;
}

tutti_status tt_sketchbook_build(const tt_sketchbook *book, tutti_graph *graph) {
    tt_graph_builder *builder = NULL;
    tutti_status status = tt_graph_builder_open(graph, &builder);
    if (status == TUTTI_OK) status = add_roots(builder, book);
    tt_graph_builder_close(builder);
    return status;
}

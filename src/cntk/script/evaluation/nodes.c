/* Making sketches, and learning their sizes while the script is still being evaluated. */
#include "cntk/script/evaluation/evaluator.h"

tt_sketch *tt_script_new_node(tt_evaluator *e, tt_sketch sketch) {
    if (e->book->count == TT_MAX_SKETCHES)
        TT_SCRIPT_FAIL(e, sketch.place, "the network has more than %d nodes", TT_MAX_SKETCHES);
    tt_sketch *node = TT_SCRIPT_NEW(e, tt_sketch, 1);
    if (!node) return NULL;
    *node = sketch;
    node->is_fixed = sketch.kind != TT_SKETCH_INPUT && sketch.kind != TT_SKETCH_DELAY;
    for (size_t i = 0; i < sketch.n_inputs; i++)
        if (sketch.inputs[i] && !sketch.inputs[i]->is_fixed) node->is_fixed = sketch.is_fixed;
    node->number = e->book->count;
    return e->book->items[e->book->count++] = node;
}

tt_sketch *tt_script_new_op(tt_evaluator *e, tt_sketch sketch, const char *setting, double value) {
    tutti_setting *own = TT_SCRIPT_NEW(e, tutti_setting, 1);
    if (!own) return NULL;
    *own = (tutti_setting){setting, 1, {value}};
    sketch.settings = own;
    sketch.n_settings = 1;
    return tt_script_new_node(e, sketch);
}

/* A list instead of recursion, so that the stack does not grow with the network. */
void tt_script_complete(tt_evaluator *e, tt_sketch *node) {
    TT_ARRAY(tt_sketch *) waiting = {0};
    unsigned search = ++e->n_searches;
    tt_document_check(e->document, NULL, TT_PUSH(&waiting, node));
    while (waiting.count && tt_script_work(e, TT_MAX_SKETCH_INPUTS, node->place)) {
        tt_sketch *next = waiting.items[--waiting.count];
        if (next->search == search || tt_graph_builder_has(e->probe, next)) continue;
        next->search = search;
        if (next->late_input && !next->inputs[0])
            next->inputs[0] =
                tt_script_as_node(e, tt_script_force(e, next->late_input), next->path, next->place);
        for (size_t i = 0; i < next->n_inputs; i++)
            if (next->inputs[i])
                tt_document_check(e->document, NULL, TT_PUSH(&waiting, next->inputs[i]));
    }
    free((void *)waiting.items);
}

static tt_dims dims_of(tutti_node_info info) {
    if (info.rows > 1) return (tt_dims){2, {info.rows, info.dim}};
    tt_dims dims = {info.rank};
    for (size_t i = 0; i < info.rank; i++)
        dims.sizes[i] = info.sizes[info.rank - 1 - i];
    return dims;
}

tt_dims tt_script_shape(tt_evaluator *e, tt_sketch *node, tt_script_place place) {
    if (node->kind == TT_SKETCH_PARAMETER || (node->dims.rank && tt_dims_product(node->dims, 0)))
        return node->dims;
    const tt_script_place *outer = e->size_wanted;
    e->size_wanted = &place;
    tt_script_complete(e, node);
    e->size_wanted = outer;
    if (tt_script_failed(e)) return (tt_dims){0};
    tutti_node_info info = {0};
    tutti_status status = e->probe ? TUTTI_OK : tt_graph_builder_open(NULL, &e->probe);
    if (status != TUTTI_OK)
        tt_script_fail(e, place, status);
    else
        tt_document_check(e->document, NULL, tt_graph_builder_add(e->probe, node, &info));
    return dims_of(info);
}

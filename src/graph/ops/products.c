/* A fixed matrix applied to the last dimension of each sample. "times" takes it as outputs x
 * inputs, and "embedding" as inputs x outputs, so that an input's row lies together. */
#include "graph/op.h"

enum { W, X };

static tutti_status product_shape(tt_node *node, const tt_node *const *inputs, bool by_rows) {
    tt_shape w = inputs[W]->shape, x = inputs[X]->shape;
    if (w.rows == 0)
        return tt_shapes_mismatch(node, inputs[W], inputs[X], "the first must be fixed");
    if ((by_rows ? w.rows : w.dim) != tt_last_size(x))
        return tt_shapes_mismatch(node, inputs[W], inputs[X],
                                  by_rows
                                      ? "the first axis of the one must be the last of the other"
                                      : "the last axes must agree");
    node->shape = tt_resized_at(x, x.rank - 1, by_rows ? w.dim : w.rows);
    return TUTTI_OK;
}

static tt_operand by_last_axis(tt_emitter *e, const tt_site *site, tt_operand of_site) {
    return tt_fold(e, of_site, tt_last_size(site->node->shape));
}

static tt_operand product_forward(tt_emitter *e, const tt_site *site, bool by_rows) {
    const tt_site *x = site->in[X];
    tt_operand w = site->in[W]->value;
    size_t dim = site->node->shape.dim;
    if (x->sparse.space)
        return tt_emit(e, (tt_instr){TT_LOOKUP, tt_new_like(e, x->sparse, dim), x->sparse, w,
                                     .transpose_b = !by_rows});
    tt_operand rows = by_last_axis(e, x, x->value);
    return tt_fold(e, tt_emit_product(e, rows, w, by_rows ? TT_PLAIN : TT_TRANSPOSE_B), dim);
}

static tt_operand product_backward(tt_emitter *e, const tt_site *site, size_t input, bool by_rows) {
    const tt_site *x = site->in[X];
    tt_operand w = site->in[W]->value, dy = by_last_axis(e, site, site->gradient);
    if (input == X)
        return tt_fold(e, tt_emit_product(e, dy, w, by_rows ? TT_TRANSPOSE_B : TT_PLAIN),
                       x->value.cols);
    if (x->sparse.space)
        return tt_emit(e, (tt_instr){TT_LOOKUP_GRAD, tt_new_like(e, w, w.cols), x->sparse, dy,
                                     .transpose_b = !by_rows});
    tt_operand rows = by_last_axis(e, x, x->value);
    return tt_emit_product(e, by_rows ? rows : dy, by_rows ? dy : rows, TT_TRANSPOSE_A);
}

static tutti_status times_shape(tt_node *node, const tt_node *const *inputs) {
    return product_shape(node, inputs, false);
}

static tt_operand times_forward(tt_emitter *e, tt_site *site) {
    return product_forward(e, site, false);
}

static tt_operand times_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return product_backward(e, site, input, false);
}

static tutti_status embedding_shape(tt_node *node, const tt_node *const *inputs) {
    return product_shape(node, inputs, true);
}

static tt_operand embedding_forward(tt_emitter *e, tt_site *site) {
    return product_forward(e, site, true);
}

static tt_operand embedding_backward(tt_emitter *e, const tt_site *site, size_t input) {
    return product_backward(e, site, input, true);
}

const tt_op tt_product_ops[] = {
    {"times", 2, times_shape, times_forward, times_backward},
    {"embedding", 2, embedding_shape, embedding_forward, embedding_backward},
    {0},
};

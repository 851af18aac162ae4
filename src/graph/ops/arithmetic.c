/* Arithmetic by element. Samples broadcast as in NumPy, and a fixed single row serves every row. */
#include "graph/op.h"

/* Counted from the last dimension; one that is missing has the size 1. */
static size_t size_from_end(tt_shape shape, size_t back) {
    return back < shape.rank ? shape.sizes[shape.rank - 1 - back] : 1;
}

static tutti_status pair_shape(tt_node *node, const tt_node *const *inputs) {
    tt_shape a = inputs[0]->shape, b = inputs[1]->shape, rows;
    TT_TRY(tt_join_rows(node, inputs, &rows));
    size_t rank = tt_max(a.rank, b.rank), sizes[TUTTI_MAX_RANK] = {0};
    for (size_t back = 0; back < rank; back++) {
        size_t left = size_from_end(a, back), right = size_from_end(b, back);
        if (left != right && left != 1 && right != 1)
            return tt_shapes_mismatch(node, inputs[0], inputs[1],
                                      "along axis %zu of a sample they must agree, or one be 1",
                                      rank - 1 - back);
        sizes[rank - 1 - back] = tt_max(left, right);
    }
    node->shape = tt_resized(rows, sizes, rank);
    return TUTTI_OK;
}

/* Such as a bias for the channels of an image. */
static bool is_row_of_last_sizes(tt_shape part, tt_shape whole) {
    size_t covered = 1;
    for (size_t back = 0; covered < part.dim; back++) {
        if (size_from_end(part, back) != size_from_end(whole, back)) return false;
        covered *= size_from_end(whole, back);
    }
    return part.rows == 1 && part.dim > 1;
}

/* Maps repeat a row and a column by themselves. Folding the result to rows of this length makes the
 * most of that. */
static size_t working_cols(const tt_site *site) {
    tt_shape whole = site->node->shape;
    for (size_t i = 0; i < 2; i++) {
        tt_shape own = site->in[i]->node->shape, other = site->in[1 - i]->node->shape;
        if (other.dim == whole.dim && other.rows == whole.rows && is_row_of_last_sizes(own, whole))
            return own.dim;
    }
    return whole.dim;
}

static bool needs_table(const tt_site *site, size_t input) {
    size_t dim = site->in[input]->node->shape.dim;
    return dim > 1 && dim < working_cols(site);
}

static tt_operand working_form(tt_emitter *e, const tt_site *site, size_t input) {
    const tt_site *x = site->in[input];
    if (!needs_table(site, input))
        return tt_fold(e, x->value, tt_min(x->value.cols, working_cols(site)));
    tt_strides strides = tt_broadcast_strides(x->node->shape, site->node->shape);
    return tt_emit_gather(e, x->value, tt_strided(&strides, x->value.cols));
}

/* From a gradient in the working form to one by the input, but for the sum over its rows. */
static tt_operand sum_repeats(tt_emitter *e, const tt_site *site, size_t input, tt_operand part) {
    tt_shape shape = site->in[input]->node->shape;
    if (shape.dim == 1 && part.cols > 1) return tt_emit_by_row(e, TT_ROW_SUM, part);
    if (!needs_table(site, input)) return tt_fold(e, part, shape.dim);
    tt_strides strides = tt_broadcast_strides(shape, site->node->shape);
    return tt_emit_scatter(e, part, tt_strided(&strides, shape.dim));
}

enum { LEFT, RIGHT, RESULT };

static tt_operand pair_forward(tt_emitter *e, tt_site *site) {
    tt_operand *saved = site->saved;
    saved[LEFT] = working_form(e, site, LEFT);
    saved[RIGHT] = working_form(e, site, RIGHT);
    saved[RESULT] = TT_EMIT_MAP(e, saved[LEFT], {site->node->op->step, saved[RIGHT]});
    return tt_fold(e, saved[RESULT], site->node->shape.dim);
}

/* Where two values tie for the larger or smaller, the left one gets the gradient. */
static tt_operand apply_slope(tt_emitter *e, const tt_site *site, size_t input, tt_operand dy) {
    const tt_operand *saved = site->saved;
    const tt_step negate = {TT_SCALE, .constant = -1};
    switch (site->node->op->step) {
    case TT_ADD: return dy;
    case TT_SUBTRACT: return input == LEFT ? dy : TT_EMIT_MAP(e, dy, negate);
    case TT_MULTIPLY: return TT_EMIT_MAP(e, dy, {TT_MULTIPLY, saved[1 - input]});
    case TT_DIVIDE:
        dy = TT_EMIT_MAP(e, dy, {TT_DIVIDE, saved[RIGHT]});
        return input == LEFT ? dy : TT_EMIT_MAP(e, dy, {TT_MULTIPLY, saved[RESULT]}, negate);
    default: break;
    }
    tt_operand of_right =
        TT_EMIT_MAP(e, saved[RESULT], {TT_DIFFERS, saved[LEFT]}, {TT_MULTIPLY, dy});
    return input == RIGHT ? of_right : TT_EMIT_MAP(e, dy, {TT_SUBTRACT, of_right});
}

static tt_operand pair_backward(tt_emitter *e, const tt_site *site, size_t input) {
    tt_operand dy = tt_fold(e, site->gradient, working_cols(site));
    return sum_repeats(e, site, input, apply_slope(e, site, input, dy));
}

#define PAIR_OP(name, step)                                                                        \
    { name, 2, pair_shape, pair_forward, pair_backward, step }

const tt_op tt_arithmetic_ops[] = {
    PAIR_OP("plus", TT_ADD),
    PAIR_OP("minus", TT_SUBTRACT),
    PAIR_OP("multiply", TT_MULTIPLY),
    PAIR_OP("divide", TT_DIVIDE),
    PAIR_OP("maximum", TT_LARGER),
    PAIR_OP("minimum", TT_SMALLER),
    {0},
};

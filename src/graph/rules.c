/* Shape rules that several ops share, and the wording of their failures. */
#include <stdarg.h>
#include <stdio.h>

#include "graph/op.h"

enum { RULE_SIZE = 512 };

tutti_status tt_node_fails(const tt_node *node, const char *format, ...) {
    char cause[TT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return TT_FAIL(TUTTI_ERR_USAGE, "node '%s' (%s): %s", node->name, node->op->name, cause);
}

tutti_status tt_shapes_mismatch(const tt_node *node, const tt_node *a, const tt_node *b,
                                const char *rule, ...) {
    char text[RULE_SIZE];
    va_list arguments;
    va_start(arguments, rule);
    vsnprintf(text, sizeof text, rule, arguments);
    va_end(arguments);
    if (!b)
        return tt_node_fails(node, "'%s' is %s, but %s", a->name, tt_shape_text(a->shape).text,
                             text);
    return tt_node_fails(node, "'%s' is %s and '%s' is %s, but %s", a->name,
                         tt_shape_text(a->shape).text, b->name, tt_shape_text(b->shape).text, text);
}

tutti_status tt_shape_like_input(tt_node *node, const tt_node *const *inputs) {
    node->shape = inputs[0]->shape;
    return TUTTI_OK;
}

tutti_status tt_check_same_rows(const tt_node *node, const tt_node *a, const tt_node *b) {
    if (a->shape.rows == b->shape.rows && tt_same_timeline(a->shape.along, b->shape.along))
        return TUTTI_OK;
    const char *advice = "";
    if (tt_is_per_sequence(a->shape) != tt_is_per_sequence(b->shape))
        advice = "; pool the frames, or use broadcast_over_time";
    else if (a->shape.along.stride != b->shape.along.stride)
        advice = "; subsample the one with more frames";
    return tt_shapes_mismatch(node, a, b, "they must agree along the first axis%s",
                              a->shape.rows || b->shape.rows ? "" : advice);
}

tutti_status tt_check_same_sizes(const tt_node *node, const tt_node *a, const tt_node *b) {
    if (a->shape.rank != b->shape.rank)
        return tt_shapes_mismatch(node, a, b, "they must have as many axes");
    for (size_t i = 0; i < a->shape.rank; i++)
        if (a->shape.sizes[i] != b->shape.sizes[i])
            return tt_shapes_mismatch(node, a, b, "they must agree along axis %zu of a sample", i);
    return TUTTI_OK;
}

tutti_status tt_check_per_sample(const tt_node *node, const tt_node *input) {
    if (input->shape.rows == 0) return TUTTI_OK;
    return tt_shapes_mismatch(node, input, NULL, "it must have a value for each sample");
}

tutti_status tt_check_frames(const tt_node *node, const tt_node *input) {
    if (tt_has_frames(input->shape)) return TUTTI_OK;
    return tt_shapes_mismatch(node, input, NULL, "its first axis must be one of frames");
}

tutti_status tt_check_matrix(const tt_node *node, const tt_node *input, size_t rows, size_t dim,
                             const tt_node *beside) {
    if (!input || (input->shape.rows == rows && input->shape.dim == dim)) return TUTTI_OK;
    return tt_shapes_mismatch(node, input, beside,
                              "the %s axis of '%s' is wrong: it must be %zu x %zu",
                              input->shape.rows == rows ? "last" : "first", input->name, rows, dim);
}

tutti_status tt_check_initial(const tt_node *node, const tt_node *input, size_t dim,
                              const tt_node *beside) {
    if (!input) return TUTTI_OK;
    if (input->shape.rows != 1 && !tt_is_per_sequence(input->shape))
        return tt_shapes_mismatch(node, input, beside,
                                  "the first axis of an initial state must be 1, or the sequences");
    if (input->shape.dim == dim) return TUTTI_OK;
    return tt_shapes_mismatch(node, input, beside,
                              "the last axis of this initial state must have %zu values", dim);
}

tutti_status tt_join_rows(const tt_node *node, const tt_node *const *inputs, tt_shape *rows) {
    const tt_node *leader = inputs[0];
    for (size_t i = 1; i < node->n_inputs; i++) {
        if (!inputs[i] || inputs[i]->shape.rows == 1) continue;
        if (leader->shape.rows == 1) leader = inputs[i];
        TT_TRY(tt_check_same_rows(node, leader, inputs[i]));
    }
    *rows = leader->shape;
    return TUTTI_OK;
}

tutti_status tt_check_axis(const tt_node *node, const tt_node *input, double axis) {
    double rank = (double)input->shape.rank;
    if (axis >= -rank && axis < rank) return TUTTI_OK;
    return tt_shapes_mismatch(node, input, NULL, "a sample of it has no axis %g", axis);
}

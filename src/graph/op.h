/* An op is one row of a table: its shape rule, and the instructions for its value and gradients. */
#ifndef TUTTI_GRAPH_OP_H
#define TUTTI_GRAPH_OP_H

#include "graph/emit.h"
#include "graph/graph.h"

typedef enum tt_op_kind {
    TT_OP_COMPUTED,
    TT_OP_INPUT,
    TT_OP_PARAMETER,
    TT_OP_STATISTIC /* stored like a parameter, but measured on the training data */
} tt_op_kind;

/* A node while it is being compiled. */
typedef struct tt_site {
    tutti_node number;
    const tt_node *node;
    const struct tt_site *in[TT_MAX_INPUTS];
    tt_operand value;
    tt_operand classes;  /* of an input that is fed classes; `value` is then their one-hot form */
    tt_operand saved;    /* by forward, for backward */
    tt_operand gradient; /* of the loss by `value`, summed over the consumers so far */
} tt_site;

typedef struct tt_op {
    const char *name;
    tt_op_kind kind;
    size_t n_inputs;
    tutti_status (*infer_shape)(tt_node *node, const tt_node *const *inputs);

    /* Emits the node's value. */
    tt_operand (*forward)(tt_emitter *e, tt_site *site);
    /* Emits the gradient by one input, given `site->gradient`. For an input that was repeated over
     * the rows it may keep those rows: the compiler sums them. NULL if there is no gradient. */
    tt_operand (*backward)(tt_emitter *e, const tt_site *site, size_t input);
    /* For ops that share `forward` and `backward`, and differ only in these. */
    tt_step_kind step, gradient_step;

    /* A statistic's value, in one dimension. */
    double (*from_moments)(double mean, double variance);
} tt_op;

extern const tt_op tt_op_input, tt_op_parameter, tt_op_cross_entropy_with_softmax;

/* Every op, and NULL after the last. */
extern const tt_op *const tt_ops[];
TT_MUST_USE tutti_status tt_op_find(const char *name, const tt_op **op);

/* Shape rules that several ops share. */
tutti_status tt_shape_like_input(tt_node *node, const tt_node *const *inputs);
tutti_status tt_shapes_mismatch(const tt_node *node, const tt_node *const *inputs,
                                const char *rule);

typedef struct tt_shape_words {
    char text[64];
} tt_shape_words;
tt_shape_words tt_shape_text(tt_shape shape);

#endif

/* An op is one row of a table: its shape rule, and the instructions for its value and gradients. */
#ifndef TUTTI_GRAPH_OP_H
#define TUTTI_GRAPH_OP_H

#include "graph/emit.h"
#include "graph/graph.h"
#include "tutti/custom.h"

typedef enum tt_op_kind {
    TT_OP_COMPUTED,
    TT_OP_INPUT,
    TT_OP_PLACEHOLDER, /* its inputs: a node along the same axis and, once bound, its meaning */
    TT_OP_GRADIENT,    /* a fixed value that another program computes, and the caller feeds */
    TT_OP_PARAMETER,
    TT_OP_STATISTIC, /* stored like a parameter, but measured on the training data */
    TT_OP_RUNNING    /* stored too, and kept up to date by the op that reads it */
} tt_op_kind;

enum { TT_BOUND_TO = 1 };
enum { TT_GRADIENT_OF, TT_GRADIENT_BY }; /* the inputs of "gradient" */
enum { TT_GRADIENT_IS_LOCAL };           /* and its setting */

/* Which frames of its inputs a frame of the result needs. That decides what a loop may hold. */
typedef enum tt_reach { TT_SAME_FRAME, TT_EARLIER_FRAME, TT_LATER_FRAME, TT_MANY_FRAMES } tt_reach;

typedef enum tt_setting_kind {
    TT_REAL,
    TT_WHOLE,
    TT_WHOLE_LIST /* is empty by default */
} tt_setting_kind;

typedef struct tt_setting_rule {
    const char *name;
    tt_setting_kind kind;
    double fallback, least, most;
} tt_setting_rule;

#define TT_FLAG(name)                                                                              \
    { name, TT_WHOLE, 0, 0, 1 }
#define TT_SIZE(name)                                                                              \
    { name, TT_WHOLE, 1, 1, TT_LARGEST_DIM }
#define TT_SIZES(name)                                                                             \
    { name, TT_WHOLE_LIST, 0, 1, TT_LARGEST_DIM }
#define TT_NUMBER(name, fallback)                                                                  \
    { name, TT_REAL, fallback, -3e38, 3e38 }
/* A dimension of the sample: from 0, or from -1 for the last. */
#define TT_AXIS(name, kind)                                                                        \
    { name, kind, -1, -TUTTI_MAX_RANK, TUTTI_MAX_RANK - 1 }

enum { TT_MAX_SAVED = 10 };

/* A node while it is being compiled. A value per sample is one row of all its dimensions. */
typedef struct tt_site {
    tutti_node number;
    const tt_node *node;
    tt_axis axis;
    const struct tt_site *in[TT_MAX_INPUTS]; /* NULL for one that was left out */
    tt_operand value;
    tt_operand sparse; /* the same in the form of backend/fused.h, if it is fed that way */
    tt_operand weight; /* of a score's samples in its mean, unless each counts once */
    tt_operand saved[TT_MAX_SAVED]; /* for backward */
    tt_operand gradient;            /* of the loss by `value`, summed over the consumers so far */
    bool is_frozen;                 /* a stored value that training must not change */
    bool is_followed; /* that gradient can reach it: it does not only feed a metric, say */
} tt_site;

typedef struct tt_op {
    const char *name;
    size_t n_inputs;
    tutti_status (*infer_shape)(tt_node *node, const tt_node *const *inputs);
    /* Emits the node's value. */
    tt_operand (*forward)(tt_emitter *e, tt_site *site);
    /* Emits the gradient by one input, given `site->gradient`; TT_NOWHERE if it has none. For an
     * input that was repeated over the rows it may keep those rows: the compiler sums them. */
    tt_operand (*backward)(tt_emitter *e, const tt_site *site, size_t input);
    /* For ops that share `forward` and `backward`, and differ only in these. */
    tt_step_kind step, gradient_step;

    size_t n_optional; /* inputs after the others */
    tt_setting_rule settings[TT_MAX_SETTINGS];
    tt_op_kind kind;
    tt_reach reach;
    /* Emits, into `site->saved`, what the gradients by several inputs have in common. */
    void (*begin_backward)(tt_emitter *e, tt_site *site);
    /* A statistic's value, in one dimension. */
    double (*from_moments)(double mean, double variance);
} tt_op;

/* Every op of the table in turn, and NULL after the last. */
const tt_op *tt_op_at(size_t index);
TT_MUST_USE tutti_status tt_op_find(const char *name, const tt_op **op);
/* The ops of ops/supplied.c, which tt_op_find knows too. NULL if there is none of that name. */
const tt_op *tt_find_supplied_op(const char *name);
TT_MUST_USE tutti_status tt_op_register(const tutti_custom_op *definition);

/* Checks them against the rules of the node's op, and fills in the others. */
TT_MUST_USE tutti_status tt_take_settings(tt_node *node, tt_settings settings);

static inline bool tt_is_stored(const tt_node *node) {
    return node->op->kind >= TT_OP_PARAMETER;
}

/* Statistics and gradients are worked out beforehand. */
static inline bool tt_reads_inputs(const tt_node *node) {
    return node->op->kind != TT_OP_STATISTIC && node->op->kind != TT_OP_GRADIENT;
}

static inline tutti_node tt_bound_to(const tt_node *node) {
    return node->op->kind == TT_OP_PLACEHOLDER ? node->inputs[TT_BOUND_TO] : TUTTI_NO_NODE;
}

/* TT_NOWHERE for an input that was left out. */
static inline tt_operand tt_value_of(const tt_site *site) {
    return site ? site->value : (tt_operand){0};
}

/* TT_NOWHERE unless it is fed one class for each sample. */
static inline tt_operand tt_classes_of(const tt_site *site) {
    return site->sparse.cols == 1 ? site->sparse : (tt_operand){0};
}

/* Those classes, or else the largest column of each sample. */
static inline tt_operand tt_best_classes(tt_emitter *e, const tt_site *site) {
    return site->sparse.cols == 1 ? site->sparse : tt_emit_by_row(e, TT_ROW_ARGMAX, site->value);
}

/* Ends the compilation with a message about this node, unless it has failed already. */
void tt_refuse(tt_emitter *e, const tt_site *site, const char *why);
/* Refuses to compile for truncated or streamed sequences. */
void tt_need_whole_sequences(tt_emitter *e, const tt_site *site);

/* Shape rules that several ops share (rules.c). Each failure names `node` first. */
tutti_status tt_node_fails(const tt_node *node, const char *format, ...) TT_PRINTF(2, 3);
/* "'a' is ... and 'b' is ..., but RULE". Without a `b`, only the first. */
tutti_status tt_shapes_mismatch(const tt_node *node, const tt_node *a, const tt_node *b,
                                const char *rule, ...) TT_PRINTF(4, 5);
tutti_status tt_shape_like_input(tt_node *node, const tt_node *const *inputs);
tutti_status tt_check_same_rows(const tt_node *node, const tt_node *a, const tt_node *b);
tutti_status tt_check_same_sizes(const tt_node *node, const tt_node *a, const tt_node *b);
tutti_status tt_check_per_sample(const tt_node *node, const tt_node *input);
tutti_status tt_check_frames(const tt_node *node, const tt_node *input);
/* These two accept an input that was left out. `beside` is the input that asks for those sizes. */
tutti_status tt_check_matrix(const tt_node *node, const tt_node *input, size_t rows, size_t dim,
                             const tt_node *beside);
/* A state before the first frame: a fixed row, or a sample for each sequence. */
tutti_status tt_check_initial(const tt_node *node, const tt_node *input, size_t dim,
                              const tt_node *beside);
/* The rows that several inputs give together, where a fixed single row is repeated. */
tutti_status tt_join_rows(const tt_node *node, const tt_node *const *inputs, tt_shape *rows);
/* Fails unless the input's samples have the dimension that a setting names. */
tutti_status tt_check_axis(const tt_node *node, const tt_node *input, double axis);
static inline size_t tt_axis_index(tt_shape shape, double axis) {
    return (size_t)(axis < 0 ? (double)shape.rank + axis : axis);
}

#endif

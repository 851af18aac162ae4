/* All work on single elements is a chain of *steps*. A product or a map passes each element that it
 * computes through its chain, which is how bias, activation, dropout and their derivatives fuse. */
#ifndef TUTTI_BACKEND_STEP_H
#define TUTTI_BACKEND_STEP_H

#include "backend/operand.h"

/* v is the element, x the step's operand at the same place, and c its constant. */
typedef enum tt_step_kind {
    TT_ADD,          /* v + x */
    TT_SUBTRACT,     /* v - x */
    TT_MULTIPLY,     /* v x */
    TT_DIVIDE,       /* v / x */
    TT_DIVIDE_OR_0,  /* v / x if x > 0, else 0 */
    TT_LARGER,       /* max(v, x) */
    TT_SMALLER,      /* min(v, x) */
    TT_DIFFERS,      /* 1 if v != x, else 0 */
    TT_SCALE,        /* v c */
    TT_SHIFT,        /* v + c */
    TT_ADD_ONE_HOT,  /* v + c in column x, else v */
    TT_SQUARE,       /* v v */
    TT_SQRT,         /* the root of v */
    TT_EXP,          /* e^v */
    TT_LOG_OR,       /* ln v if v > 0, else c */
    TT_SOFTPLUS,     /* ln(1 + e^v) */
    TT_SIGMOID,      /* 1 / (1 + e^-v) */
    TT_TANH,         /* tanh v */
    TT_RELU,         /* max(v, 0) */
    TT_LEAKY,        /* v if v > 0, else v c */
    TT_ELU,          /* v if v > 0, else e^v - 1 */
    TT_GELU,         /* v P(N(0, 1) < v) */
    TT_SWISH,        /* v sigmoid(v) */
    TT_SIGMOID_GRAD, /* v x (1 - x) */
    TT_TANH_GRAD,    /* v (1 - x x) */
    TT_RELU_GRAD,    /* v if x > 0, else 0 */
    TT_LEAKY_GRAD,   /* v if x > 0, else v c */
    TT_ELU_GRAD,     /* v if x > 0, else v (x + 1) */
    TT_GELU_GRAD,    /* v gelu'(x) */
    TT_SWISH_GRAD,   /* v swish'(x) */
    TT_DROPOUT,      /* 0 or v / (1 - rate), by the mask that c names (draws.h) */
    TT_ADD_NORMAL,   /* v + N(0, 1), by the draws that c names */
    TT_STORE,        /* v, which is also written to x */
    TT_STEP_COUNT
} tt_step_kind;

typedef struct tt_step {
    tt_step_kind kind;
    tt_operand x;
    double constant;
} tt_step;

typedef struct tt_step_info {
    const char *name;
    bool has_operand, has_constant;
} tt_step_info;

extern const tt_step_info tt_step_table[TT_STEP_COUNT];

#endif

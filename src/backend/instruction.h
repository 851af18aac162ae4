/* The instruction set. Every back end runs these few instructions, and knows nothing of graphs.
 *
 * All work on single elements is a chain of *steps*. A product or a map passes each element that it
 * computes through its chain, which is how bias, activation, dropout and their derivatives fuse. */
#ifndef TUTTI_BACKEND_INSTRUCTION_H
#define TUTTI_BACKEND_INSTRUCTION_H

#include "base/error.h"
#include "base/slices.h"

typedef enum tt_space {
    TT_NOWHERE,    /* no operand */
    TT_UNPLACED,   /* a temporary before memory is planned; `offset` is its number */
    TT_WORK_ROWS,  /* temporaries per sample; `offset` counts once for each row of capacity */
    TT_WORK_FIXED, /* other temporaries */
    TT_VALUES,     /* a model's parameters and statistics */
    TT_GRADIENTS,  /* laid out as the parameters are */
    TT_SPACE_COUNT
} tt_space;

/* A row-major matrix. As the source of a map or a step, a single row or column is repeated. */
typedef struct tt_operand {
    tt_space space;
    size_t offset; /* in elements, as is the stride */
    size_t rows;   /* 0 means one for each sample */
    size_t cols, stride;
} tt_operand;

/* v is the element, x the step's operand at the same place, and c its constant. */
typedef enum tt_step_kind {
    TT_ADD,          /* v + x */
    TT_SUBTRACT,     /* v - x */
    TT_MULTIPLY,     /* v x */
    TT_SCALE,        /* v c */
    TT_SHIFT,        /* v + c */
    TT_ADD_ONE_HOT,  /* v + c in column x, else v */
    TT_DIFFERS,      /* 1 if v != x, else 0 */
    TT_SQUARE,       /* v v */
    TT_EXP,          /* e^v */
    TT_LOG_OR,       /* ln v if v > 0, else c */
    TT_DIVIDE_OR_0,  /* v / x if x > 0, else 0 */
    TT_SOFTPLUS,     /* ln(1 + e^v) */
    TT_SIGMOID,      /* 1 / (1 + e^-v) */
    TT_TANH,         /* tanh v */
    TT_RELU,         /* max(v, 0) */
    TT_SIGMOID_GRAD, /* v x (1 - x) */
    TT_TANH_GRAD,    /* v (1 - x x) */
    TT_RELU_GRAD,    /* v if x > 0, else 0 */
    TT_DROPOUT,      /* 0 or v / (1 - rate), by the mask that c names (dropout.h) */
    TT_STORE,        /* v, which is also written to x */
    TT_STEP_COUNT
} tt_step_kind;

typedef struct tt_step {
    tt_step_kind kind;
    tt_operand x;
    double constant;
} tt_step;

typedef enum tt_opcode {
    TT_MAP,             /* out = steps(a), or steps(0) without an a */
    TT_PRODUCT,         /* out = steps(a b); either factor may be transposed */
    TT_COLUMN_SUM,      /* out[0][j] = sum over i of a[i][j] */
    TT_ROW_SUM,         /* out[i][0] = sum over j of a[i][j] */
    TT_ROW_LOG_SUM_EXP, /* out[i][0] = ln of the sum over j of e^a[i][j] */
    TT_ROW_ARGMAX,      /* out[i][0] = the first j with the largest a[i][j] */
    TT_ROW_PICK,        /* out[i][0] = a[i][b[i][0]] */
    TT_OPCODE_COUNT
} tt_opcode;

enum { TT_MAX_STEPS = 8 };

/* No instruction writes to memory that it reads. Classes are held as real numbers. */
typedef struct tt_instr {
    tt_opcode opcode;
    tt_operand out, a, b;
    bool transpose_a, transpose_b;
    size_t n_steps;
    tt_step steps[TT_MAX_STEPS];
} tt_instr;

/* What instructions need at run time, beside themselves. */
typedef struct tt_frame {
    void *base[TT_SPACE_COUNT];
    size_t element_size;
    size_t n_rows, row_capacity;
    tt_slices slices; /* if there are any, sums over the samples follow their tree */
    const uint64_t *row_keys;
    double dropout_rate;
    uint64_t seed;
} tt_frame;

/* An operand at its address. A view owns nothing. */
typedef struct tt_view {
    void *data;
    size_t rows, cols;
    size_t stride; /* 0 for a fixed single row, so that indexing repeats it */
} tt_view;

static inline tt_view tt_resolve(const tt_frame *frame, tt_operand operand) {
    if (operand.space == TT_NOWHERE) return (tt_view){0};
    size_t offset = operand.offset * (operand.space == TT_WORK_ROWS ? frame->row_capacity : 1);
    return (tt_view){.data = (char *)frame->base[operand.space] + offset * frame->element_size,
                     .rows = operand.rows ? operand.rows : frame->n_rows,
                     .cols = operand.cols,
                     .stride = operand.rows == 1 ? 0 : operand.stride};
}

/* An instruction on flat memory, for accumulating and averaging: out = a x + b y. `out` may be x or
 * y. A term with the factor 0 is left out, so its pointer may be NULL. */
typedef struct tt_blend {
    size_t count;
    void *out;
    double a;
    const void *x;
    double b;
    const void *y;
} tt_blend;

static inline bool tt_sums_samples(const tt_instr *instr) {
    return (instr->opcode == TT_COLUMN_SUM || instr->transpose_a) && instr->a.rows == 0;
}

/* The slices that an instruction's sum follows. */
static inline tt_slices tt_slices_of(const tt_instr *instr, const tt_frame *frame) {
    return tt_sums_samples(instr) ? frame->slices : (tt_slices){0};
}

typedef struct tt_step_info {
    const char *name;
    bool has_operand, has_constant;
} tt_step_info;

extern const tt_step_info tt_step_table[TT_STEP_COUNT];
extern const char *const tt_opcode_names[TT_OPCODE_COUNT];

#endif

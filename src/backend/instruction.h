/* The instruction set. Every back end runs these instructions, and knows nothing of graphs.
 *
 * No instruction writes to memory that it reads. Classes are held as real numbers. A row of a
 * result never depends on another sequence's rows, or on the number of threads; on a GPU, its last
 * bits depend on the number of rows unless the frame has slices. */
#ifndef TUTTI_BACKEND_INSTRUCTION_H
#define TUTTI_BACKEND_INSTRUCTION_H

#include "backend/step.h"

typedef enum tt_opcode {
    TT_MAP,             /* out = steps(a), or steps(0) without an a */
    TT_PRODUCT,         /* out = steps(a b); either factor may be transposed */
    TT_COLUMN_SUM,      /* out[0][j] = sum over i of a[i][j] */
    TT_ROW_SUM,         /* out[i][0] = sum over j of a[i][j] */
    TT_ROW_LOG_SUM_EXP, /* out[i][0] = ln of the sum over j of e^a[i][j] */
    TT_ROW_ARGMAX,      /* out[i][0] = the first j with the largest a[i][j] */
    TT_ROW_PICK,        /* out[i][0] = a[i][b[i][0]] */

    /* moves.h */
    TT_JOIN,
    TT_GATHER_COLUMNS,
    TT_GATHER_FRAMES,
    TT_SCATTER_FRAMES,
    TT_STORE_STEP,
    TT_RECALL,
    TT_REMEMBER,
    TT_POSITIONS,

    /* fused.h */
    TT_LOOKUP,
    TT_LOOKUP_GRAD,
    TT_STANDARDIZE,
    TT_STANDARDIZE_GRAD,
    TT_LSTM,
    TT_LSTM_GRAD,
    TT_GRU,
    TT_GRU_GRAD,
    TT_ATTENTION,
    TT_ATTENTION_GRAD,
    TT_CTC,
    TT_EDIT_DISTANCE,

    /* Whoever runs a program carries these out, so no back end sees them. */
    TT_SCAN, /* runs the instructions up to its end once for each step in time */
    TT_END_SCAN,
    TT_AGREE, /* out = the sum of the fixed value a over all workers */
    TT_LEAD,  /* out = a on one worker and 0 on the others, so that a later sum gives a */
    TT_CALL,  /* out = a custom op of `in`; with a b, the gradient by one input, given a = its value
 and b = the gradient by that */
    TT_OPCODE_COUNT,
    TT_DEVICE_OPCODES = TT_SCAN
} tt_opcode;

enum { TT_MAX_STEPS = 8, TT_MORE_INPUTS = 8, TT_MORE_OUTPUTS = 4 };

/* Which frames of a sequence its row at time t takes: t stride + first + k dilation, for each
 * k < count. They count from the sequence's first frame or, with `from_end`, from its last. */
typedef struct tt_taps {
    int32_t count, first, dilation, stride;
    bool from_end;
} tt_taps;

/* Columns move in runs. Run j of the result is the sum of the runs sources[starts[j]] up to
 * sources[starts[j + 1]], in that order; 0 if there are none. */
typedef struct tt_column_map {
    size_t run;
    const uint32_t *starts, *sources;
} tt_column_map;

typedef struct tt_instr {
    tt_opcode opcode;
    tt_operand out, a, b;
    bool transpose_a, transpose_b;
    size_t n_steps;
    tt_step steps[TT_MAX_STEPS];
    tt_operand in[TT_MORE_INPUTS], also[TT_MORE_OUTPUTS]; /* what it reads and writes besides */
    union {
        tt_taps taps;
        tt_column_map columns;
        double epsilon;
        struct {
            bool backwards;   /* from a sequence's last frame to its first */
            bool reset_after; /* of a GRU */
        } cell;
        struct {
            size_t heads;
            bool causal;
        } attention;
        int64_t blank; /* a class; -1 for none */
        struct {
            tt_axis axis;
            bool backwards;
        } scan;
        struct {
            const struct tutti_custom_op *op;
            size_t input;
        } call;
    };
} tt_instr;

static inline void tt_resolve_more(const tt_frame *frame, const tt_instr *instr,
                                   tt_view in[TT_MORE_INPUTS], tt_view also[TT_MORE_OUTPUTS]) {
    for (size_t i = 0; i < TT_MORE_INPUTS; i++)
        in[i] = tt_resolve(frame, instr->in[i]);
    for (size_t i = 0; i < TT_MORE_OUTPUTS; i++)
        also[i] = tt_resolve(frame, instr->also[i]);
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

/* These are the only instructions in which sequences meet. They follow tt_cuts_of(a). */
static inline bool tt_sums_samples(const tt_instr *instr) {
    bool sums_rows =
        instr->opcode == TT_COLUMN_SUM || instr->opcode == TT_LOOKUP_GRAD || instr->transpose_a;
    return sums_rows && instr->a.axis != TT_FIXED;
}

typedef struct tt_opcode_info {
    const char *name;
    bool spans_time; /* it needs whole sequences, not single frames */
} tt_opcode_info;

extern const tt_opcode_info tt_opcode_table[TT_OPCODE_COUNT];

#endif

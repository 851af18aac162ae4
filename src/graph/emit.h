/* How ops append instructions. Each result is a new temporary that is written once. Ops emit
 * freely, for all frames at once: later passes drop what nobody reads, turn cycles into scans, fuse
 * what remains, and share the memory. */
#ifndef TUTTI_GRAPH_EMIT_H
#define TUTTI_GRAPH_EMIT_H

#include "backend/program.h"
#include "graph/shape.h"

/* What a program is for. */
typedef struct tt_mode {
    bool training;     /* it also computes the gradient of its first output, summed over samples */
    bool truncated;    /* sequences come in windows, and state carries from one to the next */
    bool in_unison;    /* all workers run it together, so statistics of a minibatch are global */
    bool reproducible; /* and its gradients must not depend on how many workers there are */
    bool in_bands;     /* large gradients are finished band by band (layout.h) */
    bool streamed;     /* truncated, by a caller that keeps to strides and replays attention */
    bool is_fed_gradients; /* as inputs, for its nodes of the op "gradient" */
} tt_mode;

typedef struct tt_temporary {
    tt_operand whole;
    bool is_dense; /* it is also read with rows of another length, so they cannot be padded */
} tt_temporary;

typedef struct tt_emitter {
    tt_program *program;
    tt_mode mode;
    TT_ARRAY(tt_temporary) temporaries;
    tutti_status status; /* the first failure; emitting goes on harmlessly after it */
} tt_emitter;

#define TT_NOTHING ((tt_operand){0})

tt_operand tt_new_temporary(tt_emitter *e, tt_axis axis, size_t rows, size_t cols);
/* With the rows of `like`. */
static inline tt_operand tt_new_like(tt_emitter *e, tt_operand like, size_t cols) {
    return tt_new_temporary(e, like.axis, like.rows, cols);
}

/* Views, which emit nothing unless they must. The same values in rows of another length: */
tt_operand tt_fold(tt_emitter *e, tt_operand x, size_t cols);
static inline tt_operand tt_unfold(tt_emitter *e, tt_operand x) {
    return tt_fold(e, x, x.rows * x.cols);
}
static inline tt_operand tt_some_columns(tt_operand x, size_t first, size_t count) {
    x.column += first;
    x.cols = count;
    return x;
}

/* Appends the instruction, and returns its `out`. */
tt_operand tt_emit(tt_emitter *e, tt_instr instr);

/* TT_EMIT_MAP(e, a, {TT_ADD, b}, {TT_TANH}) is tanh(a + b). Its shape is that of the largest
 * operand; the others are repeated. */
#define TT_EMIT_MAP(e, a, ...)                                                                     \
    tt_emit_map(e, a, (const tt_step[]){__VA_ARGS__},                                              \
                sizeof((tt_step[]){__VA_ARGS__}) / sizeof(tt_step))
tt_operand tt_emit_map(tt_emitter *e, tt_operand a, const tt_step *steps, size_t n_steps);

/* These have the rows of `like`: one step on zeros, a constant, and `a` repeated to fill them. */
tt_operand tt_emit_fill(tt_emitter *e, tt_operand like, size_t cols, tt_step step);
tt_operand tt_emit_constant(tt_emitter *e, tt_operand like, size_t cols, double value);
tt_operand tt_emit_repeat(tt_emitter *e, tt_operand like, size_t cols, tt_operand a);
static inline tt_operand tt_rows_along(tt_axis axis) {
    return (tt_operand){.axis = axis, .rows = 1};
}

typedef enum tt_transpose { TT_PLAIN, TT_TRANSPOSE_A, TT_TRANSPOSE_B } tt_transpose;
tt_operand tt_emit_product(tt_emitter *e, tt_operand a, tt_operand b, tt_transpose transpose);

/* One of the TT_ROW_ opcodes, which give a column. */
tt_operand tt_emit_by_row(tt_emitter *e, tt_opcode opcode, tt_operand a);
tt_operand tt_emit_column_sum(tt_emitter *e, tt_operand a);
/* Side by side, with the rows of `like`. */
tt_operand tt_emit_join(tt_emitter *e, tt_operand like, const tt_operand *parts, size_t count);

/* emit_columns.c: any rearrangement within a row. */

/* Column j of `cols` comes from column `source(user, j)` of `source_cols`, or is 0 for SIZE_MAX. */
typedef struct tt_rearrangement {
    size_t cols, source_cols;
    size_t (*source)(const void *user, size_t col);
    const void *user;
} tt_rearrangement;

tt_operand tt_emit_gather(tt_emitter *e, tt_operand a, tt_rearrangement how);
/* The transpose: each source column gets the sum of those that came from it. */
tt_operand tt_emit_scatter(tt_emitter *e, tt_operand a, tt_rearrangement how);

/* A walk through the source: index i of dimension d is `i steps[d]` columns on from `first`. */
typedef struct tt_strides {
    size_t rank, sizes[TUTTI_MAX_RANK], steps[TUTTI_MAX_RANK], first;
} tt_strides;

/* Borrows the strides. */
tt_rearrangement tt_strided(const tt_strides *strides, size_t source_cols);
/* Repeats a sample of shape `from` to fill `to`, with their last dimensions aligned. */
tt_strides tt_broadcast_strides(tt_shape from, tt_shape to);
/* Dimension d of the result is `order[d]` of the source. */
tt_strides tt_transposed_strides(tt_shape from, const size_t *order);

/* emit_frames.c: moves in time. */

/* The result lies along `axis`. `outside` is the b of backend/moves.h, or TT_NOTHING for zeros. */
tt_operand tt_emit_gather_frames(tt_emitter *e, tt_operand a, tt_axis axis, tt_taps taps,
                                 tt_operand outside);
tt_operand tt_emit_scatter_frames(tt_emitter *e, tt_operand a, tt_axis axis, tt_taps taps);
/* From a sample for each sequence to each of its frames, and back. */
#define TT_EVERY_FRAME ((tt_taps){.count = 1})
tt_operand tt_emit_sum_over_time(tt_emitter *e, tt_operand a);
tt_operand tt_emit_lengths(tt_emitter *e, tt_axis axis);

/* What comes before each sequence's first frame: its initial value or, where training is truncated,
 * the end of its last window. */
typedef struct tt_past {
    tt_operand before; /* `depth` frames for each sequence; TT_NOTHING for zeros */
    tt_operand slots;  /* where they wait between minibatches */
    size_t depth;
} tt_past;

/* `initial` is one frame of `cols`: a fixed row, a row for each sequence, or TT_NOTHING. */
tt_past tt_emit_recall(tt_emitter *e, tt_operand initial, size_t cols, size_t depth);
/* Keeps the last frames of `x` for the next window. */
void tt_emit_remember(tt_emitter *e, tt_past history, tt_operand x);
/* Of a gradient by `before`, what reaches the initial value: none crosses a window's edge. */
tt_operand tt_emit_fresh_only(tt_emitter *e, tt_operand gradient);

#endif

/* Where an instruction's values lie.
 *
 * A program is compiled without knowing a minibatch, so an operand counts its rows along an *axis*,
 * and the *frame* says at run time how long each axis is. Along an axis, sequences follow one
 * another without padding: lengths 3, 1, 2 give the rows  a0 a1 a2 | b0 | c0 c1. */
#ifndef TUTTI_BACKEND_OPERAND_H
#define TUTTI_BACKEND_OPERAND_H

#include "base/error.h"
#include "base/slices.h"

typedef enum tt_axis {
    TT_FIXED,     /* one row, whatever the minibatch */
    TT_SEQUENCES, /* a row for each sequence */
    TT_SLOTS,     /* a row for each slot of truncated training; these outlast the minibatch */
    TT_STEP,      /* inside a scan: the present frame of each sequence that still has one */
    TT_TIME,      /* a row for each frame. Further time axes, with other lengths, follow it. */
    TT_MAX_AXES = 16
} tt_axis;

typedef enum tt_space {
    TT_NOWHERE,   /* no operand */
    TT_UNPLACED,  /* a temporary before memory is planned; `offset` is its number */
    TT_WORK,      /* the axis's temporaries; `offset` counts once for each row of its capacity */
    TT_VALUES,    /* a model's parameters and statistics */
    TT_GRADIENTS, /* laid out as the parameters are */
    TT_SPACE_COUNT
} tt_space;

/* A row-major matrix. As the source of a map or a step, a single fixed row or a single column is
 * repeated. */
typedef struct tt_operand {
    tt_space space;
    tt_axis axis;
    size_t offset; /* in elements, as are the others */
    size_t rows;   /* for each row of the axis */
    size_t cols, stride;
    size_t column; /* its first, if it is only a part of what lies at `offset` */
} tt_operand;

typedef struct tt_place {
    uint32_t sequence, time;
} tt_place;

/* An axis in one minibatch. */
typedef struct tt_rows {
    size_t count, capacity;
    void *work;
    const uint32_t *starts; /* each sequence's first row, then `count` */
    const tt_place *places; /* of each row */
    const uint64_t *keys;   /* of each row, for its random draws */
    const uint32_t *cuts;   /* each slice's first row, then `count`; NULL without slices */
} tt_rows;

/* How a sequence of this minibatch joins on to the one before. */
typedef struct tt_origin {
    uint32_t first_frame; /* within its utterance; if not 0, it goes on from its slot's state */
    uint32_t slot;
} tt_origin;

/* What instructions need at run time, beside themselves. */
typedef struct tt_frame {
    void *base[TT_SPACE_COUNT];
    size_t element_size;
    tt_rows axes[TT_MAX_AXES];
    size_t n_sequences;
    const tt_origin *origins;
    size_t n_slices;   /* if there are any, sums over the samples follow their tree */
    bool bf16_factors; /* TT_PRODUCT and the cells round both factors of their products to bf16 */
    bool tf32_factors; /* or else a GPU may round them to TF32 */
    double dropout_rate;
    uint64_t seed;
} tt_frame;

/* An operand at its address. A view owns nothing. */
typedef struct tt_view {
    void *data;
    size_t rows, cols;
    size_t stride; /* 0 for a fixed single row, so that indexing repeats it */
} tt_view;

static inline bool tt_is_fixed_row(tt_operand operand) {
    return operand.axis == TT_FIXED && operand.rows == 1;
}

static inline tt_view tt_resolve(const tt_frame *frame, tt_operand operand) {
    if (operand.space == TT_NOWHERE) return (tt_view){0};
    const tt_rows *axis = &frame->axes[operand.axis];
    bool is_work = operand.space == TT_WORK;
    size_t first = operand.offset * (is_work ? axis->capacity : 1) + operand.column;
    char *base = (char *)(is_work ? axis->work : frame->base[operand.space]);
    return (tt_view){.data = base + first * frame->element_size,
                     .rows = operand.rows * (operand.axis == TT_FIXED ? 1 : axis->count),
                     .cols = operand.cols,
                     .stride = tt_is_fixed_row(operand) ? 0 : operand.stride};
}

static inline tt_range tt_sequence_rows(const tt_frame *frame, tt_axis axis, size_t sequence) {
    const uint32_t *starts = frame->axes[axis].starts;
    return (tt_range){starts[sequence], starts[sequence + 1]};
}

/* The order in which an operand's rows are added up. */
static inline tt_cuts tt_cuts_of(const tt_frame *frame, tt_operand operand) {
    const uint32_t *starts = frame->axes[operand.axis].cuts;
    if (!starts) return tt_uncut(tt_resolve(frame, operand).rows);
    return (tt_cuts){frame->n_slices, starts, operand.rows};
}

#endif

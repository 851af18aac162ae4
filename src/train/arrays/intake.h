/* The caller's arrays to minibatches: checks a tutti_batch against the inputs that some nodes need,
 * and lays any part of it out as a tt_batch. Rows that are floats, and adjoin, are not copied. */
#ifndef TUTTI_TRAIN_ARRAYS_INTAKE_H
#define TUTTI_TRAIN_ARRAYS_INTAKE_H

#include "comm/arrays.h"
#include "train/program/runner.h"

/* An input, and the array that feeds it in the present batch. */
typedef struct tt_inlet {
    const tt_node *input;
    bool is_broadcast; /* its one row stands for every item */
    const tutti_array *array;
    TT_ARRAY(size_t) offsets; /* if that has lengths: each sequence's first row, then the end */
    TT_ARRAY(char) rows;      /* of the part that was taken, as are the starts */
    TT_ARRAY(uint32_t) starts;
} tt_inlet;

typedef struct tt_sequence_name {
    char text[24];
} tt_sequence_name;

/* It must not move. A zeroed one may be closed. */
typedef struct tt_intake {
    tt_arena arena;
    size_t count;
    tt_inlet *inlets;
    tt_column_info *columns;
    uint64_t form; /* counts up whenever an input changes between dense rows and classes */
    bool needs_statistics;

    /* Of the batch that was checked last. An item's *position* is its place among those chosen. */
    const tutti_batch *given;
    size_t n_items;
    bool has_sequences;
    TT_ARRAY(size_t) samples_before; /* each position of a sequence, and the end */

    /* Of the part that was taken last. */
    tt_batch part;
    const void **data;
    const uint32_t **starts;
    TT_ARRAY(uint64_t) keys;
    TT_ARRAY(tt_sequence) sequences;
    TT_ARRAY(tt_sequence_name) names;
} tt_intake;

/* Close it even after a failure. */
TT_MUST_USE tutti_status tt_intake_open(tt_intake *intake, const tutti_graph *graph,
                                        tt_inputs nodes);
void tt_intake_close(tt_intake *intake);

/* The batch's array of that name, or else NULL. Fails if there are two. */
TT_MUST_USE tutti_status tt_find_array(const tutti_batch *batch, const char *name,
                                       const tutti_array **array);
/* Checks the whole batch, so that all workers refuse it alike, and borrows it for the rest. */
TT_MUST_USE tutti_status tt_intake_check(tt_intake *intake, const tutti_batch *batch);
/* Of the values of the items that count. */
uint64_t tt_intake_digest(const tt_intake *intake);
/* Fails, naming the input and the row, if any of those is not finite. */
TT_MUST_USE tutti_status tt_intake_check_finite(const tt_intake *intake);

static inline tt_columns tt_intake_columns(const tt_intake *intake) {
    return (tt_columns){intake->columns, intake->count};
}

static inline tt_range tt_intake_all(const tt_intake *intake) {
    return (tt_range){0, intake->n_items};
}

/* The rows of an inlet's array that the item at this position has. */
tt_range tt_intake_rows(const tt_intake *intake, const tt_inlet *inlet, size_t position);
size_t tt_intake_samples(const tt_intake *intake, tt_range positions);
/* Part `index` of `parts` that adjoin, and have about as many samples each. */
tt_range tt_intake_cut(const tt_intake *intake, tt_range positions, size_t index, size_t parts);

/* Which part of some positions a worker takes. */
typedef struct tt_portion {
    size_t index, count;
    bool is_sliced; /* as a reproducible run needs it */
    uint64_t key;   /* with an item's position, it keys that item's random draws */
} tt_portion;

/* Leaves the portion in `intake->part`. */
TT_MUST_USE tutti_status tt_intake_take(tt_intake *intake, tt_range positions, tt_portion portion);

/* A runner that is compiled again when the form of its intake has changed. */
typedef struct tt_adaptive {
    tt_runner runner;
    uint64_t form; /* 0 before the first time */
} tt_adaptive;

TT_MUST_USE tutti_status tt_adaptive_fit(tt_adaptive *adaptive, tutti_model *model, tt_goal goal,
                                         const tt_intake *intake);

static inline int64_t tt_class_at(const tutti_array *array, size_t row) {
    return array->type == TUTTI_INT32 ? ((const int32_t *)array->data)[row]
                                      : ((const int64_t *)array->data)[row];
}

#endif

/* One fixed order for adding up the samples of a minibatch, however many workers share it.
 *
 * The minibatch is cut into 2^k slices. The rows of a slice are added in order, and the slices in a
 * balanced binary tree. Each worker's share is one subtree, and the workers' sums meet in the rest
 * of the same tree:
 *
 *     slices      0 1 | 2 3 | 4 5 6 7
 *     3 workers   (w0 + w1) +   w2
 *
 * So a worker has one sum to send, but 3 workers are no faster than 2. */
#ifndef TUTTI_BASE_SLICES_H
#define TUTTI_BASE_SLICES_H

#include "base/array.h"

enum { TT_MOST_SLICE_LEVELS = 10 };

typedef struct tt_slices {
    size_t n_global_rows;
    size_t count;  /* 0 if the minibatch is not sliced */
    tt_range mine; /* empty, or a power of two long */
} tt_slices;

/* Where the tree divides a run of two or more workers or slices. */
static inline size_t tt_tree_middle(tt_range run) {
    return run.begin + (run.end - run.begin + 1) / 2;
}

/* How many slices suit minibatches of this size. */
size_t tt_slice_count(uint64_t minibatch_size);
tt_slices tt_slices_share(size_t n_global_rows, size_t count, size_t worker, size_t workers);

/* This worker's rows of the whole minibatch. */
static inline tt_range tt_slices_rows(tt_slices s) {
    return (tt_range){s.n_global_rows * s.mine.begin / s.count,
                      s.n_global_rows * s.mine.end / s.count};
}

/* The rows of this worker's slice `index`, both counted from its own first. It has `n_rows`. */
static inline tt_range tt_slice_rows(tt_slices s, size_t index, size_t n_rows) {
    if (s.count == 0) return (tt_range){0, n_rows};
    if (s.mine.end == s.mine.begin) return (tt_range){0, 0};
    size_t first = tt_slices_rows(s).begin;
    tt_range rows = tt_share(s.n_global_rows, s.mine.begin + index, s.count);
    return (tt_range){rows.begin - first, rows.end - first};
}

/* This worker's slices, where rows that are not sliced count as one. */
static inline size_t tt_slices_own(tt_slices s) {
    return tt_max(1, s.mine.end - s.mine.begin);
}

/* This worker's slices of some rows, wherever they were cut. */
typedef struct tt_cuts {
    size_t count;           /* a power of two */
    const uint32_t *starts; /* of each slice, and then the end */
    size_t unit;            /* the rows in one of what `starts` counts */
} tt_cuts;

static inline tt_cuts tt_uncut(size_t n_rows) {
    static const uint32_t whole[] = {0, 1};
    return (tt_cuts){1, whole, n_rows};
}

static inline tt_range tt_cut_rows(tt_cuts cuts, size_t slice) {
    return (tt_range){cuts.starts[slice] * cuts.unit, cuts.starts[slice + 1] * cuts.unit};
}

/* Adds up this worker's rows in the tree. `sum_in_order` gives the sum of one slice. */
typedef double tt_row_adder(const void *user, tt_range rows);
double tt_slices_sum(tt_cuts cuts, tt_row_adder *sum_in_order, const void *user);

#endif

#include "base/slices.h"

/* Each slice costs an addition of the whole gradient, which so many rows make small beside it. */
enum { ROWS_PER_SLICE = 64, FEWEST_SLICES = 8 };

size_t tt_slice_count(uint64_t minibatch_size) {
    size_t count = FEWEST_SLICES;
    while (count < (1U << TT_MOST_SLICE_LEVELS) && 2 * count * ROWS_PER_SLICE <= minibatch_size)
        count *= 2;
    return count;
}

/* Where several workers are left with one slice, the first takes it. */
tt_slices tt_slices_share(size_t n_global_rows, size_t count, size_t worker, size_t workers) {
    tt_range slices = {0, count}, team = {0, workers};
    while (team.end - team.begin > 1) {
        size_t team_middle = tt_tree_middle(team), slice_middle = tt_tree_middle(slices);
        bool goes_left = worker < team_middle;
        *(goes_left ? &team.end : &team.begin) = team_middle;
        *(goes_left ? &slices.end : &slices.begin) = slice_middle;
    }
    return (tt_slices){n_global_rows, count, slices};
}

/* The bits of a slice's number say how many finished subtrees it completes. */
double tt_slices_sum(tt_cuts cuts, tt_row_adder *sum_in_order, const void *user) {
    double subtrees[TT_MOST_SLICE_LEVELS + 1] = {0};
    size_t top = 0;
    for (size_t slice = 0; slice < cuts.count; slice++) {
        double sum = sum_in_order(user, tt_cut_rows(cuts, slice));
        for (size_t bits = slice; bits & 1; bits >>= 1)
            sum += subtrees[--top];
        subtrees[top++] = sum;
    }
    return subtrees[0];
}

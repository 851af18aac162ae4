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

static double sum_in_order(const double *values, tt_range rows) {
    double sum = 0;
    for (size_t row = rows.begin; row < rows.end; row++)
        sum += values[row];
    return sum;
}

static double sum_of_run(tt_slices slices, const double *values, tt_range run) {
    if (run.end - run.begin == 1) return sum_in_order(values, tt_slice_rows(slices, run.begin));
    size_t middle = tt_tree_middle(run);
    return sum_of_run(slices, values, (tt_range){run.begin, middle}) +
           sum_of_run(slices, values, (tt_range){middle, run.end});
}

double tt_slices_sum(tt_slices slices, const double *values, size_t n_rows) {
    size_t n_mine = slices.mine.end - slices.mine.begin;
    if (n_mine == 0) return sum_in_order(values, (tt_range){0, n_rows});
    return sum_of_run(slices, values, (tt_range){0, n_mine});
}

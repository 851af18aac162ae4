/* PowerSGD's products. Their factors are so thin that memory sets the pace, so each is one pass
 * over the large matrix, without packing. */
#include "backend/cpu/kernels/set.h"

enum { AT_ONCE = 4 };  /* columns of u, or rows of x */
enum { AHEAD = 1024 }; /* values, at which memory is asked for them */

/* Lanes past the factors' rank repeat the last, and are dropped. */
INLINE void project_row(const tt_low_rank *t, size_t row, size_t first, bool adds) {
    const float *g = row_of(t->g, row), *v[AT_ONCE];
    float *x = row_of(t->x, row);
    size_t cols = t->x.cols, rank = t->u.cols;
    vec sums[AT_ONCE] = {{0}};
    UNROLL for (size_t k = 0; k < AT_ONCE; k++) v[k] = row_of(t->v, tt_min(first + k, rank - 1));
    for (size_t i = 0; i < cols; i += LANES) {
        vec value = load_some(x + i, cols - i, splat(0));
        if (adds) {
            __builtin_prefetch(x + i + AHEAD);
            __builtin_prefetch(g + i + AHEAD);
            value += load_some(g + i, cols - i, splat(0));
            store_some(x + i, cols - i, value);
        }
        UNROLL for (size_t k = 0; k < AT_ONCE; k++) sums[k] =
            multiply_add(value, load_some(v[k] + i, cols - i, splat(0)), sums[k]);
    }
    UNROLL for (size_t k = 0; k < AT_ONCE; k++) {
        if (first + k < rank) row_of(t->u, row)[first + k] = lane_sum(sums[k]);
    }
}

static void find_u(const tt_low_rank *t, tt_range rows) {
    for (size_t row = rows.begin; row < rows.end; row++) {
        project_row(t, row, 0, true);
        for (size_t first = AT_ONCE; first < t->u.cols; first += AT_ONCE)
            project_row(t, row, first, false);
    }
}

INLINE void add_rows(const tt_low_rank *t, size_t row, size_t n_rows, tt_range cols) {
    const tt_view x = t->x, u = t->u, v = t->v;
    for (size_t i = cols.begin; i < cols.end; i += LANES) {
        vec values[AT_ONCE];
        size_t n = cols.end - i;
        UNROLL for (size_t r = 0; r < n_rows; r++) {
            __builtin_prefetch(row_of(x, row + r + AT_ONCE) + i);
            values[r] = load_some(row_of(x, row + r) + i, n, splat(0));
        }
        for (size_t k = 0; k < u.cols; k++) {
            vec sum = row == 0 ? splat(0) : load_some(row_of(v, k) + i, n, splat(0));
            UNROLL for (size_t r = 0; r < n_rows; r++) sum =
                multiply_add(splat(row_of(u, row + r)[k]), values[r], sum);
            store_some(row_of(v, k) + i, n, sum);
        }
    }
}

static void find_v(const tt_low_rank *t, tt_range cols) {
    size_t row = 0;
    for (; row + AT_ONCE <= t->x.rows; row += AT_ONCE)
        add_rows(t, row, AT_ONCE, cols);
    for (; row < t->x.rows; row++)
        add_rows(t, row, 1, cols);
}

static void expand(const tt_low_rank *t, tt_range rows) {
    const tt_view v = t->v;
    const float share = (float)t->share;
    for (size_t row = rows.begin; row < rows.end; row++) {
        const float *u = row_of(t->u, row);
        float *g = row_of(t->g, row), *x = row_of(t->x, row);
        for (size_t i = 0; i < v.cols; i += LANES) {
            size_t n = v.cols - i;
            vec sum = splat(0);
            for (size_t k = 0; k < v.rows; k++)
                sum = multiply_add(splat(u[k]), load_some(row_of(v, k) + i, n, splat(0)), sum);
            __builtin_prefetch(x + i + AHEAD);
            __builtin_prefetch(g + i + AHEAD);
            store_some(g + i, n, sum);
            store_some(x + i, n, load_some(x + i, n, splat(0)) - share * sum);
        }
    }
}

void ISA(low_rank)(const tt_low_rank *task, tt_team team) {
    tt_range rows = tt_share(task->x.rows, team.index, team.size);
    switch (task->stage) {
    case TT_FIND_U: find_u(task, rows); break;
    case TT_FIND_V:
        find_v(task, share_in_units(task->x.cols, LINE_FLOATS, team.index, team.size));
        break;
    case TT_EXPAND: expand(task, rows); break;
    }
}

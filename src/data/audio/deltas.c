/* What the front end computes across frames. */
#include <string.h>

#include "base/array.h"
#include "data/audio/front_end.h"

enum { MOST_TAPS = 2 * TT_HIGHEST_DELTA_ORDER * TT_WIDEST_DELTA_WINDOW + 1 };

/* Weights of the frames from `reach` before to `reach` after. */
typedef struct taps {
    size_t reach;
    float weights[MOST_TAPS];
} taps;

static void subtract_mean(const tt_front_end *f, float *rows, size_t n_frames) {
    for (size_t i = 0; i < f->n_statics; i++) {
        double sum = 0;
        for (size_t t = 0; t < n_frames; t++)
            sum += rows[t * f->dim + i];
        for (size_t t = 0; t < n_frames; t++)
            rows[t * f->dim + i] -= (float)(sum / (double)n_frames);
    }
}

/* Convolves them with the slope of a regression line. Every order is thus taken from the statics,
 * which at the edges is not the same as deltas of deltas. */
static taps next_order(const taps *lower, int window) {
    taps higher = {lower->reach + window};
    float squares = (float)(window * (window + 1) * (2 * window + 1)) / 3;
    for (int j = -window; j <= window; j++)
        for (size_t k = 0; k <= 2 * lower->reach; k++)
            higher.weights[k + (j + window)] += (float)j / squares * lower->weights[k];
    return higher;
}

static void add_order(const tt_front_end *f, const taps *filter, size_t order, float *rows,
                      size_t n_frames) {
    for (size_t t = 0; t < n_frames; t++) {
        float *deltas =
            memset(rows + t * f->dim + order * f->n_statics, 0, f->n_statics * sizeof *rows);
        for (size_t k = 0; k <= 2 * filter->reach; k++) {
            size_t from = tt_min(tt_max(t + k, filter->reach) - filter->reach, n_frames - 1);
            for (size_t i = 0; i < f->n_statics; i++)
                deltas[i] += filter->weights[k] * rows[from * f->dim + i];
        }
    }
}

void tt_front_end_finish(const tt_front_end *f, float *rows, size_t n_frames) {
    for (size_t t = n_frames; t-- > 0 && f->dim > f->n_statics;)
        memmove(rows + t * f->dim, rows + t * f->n_statics, f->n_statics * sizeof *rows);
    if (f->settings.subtract_mean) subtract_mean(f, rows, n_frames);
    taps filter = {.weights = {1}};
    for (int order = 1; order <= f->settings.delta_order; order++) {
        filter = next_order(&filter, f->settings.delta_window);
        add_order(f, &filter, order, rows, n_frames);
    }
}

/* Gram-Schmidt on a few columns. It is little work, and its sums are plain doubles in row order, so
 * that workers with unlike CPUs get the same bits. */
#include <math.h>

#include "backend/host.h"
#include "base/random.h"

typedef struct columns {
    tt_view view;
    bool are_doubles;
} columns;

static inline double get(columns m, size_t row, size_t col) {
    size_t i = row * m.view.stride + col;
    return m.are_doubles ? ((double *)m.view.data)[i] : ((float *)m.view.data)[i];
}

static inline void set(columns m, size_t row, size_t col, double value) {
    size_t i = row * m.view.stride + col;
    if (m.are_doubles)
        ((double *)m.view.data)[i] = value;
    else
        ((float *)m.view.data)[i] = (float)value;
}

static double dot(columns m, size_t a, size_t b) {
    double sum = 0;
    for (size_t row = 0; row < m.view.rows; row++)
        sum += get(m, row, a) * get(m, row, b);
    return sum;
}

static double length(columns m, size_t col) {
    return sqrt(dot(m, col, col));
}

/* Twice, because once leaves nearly parallel columns far from orthogonal. */
static void remove_earlier_columns(columns m, size_t col) {
    for (size_t i = 0; i < 2 * col; i++) {
        size_t earlier = i % col;
        double overlap = dot(m, col, earlier);
        for (size_t row = 0; row < m.view.rows; row++)
            set(m, row, col, get(m, row, col) - overlap * get(m, row, earlier));
    }
}

static void orthonormalize_column(columns m, size_t col) {
    double before = length(m, col);
    remove_earlier_columns(m, col);
    if (isfinite(before) && length(m, col) <= TT_LEAST_INDEPENDENT_SHARE * before) {
        for (size_t row = 0; row < m.view.rows; row++)
            set(m, row, col, tt_random_unit(col, row) - 0.5);
        remove_earlier_columns(m, col);
    }
    double scale = 1 / length(m, col);
    for (size_t row = 0; row < m.view.rows; row++)
        set(m, row, col, get(m, row, col) * scale);
}

void tt_host_orthonormalize(tt_device *device, tt_view matrix) {
    for (size_t col = 0; col < matrix.cols; col++)
        orthonormalize_column((columns){matrix, device->type == TT_DOUBLE}, col);
}

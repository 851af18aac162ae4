/* Quantising the columns of a matrix. Lanes and threads run across the columns, so each column is
 * summed in row order. A panel of columns is walked row by row, with its sums in the cache. */
#include <math.h>

#include "backend/cpu/kernels/set.h"

enum { PANEL_COLS = 1024, PANEL_VECTORS = PANEL_COLS / LANES };

typedef enum quantizer { ABOUT_ZERO, ABOUT_MEAN, MANY_BITS } quantizer;

typedef struct panel {
    tt_view values, x;
    float *message; /* at the panel's first column */
    size_t message_stride;
    unsigned bits;
    vec a[PANEL_VECTORS], b[PANEL_VECTORS]; /* sums at first, and then the levels */
    vec c[PANEL_VECTORS];                   /* counts of values from 0 up, and then the splits */
} panel;

/* Evaluates `expression` for each vector of a row: `n` values from column `i` on. */
#define FOR_EACH_VECTOR(cols, expression)                                                          \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        for (const size_t n = LANES; i + LANES <= (cols); i += LANES)                              \
            (expression);                                                                          \
        const size_t n = (cols)-i;                                                                 \
        if (n > 0) (expression);                                                                   \
    } while (0)

/* A bias is one column, for which a copy of unknown length would be slow. */
INLINE vec get(const float *from, size_t n) {
    return n == 1 ? (vec){*from} : load_some(from, n, splat(0));
}

INLINE void put(float *to, size_t n, vec v) {
    if (n == 1)
        *to = v[0];
    else
        store_some(to, n, v);
}

INLINE vec value_of(unsigned bits, vec a, vec b, uvec code) {
    if (bits == 1) return choose(code != 0, b, a);
    return to_float((ivec)code - (int32_t)tt_zero_code(bits)) * b;
}

INLINE void add_and_sum(panel *p, quantizer kind, const float *values, float *row, size_t i,
                        size_t n) {
    vec x = get(row + i, n) + get(values + i, n);
    size_t v = i / LANES;
    put(row + i, n, x);
    if (kind != ABOUT_ZERO) {
        p->a[v] += kind == MANY_BITS ? x * x : x;
        return;
    }
    ivec is_high = x >= 0;
    p->a[v] += choose(is_high, splat(0), x);
    p->b[v] += choose(is_high, x, splat(0));
    p->c[v] += choose(is_high, splat(1), splat(0));
}

INLINE void sum_deviations(panel *p) {
    const tt_view x = p->x;
    for (size_t v = 0; v * LANES < x.cols; v++)
        p->c[v] = p->a[v] / (float)x.rows;
    for (size_t row = 0; row < x.rows; row++)
        FOR_EACH_VECTOR(x.cols,
                        p->b[i / LANES] += magnitude(get(row_of(x, row) + i, n) - p->c[i / LANES]));
}

INLINE void set_levels(panel *p, quantizer kind, size_t i, size_t n) {
    size_t v = i / LANES;
    float rows = (float)p->x.rows;
    if (kind == ABOUT_ZERO) {
        p->a[v] /= at_least(rows - p->c[v], splat(1));
        p->b[v] /= at_least(p->c[v], splat(1));
        p->c[v] = splat(0);
    } else if (kind == ABOUT_MEAN) {
        p->a[v] = p->c[v] - p->b[v] / rows;
        p->b[v] = p->c[v] + p->b[v] / rows;
    } else {
        for (size_t lane = 0; lane < n; lane++)
            p->a[v][lane] = 4 * sqrtf(p->a[v][lane] / rows);
        p->b[v] = 2 * p->a[v] / (float)tt_top_code(p->bits);
    }
    put(p->message + i, n, p->a[v]);
    put(p->message + p->message_stride + i, n, p->b[v]);
}

INLINE uvec code_of(const panel *p, unsigned bits, size_t v, vec x) {
    if (bits == 1) return (uvec)(x >= p->c[v]) & 1;
    vec place = (x + p->a[v]) / p->b[v];
    place = choose(place > 0, at_most(place, splat((float)tt_top_code(bits))), splat(0));
    return (uvec) __builtin_convertvector(place, ivec);
}

INLINE void encode_vector(const panel *p, unsigned bits, float *row, float *words, unsigned shift,
                          size_t i, size_t n) {
    size_t v = i / LANES;
    vec x = get(row + i, n);
    uvec code = code_of(p, bits, v, x);
    put(row + i, n, x - value_of(bits, p->a[v], p->b[v], code));
    put(words + i, n, (vec)(shift ? (uvec)get(words + i, n) | code << shift : code));
}

INLINE size_t word_row(size_t row, unsigned bits) {
    return TT_LEVEL_ROWS + row * bits / TT_WORD_BITS;
}

INLINE void encode_panel(panel *p, quantizer kind) {
    const tt_view values = p->values, x = p->x;
    const unsigned bits = kind == MANY_BITS ? p->bits : 1;
    for (size_t v = 0; v * LANES < x.cols; v++)
        p->a[v] = p->b[v] = p->c[v] = splat(0);
    for (size_t row = 0; row < x.rows; row++)
        FOR_EACH_VECTOR(x.cols, add_and_sum(p, kind, row_of(values, row), row_of(x, row), i, n));
    if (kind == ABOUT_MEAN) sum_deviations(p);
    FOR_EACH_VECTOR(x.cols, set_levels(p, kind, i, n));
    for (size_t row = 0; row < x.rows; row++) {
        float *words = p->message + word_row(row, bits) * p->message_stride;
        unsigned shift = row * bits % TT_WORD_BITS;
        FOR_EACH_VECTOR(x.cols, encode_vector(p, bits, row_of(x, row), words, shift, i, n));
    }
}

INLINE tt_view some_columns(tt_view view, size_t first, size_t count) {
    return (tt_view){row_of(view, 0) + first, view.rows, count, view.stride};
}

void ISA(encode_columns)(const tt_encode *e, tt_team team) {
    tt_range mine = share_in_units(e->values.cols, LINE_FLOATS, team.index, team.size);
    panel p;
    p.message_stride = e->values.cols;
    p.bits = e->code.bits;
    for (size_t col = mine.begin; col < mine.end; col += PANEL_COLS) {
        size_t count = tt_min(PANEL_COLS, mine.end - col);
        p.values = some_columns(e->values, col, count);
        p.x = some_columns(e->residual, col, count);
        p.message = (float *)e->message + col;
        if (p.bits > 1)
            encode_panel(&p, MANY_BITS);
        else if (e->code.about_mean)
            encode_panel(&p, ABOUT_MEAN);
        else
            encode_panel(&p, ABOUT_ZERO);
    }
}

typedef struct coded_row {
    const float *a, *b, *words;
    unsigned bits, shift;
    bool is_first;
} coded_row;

INLINE void decode_vector(coded_row from, float *out, size_t i, size_t n) {
    uvec code = (uvec)get(from.words + i, n) >> from.shift & tt_top_code(from.bits);
    vec value = value_of(from.bits, get(from.a + i, n), get(from.b + i, n), code);
    put(out + i, n, from.is_first ? value : get(out + i, n) + value);
}

void ISA(decode_columns)(const tt_decode *d, tt_team team) {
    const tt_view out = d->out;
    const unsigned bits = d->code.bits;
    tt_range rows = tt_share(out.rows, team.index, team.size);
    for (size_t row = rows.begin; row < rows.end; row++) {
        for (size_t m = 0; m < d->n_messages; m++) {
            const float *message = d->messages[m].data;
            coded_row from = {
                message, message + out.cols,        message + word_row(row, bits) * out.cols,
                bits,    row * bits % TT_WORD_BITS, m == 0};
            FOR_EACH_VECTOR(out.cols, decode_vector(from, row_of(out, row), i, n));
        }
    }
}

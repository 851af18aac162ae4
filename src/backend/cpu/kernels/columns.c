/* Quantising the columns of a matrix. Lanes and threads run across the columns, so each column is
 * summed in row order. A panel of columns is walked a few rows at a time, with its sums in the
 * cache. */
#include <math.h>

#include "backend/cpu/kernels/set.h"

enum { PANEL_COLS = 1024, PANEL_VECTORS = PANEL_COLS / LANES };
enum { ROWS_AT_ONCE = 4 }; /* whose codes never straddle two words */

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

/* The same for `count` rows from `row` on. */
#define FOR_EACH_STRIP(rows, statement)                                                            \
    do {                                                                                           \
        size_t row = (rows).begin;                                                                 \
        for (const size_t count = ROWS_AT_ONCE; row + count <= (rows).end; row += count) {         \
            statement;                                                                             \
        }                                                                                          \
        for (const size_t count = 1; row < (rows).end; row++) {                                    \
            statement;                                                                             \
        }                                                                                          \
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

/* The CPU's own prefetching loses its way at the end of a panel's row. */
INLINE void fetch_next_strip(tt_view view, size_t row, size_t i) {
    __builtin_prefetch(row_of(view, tt_min(row + ROWS_AT_ONCE, view.rows - 1)) + i);
}

INLINE void add_and_sum(panel *p, quantizer kind, tt_view values, tt_view sums, size_t first,
                        size_t count, size_t i, size_t n) {
    size_t v = i / LANES;
    vec a = p->a[v], b = p->b[v], c = p->c[v];
    UNROLL for (size_t r = 0; r < count; r++) {
        size_t row = first + r;
        fetch_next_strip(values, row, i);
        fetch_next_strip(sums, row, i);
        vec x = get(row_of(sums, row) + i, n) + get(row_of(values, row) + i, n);
        put(row_of(sums, row) + i, n, x);
        ivec is_high = x >= 0;
        a += kind == MANY_BITS ? x * x : kind == ABOUT_MEAN ? x : choose(is_high, splat(0), x);
        if (kind != ABOUT_ZERO) continue;
        b += choose(is_high, x, splat(0));
        c += choose(is_high, splat(1), splat(0));
    }
    p->a[v] = a, p->b[v] = b, p->c[v] = c;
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

INLINE uvec code_of(unsigned bits, vec a, vec b, vec split, vec x) {
    if (bits == 1) return (uvec)(x >= split) & 1;
    vec place = (x + a) / b;
    place = choose(place > 0, at_most(place, splat((float)tt_top_code(bits))), splat(0));
    return (uvec) __builtin_convertvector(place, ivec);
}

INLINE size_t word_row(size_t row, unsigned bits) {
    return TT_LEVEL_ROWS + row * bits / TT_WORD_BITS;
}

INLINE void encode_vectors(const panel *p, unsigned bits, tt_view sums, float *words, size_t first,
                           size_t count, size_t i, size_t n) {
    vec a = p->a[i / LANES], b = p->b[i / LANES], split = p->c[i / LANES];
    uvec word = first * bits % TT_WORD_BITS ? (uvec)get(words + i, n) : (uvec){0};
    UNROLL for (size_t r = 0; r < count; r++) {
        size_t row = first + r;
        fetch_next_strip(sums, row, i);
        vec x = get(row_of(sums, row) + i, n);
        uvec code = code_of(bits, a, b, split, x);
        put(row_of(sums, row) + i, n, x - value_of(bits, a, b, code));
        word |= code << (unsigned)(row * bits % TT_WORD_BITS);
    }
    put(words + i, n, (vec)word);
}

INLINE void encode_strip(const panel *p, unsigned bits, tt_view x, size_t row, size_t count) {
    float *words = p->message + word_row(row, bits) * p->message_stride;
    FOR_EACH_VECTOR(x.cols, encode_vectors(p, bits, x, words, row, count, i, n));
}

INLINE void encode_panel(panel *p, quantizer kind) {
    const tt_view values = p->values, x = p->x;
    const unsigned bits = kind == MANY_BITS ? p->bits : 1;
    const tt_range all = {0, x.rows};
    for (size_t v = 0; v * LANES < x.cols; v++)
        p->a[v] = p->b[v] = p->c[v] = splat(0);
    FOR_EACH_STRIP(all, FOR_EACH_VECTOR(x.cols, add_and_sum(p, kind, values, x, row, count, i, n)));
    if (kind == ABOUT_MEAN) sum_deviations(p);
    FOR_EACH_VECTOR(x.cols, set_levels(p, kind, i, n));
    FOR_EACH_STRIP(all, encode_strip(p, bits, x, row, count));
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

INLINE void decode_vectors(const tt_decode *d, unsigned bits, size_t row, size_t count, size_t i,
                           size_t n) {
    size_t cols = d->out.cols;
    vec sums[ROWS_AT_ONCE] = {{0}};
    for (size_t m = 0; m < d->n_messages; m++) {
        const float *message = (const float *)d->messages[m].data + i;
        vec a = get(message, n), b = get(message + cols, n);
        uvec word = (uvec)get(message + word_row(row, bits) * cols, n) >>
                    (unsigned)(row * bits % TT_WORD_BITS);
        UNROLL for (unsigned r = 0; r < count; r++) {
            vec value = value_of(bits, a, b, word >> r * bits & tt_top_code(bits));
            sums[r] = m == 0 ? value : sums[r] + value;
        }
    }
    UNROLL for (size_t r = 0; r < count; r++) {
        fetch_next_strip(d->out, row + r, i);
        put(row_of(d->out, row + r) + i, n, sums[r]);
    }
}

INLINE void decode_rows(const tt_decode *d, unsigned bits, tt_range rows) {
    FOR_EACH_STRIP(rows, FOR_EACH_VECTOR(d->out.cols, decode_vectors(d, bits, row, count, i, n)));
}

void ISA(decode_columns)(const tt_decode *decode, tt_team team) {
    const tt_decode d = *decode; /* a copy, which the stores below cannot alias */
    tt_range rows = share_in_units(d.out.rows, ROWS_AT_ONCE, team.index, team.size);
    if (d.code.bits == 1)
        decode_rows(&d, 1, rows);
    else
        decode_rows(&d, d.code.bits, rows);
}

#include "backend/reference/reference.h"

#include <math.h>
#include <string.h>

#include "backend/reference/instructions.h"

static void clear(tt_view matrix) {
    for (size_t row = 0; row < matrix.rows; row++)
        memset(at(matrix, row, 0), 0, matrix.cols * sizeof(double));
}

/* Columns */

typedef struct levels {
    float a, b;
    double split; /* for one bit */
} levels;

static levels levels_about_zero(tt_view x, size_t col) {
    double sums[2] = {0}, counts[2] = {0};
    for (size_t row = 0; row < x.rows; row++) {
        double value = *at(x, row, col);
        sums[value >= 0] += value;
        counts[value >= 0]++;
    }
    return (levels){(float)(sums[0] / fmax(1, counts[0])), (float)(sums[1] / fmax(1, counts[1]))};
}

static levels levels_about_mean(tt_view x, size_t col) {
    double mean = 0, deviation = 0;
    for (size_t row = 0; row < x.rows; row++)
        mean += *at(x, row, col);
    mean /= (double)x.rows;
    for (size_t row = 0; row < x.rows; row++)
        deviation += fabs(*at(x, row, col) - mean);
    deviation /= (double)x.rows;
    return (levels){(float)(mean - deviation), (float)(mean + deviation), mean};
}

static levels levels_of(tt_code code, tt_view x, size_t col) {
    if (code.bits == 1)
        return code.about_mean ? levels_about_mean(x, col) : levels_about_zero(x, col);
    double squares = 0;
    for (size_t row = 0; row < x.rows; row++)
        squares += *at(x, row, col) * *at(x, row, col);
    double limit = 4 * sqrt(squares / (double)x.rows);
    return (levels){(float)limit, (float)(2 * limit / tt_top_code(code.bits))};
}

static uint32_t code_of(unsigned bits, levels l, double x) {
    if (bits == 1) return x >= l.split;
    double place = (x + l.a) / l.b;
    return place > 0 ? (uint32_t)fmin(place, tt_top_code(bits)) : 0;
}

static double value_of(unsigned bits, levels l, uint32_t code) {
    if (bits == 1) return code ? l.b : l.a;
    return ((double)code - tt_zero_code(bits)) * l.b;
}

static uint32_t *word_of(void *message, size_t cols, size_t first_bit, size_t col) {
    return (uint32_t *)message + (TT_LEVEL_ROWS + first_bit / TT_WORD_BITS) * cols + col;
}

static void encode_column(const tt_encode *e, size_t col) {
    tt_view x = e->residual;
    unsigned bits = e->code.bits;
    for (size_t row = 0; row < x.rows; row++)
        *at(x, row, col) += *at(e->values, row, col);
    levels l = levels_of(e->code, x, col);
    ((float *)e->message)[col] = l.a;
    ((float *)e->message)[x.cols + col] = l.b;
    for (size_t row = 0; row < x.rows; row++) {
        uint32_t code = code_of(bits, l, *at(x, row, col)), shift = row * bits % TT_WORD_BITS;
        uint32_t *word = word_of(e->message, x.cols, row * bits, col);
        *word = shift ? *word | code << shift : code;
        *at(x, row, col) -= value_of(bits, l, code);
    }
}

static void add_columns(unsigned bits, void *message, tt_view out) {
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t col = 0; col < out.cols; col++) {
            levels l = {((float *)message)[col], ((float *)message)[out.cols + col]};
            uint32_t word = *word_of(message, out.cols, row * bits, col);
            *at(out, row, col) +=
                value_of(bits, l, word >> row * bits % TT_WORD_BITS & tt_top_code(bits));
        }
    }
}

/* bf16 */

static void add_bf16(const uint16_t *message, tt_view out) {
    for (size_t i = 0; i < out.cols; i++)
        *at(out, 0, i) = (float)*at(out, 0, i) + from_bf16(message[i]);
}

/* Quanta */

static size_t encode_quanta(const tt_encode *e) {
    uint32_t *map = e->scratch;
    size_t count = e->values.cols;
    double threshold = e->code.threshold;
    memset(map, 0, tt_map_words(count) * sizeof *map);
    for (size_t i = 0; i < count; i++) {
        double x = *at(e->residual, 0, i) + *at(e->values, 0, i);
        uint32_t plus = x > threshold || !isfinite(x), minus = x < -threshold || !isfinite(x);
        map[i / TT_MAP_VALUES] |= (plus | minus << TT_MAP_VALUES) << i % TT_MAP_VALUES;
        *at(e->residual, 0, i) = x - ((double)plus - minus) * threshold;
    }
    return tt_quanta_shorten(map, count, e->message);
}

static void count_quanta(tt_bytes message, tt_view out) {
    static const double meanings[] = {0, 1, -1, NAN};
    const uint32_t *words = message.data;
    if (!tt_quanta_are_mapped(message, out.cols)) {
        for (size_t i = 0; i < message.size / sizeof *words; i++)
            *at(out, 0, words[i] & ~TT_MINUS) += words[i] & TT_MINUS ? -1 : 1;
        return;
    }
    for (size_t i = 0; i < out.cols; i++) {
        uint32_t word = words[i / TT_MAP_VALUES] >> i % TT_MAP_VALUES;
        *at(out, 0, i) += meanings[(word & 1) + 2 * (word >> TT_MAP_VALUES & 1)];
    }
}

size_t tt_reference_encode(tt_device *device, const tt_encode *e) {
    (void)device;
    if (e->code.format == TT_FORMAT_QUANTA) return encode_quanta(e);
    for (size_t col = 0; col < e->values.cols; col++) {
        if (e->code.format == TT_FORMAT_BF16)
            ((uint16_t *)e->message)[col] = to_bf16((float)*at(e->values, 0, col));
        else
            encode_column(e, col);
    }
    return tt_message_size(e->code, e->values.rows, e->values.cols);
}

void tt_reference_decode(tt_device *device, const tt_decode *d) {
    (void)device;
    clear(d->out);
    for (const tt_bytes *message = d->messages; message < d->messages + d->n_messages; message++) {
        switch (d->code.format) {
        case TT_FORMAT_COLUMNS: add_columns(d->code.bits, message->data, d->out); break;
        case TT_FORMAT_BF16: add_bf16(message->data, d->out); break;
        case TT_FORMAT_QUANTA: count_quanta(*message, d->out); break;
        }
    }
    for (size_t i = 0; i < d->out.cols && d->code.format == TT_FORMAT_QUANTA; i++)
        *at(d->out, 0, i) *= d->code.threshold;
}

/* Low rank */

static void low_rank_element(const tt_low_rank *t, size_t row, size_t col) {
    double *g = at(t->g, row, col), *x = at(t->x, row, col);
    if (t->stage == TT_FIND_U) *x += *g;
    for (size_t k = 0; k < t->u.cols; k++) {
        double *u = at(t->u, row, k), *v = at(t->v, k, col);
        if (t->stage == TT_FIND_U) *u += *x * *v;
        if (t->stage == TT_FIND_V) *v += *u * *x;
        if (t->stage == TT_EXPAND) *g += *u * *v;
    }
    if (t->stage == TT_EXPAND) *x -= t->share * *g;
}

void tt_reference_low_rank(tt_device *device, const tt_low_rank *task) {
    (void)device;
    clear(task->stage == TT_FIND_U ? task->u : task->stage == TT_FIND_V ? task->v : task->g);
    for (size_t row = 0; row < task->x.rows; row++)
        for (size_t col = 0; col < task->x.cols; col++)
            low_rank_element(task, row, col);
}

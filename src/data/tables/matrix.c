#include "data/tables/matrix.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied as Kaldi wrote them");

tt_span tt_matrix_span(const tt_matrix *m) {
    if (m->coding == TT_CODING_TEXT) return (tt_span){m->start, m->text_end};
    if (tt_matrix_size(m) == 0) return (tt_span){m->first, m->first};
    uint64_t last =
        (uint64_t)(m->rows - 1) * m->row_step + (uint64_t)(m->columns - 1) * m->column_step;
    return (tt_span){m->coding == TT_CODING_PERCENTILES ? m->start : m->first,
                     m->first + (last + 1) * m->value_bytes};
}

void tt_matrix_keep_rows(tt_matrix *m, uint32_t first, uint32_t last) {
    m->first += (uint64_t)first * m->row_step * m->value_bytes;
    m->rows = last - first + 1;
}

void tt_matrix_keep_columns(tt_matrix *m, uint32_t first, uint32_t last) {
    m->first += (uint64_t)first * m->column_step * m->value_bytes;
    if (m->coding == TT_CODING_PERCENTILES) m->start += (uint64_t)first * TT_PERCENTILE_BYTES;
    m->columns = last - first + 1;
}

void tt_matrix_transpose(tt_matrix *m) {
    tt_matrix was = *m;
    m->rows = was.columns;
    m->columns = was.rows;
    m->row_step = was.column_step;
    m->column_step = was.row_step;
}

static const uint8_t *place_of(const tt_matrix *m, const uint8_t *bytes, size_t row,
                               size_t column) {
    if (m->coding == TT_CODING_TEXT) bytes += m->first;
    return bytes + (row * m->row_step + column * m->column_step) * m->value_bytes;
}

static uint64_t bits_at(const tt_matrix *m, const uint8_t *at) {
    uint64_t bits = 0;
    for (size_t i = 0; i < m->value_bytes; i++)
        bits = bits << 8 | at[m->is_big_endian ? i : m->value_bytes - 1 - i];
    return bits;
}

static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 0x1F);
    double fraction = (double)(bits & 0x3FF);
    double size = exponent == 0x1F ? (fraction > 0 ? NAN : INFINITY)
                  : exponent == 0  ? ldexp(fraction, -24)
                                   : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double value_at(const tt_matrix *m, const uint8_t *at) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {bits_at(m, at)};
    if (m->coding == TT_CODING_UNSIGNED) return (double)value.bits;
    if (m->coding == TT_CODING_SIGNED) {
        uint64_t sign = *(m->is_big_endian ? at : at + m->value_bytes - 1) >> 7;
        if (sign && m->value_bytes < 8) value.bits |= UINT64_MAX << 8 * m->value_bytes;
        return (double)(int64_t)value.bits;
    }
    if (m->value_bytes == 2) return from_half(value.bits);
    return m->value_bytes == sizeof(float) ? value.narrow : value.wide;
}

void tt_matrix_to_doubles(const tt_matrix *m, const uint8_t *bytes, double *values) {
    for (size_t row = 0; row < m->rows; row++)
        for (size_t column = 0; column < m->columns; column++)
            *values++ = value_at(m, place_of(m, bytes, row, column));
}

/* Here and below, each step has the precision that Kaldi gives it, so that the bits agree. */
static void expand_linear(const tt_matrix *m, const uint8_t *bytes, float *values) {
    float step = (float)(m->range * (m->value_bytes == 1 ? 1.0 / UINT8_MAX : 1.0 / UINT16_MAX));
    for (size_t row = 0; row < m->rows; row++)
        for (size_t column = 0; column < m->columns; column++) {
            float above = (float)bits_at(m, place_of(m, bytes, row, column)) * step;
            *values++ = m->least + above;
        }
}

/* The bytes 0, 64, 192 and 255 stand for the percentiles 0, 25, 75 and 100. */
static void expand_column(const tt_matrix *m, const uint8_t *header, const uint8_t *bytes,
                          float *values) {
    static const int origins[] = {0, 64, 192};
    static const double scales[] = {1 / 64.0, 1 / 128.0, 1 / 63.0};
    float percentiles[4], step = m->range * (1.0F / UINT16_MAX);
    for (size_t i = 0; i < 4; i++) {
        float above = step * (float)(header[2 * i] | header[2 * i + 1] << 8);
        percentiles[i] = m->least + above;
    }
    for (size_t row = 0; row < m->rows; row++) {
        int byte = bytes[row], piece = (byte > origins[1]) + (byte > origins[2]);
        float rise = (percentiles[piece + 1] - percentiles[piece]) * (float)(byte - origins[piece]);
        values[row * m->columns] = (float)(percentiles[piece] + rise * scales[piece]);
    }
}

static void convert_row(const tt_matrix *m, const uint8_t *bytes, size_t row, float *values) {
    if (m->coding == TT_CODING_REAL && m->value_bytes == sizeof(float) && !m->is_big_endian &&
        m->column_step == 1)
        memcpy(values, place_of(m, bytes, row, 0), m->columns * sizeof(float));
    else
        for (size_t column = 0; column < m->columns; column++)
            values[column] = (float)value_at(m, place_of(m, bytes, row, column));
}

void tt_matrix_to_floats(const tt_matrix *m, const uint8_t *bytes, float *values) {
    if (m->coding == TT_CODING_LINEAR)
        expand_linear(m, bytes, values);
    else if (m->coding == TT_CODING_PERCENTILES)
        for (size_t column = 0; column < m->columns; column++)
            expand_column(m, bytes + column * TT_PERCENTILE_BYTES,
                          place_of(m, bytes + (m->first - m->start), 0, column), values + column);
    else
        for (size_t row = 0; row < m->rows; row++)
            convert_row(m, bytes, row, values + row * m->columns);
}

tutti_status tt_fail_not_finite(size_t index, size_t dim) {
    return TT_FAIL(TUTTI_ERR_DATA, "value %zu of frame %zu (both from 0) is not finite",
                   index % dim, index / dim);
}

tutti_status tt_check_finite_frames(const float *values, size_t n_frames, size_t dim) {
    for (size_t i = 0; i < n_frames * dim; i++)
        if (!isfinite(values[i])) return tt_fail_not_finite(i, dim);
    return TUTTI_OK;
}

/* Kaldi's binary objects. Most numbers follow a byte that gives their size. */
#include <inttypes.h>
#include <string.h>

#include "data/tables/object.h"

enum { NARROW = 4, WIDE = 8, SIZED_BYTES = 1 + NARROW, LONGEST_TOKEN = 40 };

typedef struct matrix_type {
    const char *token;
    tt_object_kind kind;
    tt_coding coding;
    uint8_t value_bytes;
} matrix_type;

static const matrix_type types[] = {
    {"FM", TT_OBJECT_MATRIX, TT_CODING_REAL, 4},
    {"DM", TT_OBJECT_MATRIX, TT_CODING_REAL, 8},
    {"FV", TT_OBJECT_VECTOR, TT_CODING_REAL, 4},
    {"DV", TT_OBJECT_VECTOR, TT_CODING_REAL, 8},
    {"CM2", TT_OBJECT_MATRIX, TT_CODING_LINEAR, 2},
    {"CM3", TT_OBJECT_MATRIX, TT_CODING_LINEAR, 1},
    {"CM", TT_OBJECT_MATRIX, TT_CODING_PERCENTILES, 1},
};

static tutti_status read_raw(tt_scanner *scanner, void *value, size_t size) {
    const uint8_t *bytes = tt_scanner_take(scanner, size);
    if (!bytes) return tt_scanner_fail_short(scanner, "this entry");
    memcpy(value, bytes, size);
    return TUTTI_OK;
}

static tutti_status fail_damaged(const tt_scanner *scanner) {
    return TT_FAIL(TUTTI_ERR_DATA, "the entry is damaged just before byte %" PRIu64,
                   tt_scanner_tell(scanner));
}

static tutti_status read_integer(tt_scanner *scanner, int32_t *value) {
    uint8_t size = 0;
    TT_TRY(read_raw(scanner, &size, 1));
    return size == NARROW ? read_raw(scanner, value, NARROW) : fail_damaged(scanner);
}

static tutti_status read_count(tt_scanner *scanner, bool is_sized, uint32_t *count) {
    int32_t value = 0;
    TT_TRY(is_sized ? read_integer(scanner, &value) : read_raw(scanner, &value, NARROW));
    *count = (uint32_t)value;
    return value >= 0 ? TUTTI_OK : fail_damaged(scanner);
}

static tutti_status read_weight(tt_scanner *scanner, double *weight) {
    uint8_t size = 0;
    TT_TRY(read_raw(scanner, &size, 1));
    if (size == WIDE) return read_raw(scanner, weight, WIDE);
    float narrow = 0;
    TT_TRY(size == NARROW ? read_raw(scanner, &narrow, NARROW) : fail_damaged(scanner));
    *weight = narrow;
    return TUTTI_OK;
}

static tutti_status push_integer(tt_object *object, tt_scanner *scanner) {
    int32_t value = 0;
    TT_TRY(read_integer(scanner, &value));
    return TT_PUSH(&object->numbers, value);
}

static tutti_status read_frame(tt_object *object, tt_scanner *scanner) {
    uint32_t n_pairs = 0;
    TT_TRY(read_count(scanner, true, &n_pairs));
    for (uint32_t i = 0; i < n_pairs; i++) {
        double weight = 0;
        TT_TRY(push_integer(object, scanner));
        TT_TRY(read_weight(scanner, &weight));
        TT_TRY(TT_PUSH(&object->numbers, weight));
    }
    return TT_PUSH(&object->frame_ends, object->numbers.count);
}

/* Integers and posteriors start alike. But n frames hold more than n numbers, unless all are empty,
 * and no key starts with a byte that gives a size. */
static bool is_posterior(tt_scanner *scanner, size_t n) {
    for (size_t i = 0; i <= n; i++) {
        const uint8_t *bytes = tt_scanner_look(scanner, i * SIZED_BYTES + 1);
        uint8_t size = bytes ? bytes[i * SIZED_BYTES] : 0;
        if (size != NARROW) return size == WIDE;
    }
    return true;
}

static tutti_status read_list(tt_object *object, tt_scanner *scanner) {
    uint32_t n = 0;
    TT_TRY(read_count(scanner, true, &n));
    object->kind = is_posterior(scanner, n) ? TT_OBJECT_POSTERIOR : TT_OBJECT_INTEGERS;
    for (uint32_t i = 0; i < n; i++)
        TT_TRY(object->kind == TT_OBJECT_POSTERIOR ? read_frame(object, scanner)
                                                   : push_integer(object, scanner));
    object->span.end = tt_scanner_tell(scanner);
    return TUTTI_OK;
}

static tutti_status read_matrix(tt_object *object, tt_scanner *scanner, const matrix_type *type) {
    tt_matrix *m = &object->matrix;
    *m = (tt_matrix){.rows = 1, .coding = type->coding, .value_bytes = type->value_bytes};
    object->kind = type->kind;
    bool is_plain = type->coding == TT_CODING_REAL;
    if (!is_plain) TT_TRY(read_raw(scanner, &m->least, sizeof m->least));
    if (!is_plain) TT_TRY(read_raw(scanner, &m->range, sizeof m->range));
    if (type->kind == TT_OBJECT_MATRIX) TT_TRY(read_count(scanner, is_plain, &m->rows));
    TT_TRY(read_count(scanner, is_plain, &m->columns));
    if (tt_matrix_size(m) > INT64_MAX / WIDE) return fail_damaged(scanner);
    bool is_by_column = type->coding == TT_CODING_PERCENTILES;
    m->start = tt_scanner_tell(scanner);
    m->first = m->start + (is_by_column ? (uint64_t)m->columns * TT_PERCENTILE_BYTES : 0);
    m->row_step = is_by_column ? 1 : m->columns;
    m->column_step = is_by_column ? m->rows : 1;
    if (tt_matrix_size(m) == 0) m->rows = m->columns = 0;
    object->span.end = tt_matrix_span(m).end;
    /* Kaldi gives an empty compressed matrix one more field, which is 0. */
    const uint8_t *more = !is_plain && !m->rows ? tt_scanner_look(scanner, NARROW) : NULL;
    if (more && memcmp(more, "\0\0\0", NARROW) == 0) object->span.end += NARROW;
    return TUTTI_OK;
}

tutti_status tt_read_kaldi_binary(tt_object *object, tt_scanner *scanner) {
    if (tt_scanner_peek(scanner) == NARROW) return read_list(object, scanner);
    tt_scanner_word(scanner, false, LONGEST_TOKEN, &object->word);
    TT_TRY(tt_text_status(&object->word));
    if (tt_scanner_peek(scanner) == TT_END_OF_TEXT)
        return tt_scanner_fail_short(scanner, "this entry");
    const char *token = tt_text_string(&object->word);
    for (size_t i = 0; i < TT_COUNT(types); i++)
        if (strcmp(token, types[i].token) == 0 && tt_scanner_pass(scanner, ' '))
            return read_matrix(object, scanner, &types[i]);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "Kaldi's object '%s' is no matrix, vector, alignment or posterior", token);
}

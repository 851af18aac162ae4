/* NumPy's .npy: a Python dictionary as text, then the values. Nothing in it is ever run. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/tables/object.h"

enum { LONGEST_HEADER = 65535, MOST_AXES = 3 };

typedef struct shape {
    uint64_t sizes[MOST_AXES], n_values;
    size_t n_axes;
} shape;

static tutti_status read_header(tt_scanner *scanner, tt_text *header) {
    const uint8_t *bytes = tt_scanner_take(scanner, 2);
    if (!bytes) return tt_scanner_fail_short(scanner, "the array's header");
    if (bytes[0] < 1 || bytes[0] > 3)
        return TT_FAIL(TUTTI_ERR_DATA, "the array has version %d; tutti reads 1 to 3", bytes[0]);
    size_t length_bytes = bytes[0] == 1 ? 2 : 4;
    uint32_t length = 0;
    bytes = tt_scanner_take(scanner, length_bytes);
    if (bytes) memcpy(&length, bytes, length_bytes);
    if (length > LONGEST_HEADER)
        return TT_FAIL(TUTTI_ERR_DATA, "the array's header is over 64 KiB");
    bytes = bytes ? tt_scanner_take(scanner, length) : NULL;
    if (!bytes) return tt_scanner_fail_short(scanner, "the array's header");
    tt_text_clear(header);
    tt_text_append(header, (const char *)bytes, length);
    return tt_text_status(header);
}

/* What follows the key and its colon; empty if it is not there. */
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": \t") : "";
}

static tutti_status parse_type(const char *text, tt_matrix *m) {
    const char *kind = text + (*text && strchr("<>=|", *text));
    bool has_size =
        *kind && kind[1] && strchr("1248", kind[1]) && kind[2] && strchr("'\"", kind[2]);
    if (!has_size || !strchr("fiub", *kind) || (*kind == 'f' && kind[1] == '1'))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "the array has the type '%.*s', not plain numbers; save each sequence as "
                       "an array of floats or integers",
                       (int)tt_min(strcspn(text, "'\"\n"), 20), text);
    m->is_big_endian = *text == '>';
    m->coding = *kind == 'f'   ? TT_CODING_REAL
                : *kind == 'i' ? TT_CODING_SIGNED
                               : TT_CODING_UNSIGNED;
    m->value_bytes = (uint8_t)(kind[1] - '0');
    return TUTTI_OK;
}

/* Python 2 wrote (3L, 4L). */
static tutti_status parse_shape(const char *text, shape *s) {
    *s = (shape){.n_values = 1};
    const char *at = *text == '(' ? text + 1 : "";
    for (at += strspn(at, " "); *at >= '0' && *at <= '9'; at += strspn(at, "L, ")) {
        if (s->n_axes == MOST_AXES)
            return TT_FAIL(TUTTI_ERR_DATA, "the array has more than three axes; reshape it to "
                                           "sequences x frames x values");
        char *end = NULL;
        uint64_t size = strtoull(at, &end, 10);
        if (size > INT32_MAX || (size && s->n_values > INT64_MAX / sizeof(double) / size))
            return TT_FAIL(TUTTI_ERR_DATA, "the array's shape is too large");
        s->sizes[s->n_axes++] = size;
        s->n_values *= size;
        at = end;
    }
    return *at == ')' ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "the array's header gives no shape");
}

static tutti_status lay_out(tt_object *object, const shape *s, bool is_fortran) {
    uint64_t layers = s->n_axes == 3 ? s->sizes[0] : 1;
    uint64_t rows = s->n_axes >= 2 ? s->sizes[s->n_axes - 2] : 1;
    uint64_t columns = s->n_axes >= 1 ? s->sizes[s->n_axes - 1] : 1;
    object->kind = s->n_axes == 3 && s->n_values ? TT_OBJECT_STACK
                   : s->n_axes >= 2              ? TT_OBJECT_MATRIX
                                                 : TT_OBJECT_VECTOR;
    if (s->n_values == 0) return TUTTI_OK;
    if (is_fortran && layers * rows > UINT32_MAX)
        return TT_FAIL(TUTTI_ERR_DATA, "the array is too large for Fortran order; save it in C's");
    tt_matrix *m = &object->matrix;
    m->rows = (uint32_t)rows;
    m->columns = (uint32_t)columns;
    m->row_step = (uint32_t)(is_fortran ? layers : columns);
    m->column_step = (uint32_t)(is_fortran ? layers * rows : 1);
    object->n_layers = (uint32_t)layers;
    object->layer_bytes = (is_fortran ? 1 : rows * columns) * m->value_bytes;
    return TUTTI_OK;
}

tutti_status tt_read_npy(tt_object *object, tt_scanner *scanner) {
    TT_TRY(read_header(scanner, &object->word));
    const char *header = tt_text_string(&object->word);
    shape s;
    TT_TRY(parse_type(find_value(header, "descr"), &object->matrix));
    TT_TRY(parse_shape(find_value(header, "shape"), &s));
    const char *order = find_value(header, "fortran_order");
    bool is_fortran = strncmp(order, "True", 4) == 0;
    if (!is_fortran && strncmp(order, "False", 5) != 0)
        return TT_FAIL(TUTTI_ERR_DATA, "the array's header gives no fortran_order");
    object->matrix.first = tt_scanner_tell(scanner);
    object->span.end = object->matrix.first + s.n_values * object->matrix.value_bytes;
    return lay_out(object, &s, is_fortran);
}

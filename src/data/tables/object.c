#include "data/tables/object.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static tutti_status fail_short(const tt_object *object, const tt_scanner *scanner) {
    char what[64];
    snprintf(what, sizeof what, "its %" PRIu32 " x %" PRIu32 " values", object->matrix.rows,
             object->matrix.columns);
    return tt_scanner_fail_short(scanner, what);
}

tutti_status tt_object_read(tt_object *object, tt_scanner *scanner) {
    object->matrix = (tt_matrix){0};
    object->numbers.count = object->frame_ends.count = 0;
    object->span = (tt_span){tt_scanner_tell(scanner)};
    bool is_kaldis = TT_SCANNER_SEES(scanner, TT_KALDI_BINARY_MARK);
    if (!is_kaldis && !TT_SCANNER_SEES(scanner, TT_NPY_MARK))
        return tt_read_kaldi_text(object, scanner);
    tt_scanner_take(scanner, (is_kaldis ? sizeof TT_KALDI_BINARY_MARK : sizeof TT_NPY_MARK) - 1);
    TT_TRY(is_kaldis ? tt_read_kaldi_binary(object, scanner) : tt_read_npy(object, scanner));
    scanner->n_lines++;
    return object->span.end <= scanner->size ? TUTTI_OK : fail_short(object, scanner);
}

void tt_object_free(tt_object *object) {
    free(object->numbers.items);
    free(object->frame_ends.items);
    tt_text_free(&object->word);
    *object = (tt_object){0};
}

tutti_status tt_object_fetch(const tt_object *object, tt_scanner *scanner, const uint8_t **bytes) {
    *bytes = (const uint8_t *)object->numbers.items;
    if (object->matrix.coding == TT_CODING_TEXT) return TUTTI_OK;
    tt_span span = tt_matrix_span(&object->matrix);
    *bytes = tt_scanner_seek(scanner, span.begin) ? tt_scanner_look(scanner, span.end - span.begin)
                                                  : NULL;
    return *bytes ? TUTTI_OK : fail_short(object, scanner);
}

static tutti_status check_whole(double number) {
    if (tt_is_int32(number)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "expected a class, but found %g; are these features?", number);
}

/* In text, a posterior of one frame looks like a vector. */
static tutti_status vector_to_posterior(tt_object *object) {
    if (object->numbers.count % 2)
        return TT_FAIL(TUTTI_ERR_DATA, "brackets hold one frame's pairs of class and weight; "
                                       "write an alignment without them");
    for (size_t i = 0; i < object->numbers.count; i += 2)
        TT_TRY(check_whole(object->numbers.items[i]));
    object->kind = TT_OBJECT_POSTERIOR;
    return TT_PUSH(&object->frame_ends, object->numbers.count);
}

tutti_status tt_object_to_labels(tt_object *object, tt_scanner *scanner) {
    const tt_matrix *m = &object->matrix;
    if (object->kind == TT_OBJECT_INTEGERS || object->kind == TT_OBJECT_POSTERIOR) return TUTTI_OK;
    if (object->kind == TT_OBJECT_VECTOR && m->coding == TT_CODING_TEXT)
        return vector_to_posterior(object);
    if (object->kind == TT_OBJECT_STACK || m->coding > TT_CODING_UNSIGNED ||
        tt_min(m->rows, m->columns) > 1)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "expected labels, but found a matrix of %" PRIu32 " x %" PRIu32
                       "; read features and dense targets as a featureTable",
                       m->rows, m->columns);
    const uint8_t *bytes = NULL;
    TT_TRY(tt_object_fetch(object, scanner, &bytes));
    TT_TRY(TT_RESERVE(&object->numbers, tt_matrix_size(m)));
    tt_matrix_to_doubles(m, bytes, object->numbers.items);
    object->numbers.count = tt_matrix_size(m);
    for (size_t i = 0; i < object->numbers.count; i++)
        TT_TRY(check_whole(object->numbers.items[i]));
    object->kind = TT_OBJECT_INTEGERS;
    return TUTTI_OK;
}

void tt_object_split(tt_object *object) {
    tt_matrix *m = &object->matrix;
    bool is_array = object->kind == TT_OBJECT_MATRIX || object->kind == TT_OBJECT_VECTOR;
    if (!is_array || m->coding > TT_CODING_UNSIGNED || tt_matrix_size(m) == 0) return;
    if (m->rows == 1) tt_matrix_transpose(m);
    object->kind = TT_OBJECT_STACK;
    object->n_layers = m->rows;
    object->layer_bytes = (uint64_t)m->row_step * m->value_bytes;
    m->rows = 1;
}

bool tt_object_is_soft(const tt_object *object) {
    for (size_t t = 0; object->kind == TT_OBJECT_POSTERIOR && t < object->frame_ends.count; t++)
        if (object->frame_ends.items[t] != 2 * t + 2 || object->numbers.items[2 * t + 1] != 1)
            return true;
    return false;
}

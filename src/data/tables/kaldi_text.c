/* Kaldi's text objects: `[ rows on lines ]`, `[ a vector ]`, `[ class weight ... ] [ ... ]` for a
 * posterior, and bare integers. The last two end with their line. */
#include <inttypes.h>

#include "base/number.h"
#include "data/formats/text.h"
#include "data/tables/object.h"

enum { LONGEST_NUMBER = 400 };

static tutti_status push_number(tt_object *object, tt_scanner *scanner, const char *expected) {
    bool fits = tt_scanner_word(scanner, true, LONGEST_NUMBER, &object->word);
    TT_TRY(tt_text_status(&object->word));
    const char *word = tt_text_string(&object->word);
    double number = 0;
    if (fits && (tt_parse_decimal(word, &number) || tt_parse_real(word, &number)))
        return TT_PUSH(&object->numbers, number);
    if (*word) return TT_FAIL(TUTTI_ERR_DATA, "expected %s, but found '%.40s'", expected, word);
    int32_t unit = tt_scanner_peek(scanner);
    if (unit == TT_END_OF_TEXT) return tt_scanner_fail_short(scanner, "this entry, before its ]");
    return TT_FAIL(TUTTI_ERR_DATA, "expected %s, but found %s", expected,
                   unit > ' ' ? "a bracket" : "binary data");
}

static bool pass_end(tt_scanner *scanner) {
    return tt_scanner_pass_line_end(scanner) || tt_scanner_peek(scanner) == TT_END_OF_TEXT;
}

static tutti_status check_class(double number) {
    if (tt_is_int32(number)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "expected a whole number of 32 bits, but found %.12g", number);
}

static tutti_status read_integers(tt_object *object, tt_scanner *scanner) {
    object->kind = TT_OBJECT_INTEGERS;
    while (!pass_end(scanner)) {
        TT_TRY(push_number(object, scanner, "a Kaldi object or a NumPy array"));
        TT_TRY(check_class(object->numbers.items[object->numbers.count - 1]));
    }
    return TUTTI_OK;
}

/* A line without numbers is no row. */
static tutti_status end_row(tt_object *object) {
    tt_matrix *m = &object->matrix;
    size_t length = object->numbers.count - tt_matrix_size(m);
    if (length == 0) return TUTTI_OK;
    if (length > INT32_MAX || m->rows == INT32_MAX)
        return TT_FAIL(TUTTI_ERR_DATA, "the matrix has too many rows or columns");
    if (m->rows && length != m->columns)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "row %" PRIu32 " (from 0) has %zu values, but the first has %" PRIu32,
                       m->rows, length, m->columns);
    m->columns = m->row_step = (uint32_t)length;
    m->rows++;
    return TUTTI_OK;
}

static tutti_status read_rows(tt_object *object, tt_scanner *scanner) {
    object->kind = TT_OBJECT_VECTOR;
    object->matrix = (tt_matrix){.start = object->span.begin,
                                 .column_step = 1,
                                 .coding = TT_CODING_TEXT,
                                 .value_bytes = sizeof(double)};
    for (;;) {
        if (tt_scanner_pass_line_end(scanner)) {
            object->kind = TT_OBJECT_MATRIX;
            TT_TRY(end_row(object));
        } else if (tt_scanner_pass(scanner, ']')) {
            return end_row(object);
        } else {
            TT_TRY(push_number(object, scanner, "a number or ]"));
        }
    }
}

static tutti_status end_frame(tt_object *object, size_t first) {
    if (object->numbers.count % 2)
        return TT_FAIL(TUTTI_ERR_DATA, "frame %zu (from 0) must hold pairs of class and weight",
                       object->frame_ends.count);
    for (size_t i = first; i < object->numbers.count; i += 2)
        TT_TRY(check_class(object->numbers.items[i]));
    return TT_PUSH(&object->frame_ends, object->numbers.count);
}

/* What seemed a vector was the first frame. */
static tutti_status read_further_frames(tt_object *object, tt_scanner *scanner) {
    object->kind = TT_OBJECT_POSTERIOR;
    TT_TRY(end_frame(object, 0));
    while (!pass_end(scanner)) {
        size_t first = object->numbers.count;
        if (!tt_scanner_pass(scanner, '['))
            return TT_FAIL(TUTTI_ERR_DATA, "expected [ or the end of the line after a frame");
        for (tt_scanner_pass_blanks(scanner); !tt_scanner_pass(scanner, ']');
             tt_scanner_pass_blanks(scanner))
            TT_TRY(push_number(object, scanner, "a number or ]"));
        TT_TRY(end_frame(object, first));
    }
    return TUTTI_OK;
}

static tutti_status read_brackets(tt_object *object, tt_scanner *scanner) {
    TT_TRY(read_rows(object, scanner));
    if (pass_end(scanner)) return TUTTI_OK;
    if (object->kind == TT_OBJECT_VECTOR) return read_further_frames(object, scanner);
    return TT_FAIL(TUTTI_ERR_DATA, "expected the end of the line after a matrix's ]");
}

tutti_status tt_read_kaldi_text(tt_object *object, tt_scanner *scanner) {
    tt_scanner_detect_encoding(scanner);
    if (object->span.begin == 0) tt_scanner_pass_space(scanner); /* it is alone in its file */
    tt_scanner_pass_blanks(scanner);
    TT_TRY(tt_scanner_pass(scanner, '[') ? read_brackets(object, scanner)
                                         : read_integers(object, scanner));
    object->span.end = object->matrix.text_end = tt_scanner_tell(scanner);
    return tt_scanner_status(scanner);
}

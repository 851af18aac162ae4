#include "data/tables/specifier.h"

#include <inttypes.h>
#include <string.h>

#include "base/lines.h"
#include "base/number.h"

/* Kaldi's allowance, for times in `segments` that were rounded, and for snipped edges. */
enum { MOST_ROWS_BEYOND = 3 };

static bool is_flag(const char *at, const char *flag) {
    size_t length = strcspn(at, ",: ");
    return length == strlen(flag) && strncmp(at, flag, length) == 0;
}

static const char *next_flag(const char *at) {
    at += strcspn(at, ",: ");
    return at + strspn(at, ", ");
}

bool tt_is_specifier(const char *text) {
    if (text[strspn(text, "abcdefghijklmnopqrstuvwxyz, ")] != ':') return false;
    for (const char *at = text; *at != ':'; at = next_flag(at))
        if (is_flag(at, "ark") || is_flag(at, "scp")) return true;
    return false;
}

/* These only help Kaldi to save memory or time. */
static bool is_hint(const char *at) {
    static const char *const hints[] = {"s", "ns", "cs", "ncs", "o", "no", "bg", "f", "nf"};
    for (size_t i = 0; i < TT_COUNT(hints); i++)
        if (is_flag(at, hints[i])) return true;
    return false;
}

static tutti_status take_flag(const char *at, tt_specifier *specifier) {
    if (is_flag(at, "ark"))
        specifier->is_archive = true;
    else if (is_flag(at, "scp"))
        specifier->is_script = true;
    else if (is_flag(at, "t") || is_flag(at, "b"))
        specifier->is_text = *at == 't';
    else if (is_flag(at, "p") || is_flag(at, "np"))
        specifier->is_permissive = *at == 'p';
    else if (!is_hint(at))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "'%.*s' is none of Kaldi's flags: ark, scp, t, b, p, s, cs, o, f, bg",
                       (int)strcspn(at, ",: "), at);
    return TUTTI_OK;
}

tutti_status tt_specifier_parse(const char *text, tt_arena *arena, tt_specifier *specifier) {
    *specifier = (tt_specifier){0};
    const char *at = text;
    if (tt_is_specifier(text)) {
        for (; *at != ':'; at = next_flag(at))
            TT_TRY(take_flag(at, specifier));
        at++;
    }
    char *location = tt_arena_string(arena, at);
    if (!location) return TT_NO_MEMORY();
    specifier->location = tt_trim(location);
    if (*specifier->location) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "'%s' names no file or command", text);
}

static tutti_status parse_bounds(char *text, tt_bounds *bounds) {
    char *colon = strchr(text, ':');
    if (colon) *colon = '\0';
    const char *first = tt_trim(text), *last = colon ? tt_trim(colon + 1) : NULL;
    if (last && !*first && !*last) return TUTTI_OK;
    bounds->is_set = true;
    if (!last || !tt_parse_unsigned(first, &bounds->first) ||
        !tt_parse_unsigned(last, &bounds->last))
        return TT_FAIL(TUTTI_ERR_DATA, "a range is [first:last] for rows, [first:last,first:last] "
                                       "for rows and columns, or [:,first:last]");
    if (bounds->first <= bounds->last) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "the range %s:%s ends before it starts", first, last);
}

static tutti_status cut_range(char *text, tt_reference *reference) {
    char *open = strrchr(text, '['), *close = strrchr(text, ']');
    if (!open || !close || close[1]) return TUTTI_OK;
    *open = *close = '\0';
    char *comma = strchr(open + 1, ',');
    if (comma) *comma = '\0';
    TT_TRY(parse_bounds(open + 1, &reference->rows));
    return comma ? parse_bounds(comma + 1, &reference->columns) : TUTTI_OK;
}

tutti_status tt_reference_parse(char *text, tt_reference *reference) {
    *reference = (tt_reference){0};
    TT_TRY(cut_range(text, reference));
    text = tt_trim(text);
    char *colon = strrchr(text, ':');
    uint64_t offset = 0;
    if (colon && tt_parse_unsigned(colon + 1, &offset)) {
        *colon = '\0';
        reference->offset = offset;
    }
    reference->location = text;
    return *text ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "expected a key, and then a location");
}

static tutti_status check_bounds(tt_bounds bounds, uint64_t size, uint64_t allowance,
                                 const char *unit) {
    if (!bounds.is_set || (bounds.first < size && bounds.last < size + allowance)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "the range takes %s %" PRIu64 " to %" PRIu64 ", but there are only %" PRIu64
                   "; both ends count, from 0",
                   unit, bounds.first, bounds.last, size);
}

tutti_status tt_reference_select(const tt_reference *reference, tt_object *object,
                                 bool *is_clipped) {
    tt_matrix *m = &object->matrix;
    tt_bounds rows = reference->rows, columns = reference->columns;
    *is_clipped = false;
    if (!rows.is_set && !columns.is_set) return TUTTI_OK;
    bool is_vector = object->kind == TT_OBJECT_VECTOR && !columns.is_set;
    if (!is_vector && object->kind != TT_OBJECT_MATRIX)
        return TT_FAIL(TUTTI_ERR_DATA, "this range does not suit the entry, which is no matrix");
    uint32_t length = is_vector ? m->columns : m->rows;
    TT_TRY(check_bounds(rows, length, MOST_ROWS_BEYOND, is_vector ? "values" : "rows"));
    TT_TRY(check_bounds(columns, m->columns, 0, "columns"));
    *is_clipped = rows.is_set && rows.last >= length;
    if (rows.is_set)
        (is_vector ? tt_matrix_keep_columns : tt_matrix_keep_rows)(
            m, (uint32_t)rows.first, (uint32_t)tt_min(rows.last, length - 1));
    if (columns.is_set) tt_matrix_keep_columns(m, (uint32_t)columns.first, (uint32_t)columns.last);
    return TUTTI_OK;
}

/* CNTK's `format` block. Its strings are interpreted here, and never reach printf. */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "data/formats/classes.h"
#include "data/writers/inputs.h"
#include "data/writers/writer.h"

enum { DEFAULT_PRECISION = 6, WIDEST = 99 };

typedef struct number_style {
    bool pads_right, pads_with_zeros, keeps_point;
    char plus; /* what stands for the sign of a positive number, or 0 */
    int width, precision;
} number_style;

typedef struct text_writer {
    tutti_writer base;
    tt_arena arena;
    tutti_text_format format; /* with its own strings, defaults filled in */
    const char *node_name, *origin;
    number_style style;
    tt_classes labels;
    locale_t locale;

    tt_output output; /* for standard output, only its stream and error are set */
    uint64_t n_written;
    tt_text text, element_separator, sample_separator;
} text_writer;

static int take_count(const char **at) {
    int count = 0;
    for (; **at >= '0' && **at <= '9' && count <= WIDEST; ++*at)
        count = 10 * count + (**at - '0');
    return count;
}

static tutti_status parse_style(const char *text, number_style *style) {
    size_t n_flags = strspn(text, "-0#+ ");
    *style = (number_style){memchr(text, '-', n_flags), memchr(text, '0', n_flags),
                            memchr(text, '#', n_flags), .precision = DEFAULT_PRECISION};
    if (memchr(text, ' ', n_flags)) style->plus = ' ';
    if (memchr(text, '+', n_flags)) style->plus = '+';
    const char *at = text + n_flags;
    style->width = take_count(&at);
    if (*at == '.') {
        at++;
        style->precision = take_count(&at);
    }
    if (!*at && style->width <= WIDEST && style->precision <= WIDEST) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "the precision format '%s' must be a width and a precision of at most %d, such "
                   "as \".3\" or \"10.4\"",
                   text, WIDEST);
}

static void append(tt_text *text, const char *string) {
    tt_text_append(text, string, strlen(string));
}

static void append_padded(tt_text *text, const number_style *style, char sign, const char *body,
                          bool is_number) {
    size_t length = strlen(body) + (sign != 0);
    size_t padding = tt_max((size_t)style->width, length) - length;
    bool with_zeros = style->pads_with_zeros && !style->pads_right && is_number;
    for (; padding && !with_zeros && !style->pads_right; padding--)
        append(text, " ");
    tt_text_append(text, &sign, sign != 0);
    for (; padding && with_zeros; padding--)
        append(text, "0");
    append(text, body);
    for (; padding; padding--)
        append(text, " ");
}

static void append_real(text_writer *w, float value) {
    char digits[WIDEST + 48];
    snprintf(digits, sizeof digits, w->style.keeps_point ? "%#.*f" : "%.*f", w->style.precision,
             fabs((double)value));
    append_padded(&w->text, &w->style, (char)(value < 0 ? '-' : w->style.plus), digits,
                  isfinite(value));
}

static tutti_status check_labels(const text_writer *w, size_t dim) {
    const tt_classes *labels = &w->labels;
    if (!labels->path || labels->names.count >= dim) return TUTTI_OK;
    return tt_error_at(w->format.label_names.origin,
                       TT_FAIL(TUTTI_ERR_DATA, "%s names %zu labels, but node '%s' has %zu values",
                               labels->path, labels->names.count, w->node_name, dim));
}

static tutti_status append_category(text_writer *w, const float *frame, size_t dim) {
    size_t best = 0;
    for (size_t i = 1; i < dim; i++)
        if (frame[i] > frame[best]) best = i;
    const tt_classes *labels = &w->labels;
    TT_TRY(check_labels(w, dim));
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", best);
    append_padded(&w->text, &w->style, 0, labels->path ? labels->names.items[best] : digits,
                  !labels->path);
    return TUTTI_OK;
}

/* Appends what a two-character escape stands for; false if it is not one. */
static bool append_escape(const text_writer *w, const tutti_utterance *u, const char *escape,
                          tt_text *text) {
    static const char letters[] = "nrts", meanings[] = "\n\r\t ";
    const char *letter = escape[0] == '\\' && escape[1] ? strchr(letters, escape[1]) : NULL;
    if (letter) tt_text_append(text, &meanings[letter - letters], 1);
    if (escape[0] != '%') return letter;
    switch (escape[1]) {
    case 's': append(text, w->node_name); return true;
    case 'k': append(text, u->key); return true;
    case 'n': tt_text_format(text, "%" PRIu64, u->minibatch); return true;
    case 'd': tt_text_format(text, "%" PRIu64, u->number); return true;
    case 'x': tt_text_format(text, "%zu %zu", u->dim, u->n_frames); return true;
    default: return false;
    }
}

static void expand(const text_writer *w, const tutti_utterance *u, const char *pattern,
                   tt_text *text) {
    for (; *pattern; pattern++) {
        if (append_escape(w, u, pattern, text))
            pattern++;
        else
            tt_text_append(text, pattern, 1);
    }
}

static tutti_status append_row(text_writer *w, const tutti_utterance *u, size_t row) {
    bool by_dimension = w->format.row_per_dimension;
    tutti_text_kind kind = w->format.kind;
    size_t dim = kind == TUTTI_TEXT_CATEGORY ? 1 : u->dim;
    for (size_t i = 0, n_printed = 0; i < (by_dimension ? u->n_frames : dim); i++) {
        const float *value = u->values + (by_dimension ? i * u->dim + row : row * u->dim + i);
        if (kind == TUTTI_TEXT_SPARSE && *value == 0) continue;
        if (n_printed++) append(&w->text, tt_text_string(&w->element_separator));
        if (kind == TUTTI_TEXT_CATEGORY)
            TT_TRY(append_category(w, value, u->dim));
        else
            append_real(w, *value);
        if (kind == TUTTI_TEXT_SPARSE) tt_text_format(&w->text, "[%zu]", i);
    }
    return TUTTI_OK;
}

static tutti_status flush_text(text_writer *w) {
    TT_TRY(tt_text_status(&w->text));
    tt_output_write(&w->output, w->text.bytes, w->text.length);
    tt_text_clear(&w->text);
    if (!w->output.error) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write %s: %s",
                   w->output.path ? w->output.path : "to standard output",
                   strerror(w->output.error));
}

static tutti_status expand_anew(const text_writer *w, const tutti_utterance *u, const char *pattern,
                                tt_text *text) {
    tt_text_clear(text);
    expand(w, u, pattern, text);
    return tt_text_status(text);
}

static tutti_status write_utterance(text_writer *w, const tutti_utterance *u) {
    const tutti_text_format *format = &w->format;
    TT_TRY(expand_anew(w, u, format->element_separator, &w->element_separator));
    TT_TRY(expand_anew(w, u, format->sample_separator, &w->sample_separator));
    if (w->n_written++) expand(w, u, format->sequence_separator, &w->text);
    expand(w, u, format->sequence_prologue, &w->text);
    size_t dim = format->kind == TUTTI_TEXT_CATEGORY ? 1 : u->dim;
    for (size_t row = 0; row < (format->row_per_dimension ? dim : u->n_frames); row++) {
        if (row) append(&w->text, tt_text_string(&w->sample_separator));
        TT_TRY(append_row(w, u, row));
        TT_TRY(flush_text(w));
    }
    expand(w, u, format->sequence_epilogue, &w->text);
    return flush_text(w);
}

/* The program around the library may have chosen a locale with a decimal comma. */
static tutti_status put(tutti_writer *base, const tutti_utterance *utterance) {
    text_writer *w = (text_writer *)base;
    locale_t before = uselocale(w->locale);
    tutti_status status = write_utterance(w, utterance);
    uselocale(before);
    return status;
}

static tutti_status check(tutti_writer *base, const tutti_writer_load *load, tt_inputs *inputs) {
    const text_writer *w = (text_writer *)base;
    TT_TRY(check_labels(w, load->dim));
    TT_TRY(tt_inputs_add(inputs, w->labels.path));
    return tt_error_at(w->origin, tt_inputs_protect(inputs, w->output.path));
}

static tutti_status finish_text(text_writer *w) {
    append(&w->text, w->format.epilogue);
    TT_TRY(flush_text(w));
    if (fflush(w->output.stream) != 0) w->output.error = errno;
    return flush_text(w);
}

static tutti_status close_writer(tutti_writer *base, tutti_status status) {
    text_writer *w = (text_writer *)base;
    if (status == TUTTI_OK) status = finish_text(w);
    if (w->output.path) status = tt_output_finish(&w->output, status);
    if (w->locale) freelocale(w->locale);
    tt_text_free(&w->text);
    tt_text_free(&w->element_separator);
    tt_text_free(&w->sample_separator);
    tt_classes_free(&w->labels);
    tt_arena_free(&w->arena);
    free(w);
    return status;
}

static tutti_status keep(text_writer *w, const char **string, const char *otherwise) {
    *string = tt_arena_string(&w->arena, *string ? *string : otherwise);
    return *string ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status keep_pattern(text_writer *w, const char **pattern, const char *otherwise) {
    TT_TRY(keep(w, pattern, otherwise));
    if (w->format.write_keys || !strstr(*pattern, "%k")) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the format \"%s\" uses %%k; set writeSequenceKey = true",
                   *pattern);
}

static tutti_status keep_strings(text_writer *w) {
    tutti_text_format *format = &w->format;
    TT_TRY(keep(w, &w->node_name, ""));
    if (w->origin) TT_TRY(keep(w, &w->origin, ""));
    if (format->label_names.origin) TT_TRY(keep(w, &format->label_names.origin, ""));
    TT_TRY(keep(w, &format->epilogue, ""));
    TT_TRY(keep_pattern(w, &format->sequence_separator, ""));
    TT_TRY(keep_pattern(w, &format->sequence_prologue, ""));
    TT_TRY(keep_pattern(w, &format->sequence_epilogue, "\n"));
    TT_TRY(keep_pattern(w, &format->element_separator, " "));
    return keep_pattern(w, &format->sample_separator, "\n");
}

/* Several classes may print as one name, as the states of a phone do. */
static tutti_status read_labels(text_writer *w, tutti_path file) {
    w->labels.allows_repeats = true;
    if (w->format.kind == TUTTI_TEXT_CATEGORY) return tt_classes_read(&w->labels, file);
    return tt_error_at(file.origin, TT_FAIL(TUTTI_ERR_USAGE, "label names need type = category"));
}

static tutti_status set_up(text_writer *w, tutti_path file) {
    const tutti_text_format *format = &w->format;
    const char *style = format->precision_format ? format->precision_format : "";
    TT_TRY(tt_error_at(format->precision_origin, parse_style(style, &w->style)));
    TT_TRY(tt_error_at(file.origin, keep_strings(w)));
    if (format->label_names.path) TT_TRY(read_labels(w, format->label_names));
    w->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!w->locale) return TT_NO_MEMORY();
    if (format->prologue) append(&w->text, format->prologue);
    if (strcmp(file.path, "-") != 0)
        return tt_error_at(file.origin, tt_output_open(&w->output, file.path));
    w->output.stream = stdout;
    return TUTTI_OK;
}

tutti_status tt_text_writer_open(tutti_path file, const char *node_name,
                                 const tutti_text_format *format, tutti_writer **writer) {
    *writer = NULL;
    text_writer *w = malloc(sizeof *w);
    if (!w) return TT_NO_MEMORY();
    *w = (text_writer){.base = {put, close_writer, check},
                       .format = *format,
                       .node_name = node_name,
                       .origin = file.origin};
    tutti_status status = set_up(w, file);
    if (status != TUTTI_OK) return close_writer(&w->base, status);
    *writer = &w->base;
    return TUTTI_OK;
}

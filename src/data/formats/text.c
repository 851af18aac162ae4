#include "data/formats/text.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

tutti_status tt_next_filled_line(tt_lines *lines, tt_line *line) {
    do {
        TT_TRY(tt_lines_next(lines, line));
        if (line->text) line->text = tt_trim(line->text);
    } while (line->text && !*line->text);
    return TUTTI_OK;
}

static tutti_status take_entry_lines(tt_lines *lines, tutti_path file, tt_tolerance *tolerance,
                                     tt_line_taker *take, void *user) {
    for (;;) {
        tt_line line;
        TT_TRY(tt_error_at(file.origin, tt_next_filled_line(lines, &line)));
        if (!line.text) return TUTTI_OK;
        TT_TRY(tt_reject(tolerance, tt_error_at_line(file.path, line.number, take(&line, user))));
    }
}

tutti_status tt_take_lines(tt_lines *lines, tutti_path file, tt_line_taker *take, void *user) {
    return take_entry_lines(lines, file, &(tt_tolerance){0}, take, user);
}

tutti_status tt_each_entry_line(tutti_path file, tt_tolerance *tolerance, tt_line_taker *take,
                                void *user) {
    tt_lines *lines = NULL;
    TT_TRY(tt_error_at(file.origin, tt_lines_open(file.path, &lines)));
    tutti_status status = take_entry_lines(lines, file, tolerance, take, user);
    tt_lines_close(lines);
    return status;
}

tutti_status tt_each_line(tutti_path file, tt_line_taker *take, void *user) {
    return tt_each_entry_line(file, &(tt_tolerance){0}, take, user);
}

/* Up to 15 digits and their power of ten are both exact, so one division rounds correctly. That
 * covers nearly every number in a corpus, several times faster than strtod. */
static bool parse_short_decimal(const char *word, double *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = word + (*word == '-'), *point = NULL;
    uint64_t digits = 0;
    size_t n_digits = 0;
    for (; *at; at++) {
        if (*at == '.' && !point) {
            point = at;
            continue;
        }
        if (*at < '0' || *at > '9' || ++n_digits == TT_COUNT(powers)) return false;
        digits = 10 * digits + (uint64_t)(*at - '0');
    }
    double size = (double)digits / powers[point ? at - point - 1 : 0];
    *value = *word == '-' ? -size : size;
    return n_digits > 0;
}

bool tt_parse_decimal(const char *word, double *value) {
    if (parse_short_decimal(word, value)) return true;
    return !word[strspn(word, "0123456789+-.eE")] && tt_parse_real(word, value) && isfinite(*value);
}

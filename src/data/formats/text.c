#include "data/formats/text.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* Reading this far is cheaper than a seek, which drops the buffer. */
enum { NEAR_BYTES = 32 * 1024 };

tutti_status tt_next_filled_line(tt_lines *lines, tt_line *line) {
    do {
        TT_TRY(tt_lines_next(lines, line));
        if (line->text) line->text = tt_trim(line->text);
    } while (line->text && !*line->text);
    return TUTTI_OK;
}

tutti_status tt_take_lines(tt_lines *lines, tutti_path file, tt_line_taker *take, void *user) {
    for (;;) {
        tt_line line;
        TT_TRY(tt_error_at(file.origin, tt_next_filled_line(lines, &line)));
        if (!line.text) return TUTTI_OK;
        TT_TRY(tt_error_at_line(file.path, line.number, take(&line, user)));
    }
}

tutti_status tt_each_line(tutti_path file, tt_line_taker *take, void *user) {
    tt_lines *lines = NULL;
    TT_TRY(tt_error_at(file.origin, tt_lines_open(file.path, &lines)));
    tutti_status status = tt_take_lines(lines, file, take, user);
    tt_lines_close(lines);
    return status;
}

tutti_status tt_fail_changed(const tt_source *source, const tt_entry *entry) {
    return TT_BAD_LINE(tt_source_list(source, entry), entry->line,
                       "the file has changed since the reader opened it");
}

tutti_status tt_check_reread(const tt_source *source, const tt_entry *entry, tutti_status status,
                             bool has_its_length) {
    if (status == TUTTI_ERR_MEMORY) return status;
    return status == TUTTI_OK && has_its_length ? TUTTI_OK : tt_fail_changed(source, entry);
}

static tutti_status reread(tt_rereader *rereader, const tt_source *source, const tt_entry *entry) {
    const char *path = tt_source_list(source, entry);
    tt_line *line = &rereader->line;
    if (rereader->path != path) {
        tt_lines_close(rereader->lines);
        *rereader = (tt_rereader){.path = path};
        TT_TRY(tt_lines_open(path, &rereader->lines));
    }
    if (!line->text || entry->offset <= line->offset || entry->offset > line->offset + NEAR_BYTES)
        TT_TRY(tt_lines_seek(rereader->lines, entry->offset, entry->line));
    do
        TT_TRY(tt_next_filled_line(rereader->lines, line));
    while (line->text && line->offset < entry->offset);
    return line->text && line->offset == entry->offset ? TUTTI_OK : tt_fail_changed(source, entry);
}

tutti_status tt_reread_entries(tt_source *source, const uint32_t *entries, size_t n_entries,
                               tt_frames *fields, tt_notifier notifier) {
    (void)notifier;
    tt_rereader text = {0};
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < n_entries && status == TUTTI_OK; i++) {
        const tt_entry *entry = &source->entries.items[entries[i]];
        status = reread(&text, source, entry);
        if (status == TUTTI_OK) status = source->format->read_entry(source, entry, &text, fields);
    }
    tt_lines_close(text.lines);
    return status;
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

#include "base/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"

enum { BUFFER_BYTES = 64 * 1024, LONGEST_LINE = 256 * 1024 * 1024 };

struct tt_lines {
    FILE *stream;
    bool owns_stream;
    char *path;
    tt_encoding encoding;
    tt_text line;
    uint64_t number;        /* of the line last returned */
    uint64_t buffer_offset; /* of buffer[0] in the file */
    size_t next, filled;
    unsigned char buffer[BUFFER_BYTES];
};

/* Tries to have `wanted` unread bytes in the buffer; false if the file ends sooner. */
static bool fill(tt_lines *lines, size_t wanted) {
    size_t left = lines->filled - lines->next;
    if (left >= wanted) return true;
    memmove(lines->buffer, lines->buffer + lines->next, left);
    lines->buffer_offset += lines->next;
    lines->next = 0;
    lines->filled = left + fread(lines->buffer + left, 1, BUFFER_BYTES - left, lines->stream);
    return lines->filled >= wanted;
}

static tutti_status cannot_open(const char *path) {
    return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", path, strerror(errno));
}

tutti_status tt_lines_borrow(FILE *stream, const char *name, tt_lines **lines) {
    *lines = NULL;
    tt_lines *opened = calloc(1, sizeof *opened);
    if (!opened) return TT_NO_MEMORY();
    opened->stream = stream;
    opened->path = strdup(name);
    if (fill(opened, 2)) opened->encoding = tt_encoding_of(opened->buffer);
    if (!opened->path || ferror(stream)) {
        tutti_status status = cannot_open(name);
        tt_lines_close(opened);
        return status;
    }
    *lines = opened;
    return TUTTI_OK;
}

tutti_status tt_lines_open(const char *path, tt_lines **lines) {
    *lines = NULL;
    FILE *stream = fopen(path, "rbe");
    if (!stream) return cannot_open(path);
    tutti_status status = tt_lines_borrow(stream, path, lines);
    if (*lines)
        (*lines)->owns_stream = true;
    else
        fclose(stream);
    return status;
}

void tt_lines_close(tt_lines *lines) {
    if (!lines) return;
    if (lines->owns_stream) fclose(lines->stream);
    tt_text_free(&lines->line);
    free(lines->path);
    free(lines);
}

static size_t unit_bytes(const tt_lines *lines) {
    return lines->encoding == TT_UTF8 ? 1 : 2;
}

/* The next code unit, or -1 at the end of the file. */
static int32_t peek(tt_lines *lines) {
    if (!fill(lines, unit_bytes(lines))) return -1;
    return tt_code_unit(lines->encoding, lines->buffer + lines->next);
}

static void take_utf16_character(tt_lines *lines) {
    int32_t unit = peek(lines);
    lines->next += 2;
    if (tt_append_utf16(&lines->line, unit, peek(lines))) lines->next += 2;
}

static void take_utf8_run(tt_lines *lines) {
    const char *start = (const char *)lines->buffer + lines->next;
    size_t length = 0, available = lines->filled - lines->next;
    while (length < available && start[length] && start[length] != '\n' && start[length] != '\r')
        length++;
    tt_text_append(&lines->line, start, length);
    lines->next += length;
}

static bool take_if(tt_lines *lines, int32_t unit) {
    if (peek(lines) != unit) return false;
    lines->next += unit_bytes(lines);
    return true;
}

static tutti_status refuse(const tt_lines *lines, const char *cause) {
    return TT_FAIL(TUTTI_ERR_DATA, "%s:%" PRIu64 ": %s", lines->path, lines->number, cause);
}

static tutti_status take_line(tt_lines *lines) {
    for (int32_t unit = peek(lines); unit != -1 && unit != '\n' && unit != '\r';
         unit = peek(lines)) {
        if (unit == 0) return refuse(lines, "this is binary data, where text was expected");
        if (lines->line.length > LONGEST_LINE) return refuse(lines, "the line is over 256 MiB");
        if (lines->encoding == TT_UTF8)
            take_utf8_run(lines);
        else
            take_utf16_character(lines);
        TT_TRY(tt_text_status(&lines->line));
    }
    take_if(lines, '\r');
    take_if(lines, '\n');
    tt_text_append(&lines->line, "", 0);
    return tt_text_status(&lines->line);
}

tutti_status tt_lines_next(tt_lines *lines, tt_line *line) {
    *line = (tt_line){.number = lines->number, .offset = lines->buffer_offset + lines->next};
    bool at_end = peek(lines) == -1;
    if (!at_end) {
        line->number = ++lines->number;
        tt_text_clear(&lines->line);
        TT_TRY(take_line(lines));
    }
    if (ferror(lines->stream)) return refuse(lines, strerror(errno));
    if (at_end) return TUTTI_OK;
    /* Joining files with cat leaves byte-order marks on later lines too. */
    size_t mark = strncmp(lines->line.bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    line->text = lines->line.bytes + mark;
    line->length = lines->line.length - mark;
    return TUTTI_OK;
}

tutti_status tt_lines_seek(tt_lines *lines, uint64_t offset, uint64_t number) {
    lines->number = number - 1;
    lines->buffer_offset = offset;
    lines->next = lines->filled = 0;
    if (fseeko(lines->stream, (off_t)offset, SEEK_SET) == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "cannot seek in %s: %s", lines->path, strerror(errno));
}

char *tt_trim(char *text) {
    while (tt_is_blank(*text))
        text++;
    size_t length = strlen(text);
    while (length && tt_is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

char *tt_next_word(char **cursor) {
    char *word = *cursor + strspn(*cursor, " \t");
    if (!*word) return NULL;
    char *end = word + strcspn(word, " \t");
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

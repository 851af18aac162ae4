/* Text files, line by line, as people save them: LF, CRLF or CR, with or without a last newline,
 * in UTF-8 (with or without a byte-order mark) or UTF-16. Every text format is read through this.
 */
#ifndef TUTTI_BASE_LINES_H
#define TUTTI_BASE_LINES_H

#include <stdio.h>

#include "base/error.h"

typedef struct tt_lines tt_lines;

typedef struct tt_line {
    char *text; /* UTF-8, without its line end; NULL at the end of the file. May be changed. */
    size_t length;
    uint64_t number; /* from 1 */
    uint64_t offset; /* of its first byte in the file */
} tt_line;

TT_MUST_USE tutti_status tt_lines_open(const char *path, tt_lines **lines);
/* Reads from a stream that stays the caller's. `name` is for messages. */
TT_MUST_USE tutti_status tt_lines_borrow(FILE *stream, const char *name, tt_lines **lines);
void tt_lines_close(tt_lines *lines);

/* The line is valid until the next call. Fails on binary data and on a line over 256 MiB. */
TT_MUST_USE tutti_status tt_lines_next(tt_lines *lines, tt_line *line);
/* Makes the line that had this offset and number the next one. */
TT_MUST_USE tutti_status tt_lines_seek(tt_lines *lines, uint64_t offset, uint64_t number);

static inline bool tt_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Cuts the blanks off both ends, in place. */
char *tt_trim(char *text);
/* Ends and returns the next blank-separated word, moving `*cursor` past it. NULL if none is left.
 */
char *tt_next_word(char **cursor);

#endif

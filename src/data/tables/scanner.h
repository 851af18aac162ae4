/* The bytes of an archive, through a buffer that grows only as far as there are bytes to fill it.
 * A header that lies can therefore cause no large allocation. */
#ifndef TUTTI_DATA_TABLES_SCANNER_H
#define TUTTI_DATA_TABLES_SCANNER_H

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/unicode.h"

/* A zeroed scanner is closed. */
typedef struct tt_scanner {
    FILE *stream; /* borrowed, and read only forwards; NULL for a plain file */
    int descriptor;
    bool has_descriptor;
    uint64_t size; /* UINT64_MAX for a stream */

    TT_ARRAY(uint8_t) buffer;
    uint64_t buffer_offset;
    size_t next, ahead; /* the second is how much to read beyond what is asked for */
    int error;          /* an errno value, which makes the bytes seem to end */

    tt_encoding encoding;
    uint64_t n_lines; /* that have been passed; a binary object counts as one */
} tt_scanner;

TT_MUST_USE tutti_status tt_scanner_open(tt_scanner *scanner, const char *plain_file);
void tt_scanner_borrow(tt_scanner *scanner, FILE *stream);
/* Reads the rest of the stream into the buffer, and lets go of it. */
void tt_scanner_swallow(tt_scanner *scanner);
void tt_scanner_close(tt_scanner *scanner);

static inline uint64_t tt_scanner_tell(const tt_scanner *scanner) {
    return scanner->buffer_offset + scanner->next;
}

/* False beyond the end, or backwards in a stream. */
bool tt_scanner_seek(tt_scanner *scanner, uint64_t offset);
/* The slow part of tt_scanner_look. */
bool tt_scanner_fill(tt_scanner *scanner, size_t size);

/* The next bytes, valid until the next call; NULL if there are fewer. */
static inline const uint8_t *tt_scanner_look(tt_scanner *scanner, size_t size) {
    bool has_them = scanner->buffer.items && scanner->buffer.count - scanner->next >= size;
    return has_them || tt_scanner_fill(scanner, size) ? scanner->buffer.items + scanner->next
                                                      : NULL;
}

/* The same, and passes them. */
static inline const uint8_t *tt_scanner_take(tt_scanner *scanner, size_t size) {
    const uint8_t *bytes = tt_scanner_look(scanner, size);
    if (bytes) scanner->next += size;
    return bytes;
}

/* Whether the binary data here starts with a string literal, which may hold zeros. */
#define TT_SCANNER_SEES(scanner, mark)                                                             \
    ((scanner)->encoding == TT_UTF8 && tt_scanner_look(scanner, sizeof(mark) - 1) &&               \
     memcmp(tt_scanner_look(scanner, 1), mark, sizeof(mark) - 1) == 0)

/* Fails if reading has. */
TT_MUST_USE tutti_status tt_scanner_status(const tt_scanner *scanner);
/* That failure, or else one that says that the data ends inside `what`. */
TT_MUST_USE tutti_status tt_scanner_fail_short(const tt_scanner *scanner, const char *what);

/* Text, by code units. */
enum { TT_END_OF_TEXT = -1 };

/* Changes to UTF-16 if the next bytes are in it. */
void tt_scanner_detect_encoding(tt_scanner *scanner);
int32_t tt_scanner_peek(tt_scanner *scanner);
/* Passes this unit if it is next. */
bool tt_scanner_pass(tt_scanner *scanner, int32_t unit);
void tt_scanner_pass_blanks(tt_scanner *scanner);
/* Passes the blanks and the LF, CRLF or CR that end a line; false if more stands on it. */
bool tt_scanner_pass_line_end(tt_scanner *scanner);
/* Passes blanks, line ends and byte-order marks. */
void tt_scanner_pass_space(tt_scanner *scanner);
/* Reads up to a space or a control character, or also a bracket, as UTF-8. False if too long. */
bool tt_scanner_word(tt_scanner *scanner, bool ends_at_bracket, size_t longest, tt_text *word);

#endif

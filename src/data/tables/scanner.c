#include "data/tables/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a jump only a header may be wanted. The longer reading goes straight on, the more it takes.
 */
enum { LEAST_AHEAD = 4096, MOST_AHEAD = 1 << 20 };

tutti_status tt_scanner_open(tt_scanner *scanner, const char *plain_file) {
    *scanner = (tt_scanner){.descriptor = open(plain_file, O_RDONLY | O_CLOEXEC)};
    scanner->has_descriptor = scanner->descriptor >= 0;
    struct stat info;
    if (!scanner->has_descriptor || fstat(scanner->descriptor, &info) != 0)
        return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", plain_file, strerror(errno));
    scanner->size = (uint64_t)info.st_size;
    return TUTTI_OK;
}

void tt_scanner_borrow(tt_scanner *scanner, FILE *stream) {
    *scanner = (tt_scanner){.stream = stream, .size = UINT64_MAX};
}

void tt_scanner_close(tt_scanner *scanner) {
    if (scanner->has_descriptor) close(scanner->descriptor);
    free(scanner->buffer.items);
    *scanner = (tt_scanner){0};
}

/* Appends up to `size` bytes to the buffer; false if none came. */
static bool read_more(tt_scanner *s, size_t size) {
    if (TT_RESERVE(&s->buffer, s->buffer.count + size) != TUTTI_OK) s->error = ENOMEM;
    if (s->error) return false;
    uint8_t *to = s->buffer.items + s->buffer.count;
    ssize_t n_read = 0;
    do
        n_read = s->stream
                     ? (ssize_t)fread(to, 1, size, s->stream)
                     : pread(s->descriptor, to, size, (off_t)(s->buffer_offset + s->buffer.count));
    while (n_read < 0 && errno == EINTR);
    if (n_read < 0) s->error = errno;
    if (n_read > 0) s->buffer.count += (size_t)n_read;
    return n_read > 0;
}

void tt_scanner_swallow(tt_scanner *s) {
    while (read_more(s, LEAST_AHEAD)) {
    }
    s->size = s->buffer_offset + s->buffer.count;
    s->stream = NULL;
}

bool tt_scanner_fill(tt_scanner *s, size_t size) {
    if (size > s->size - tt_scanner_tell(s)) return false;
    s->buffer.count -= s->next;
    if (s->buffer.items) memmove(s->buffer.items, s->buffer.items + s->next, s->buffer.count);
    s->buffer_offset += s->next;
    s->next = 0;
    s->ahead = tt_min(tt_max(2 * s->ahead, LEAST_AHEAD), MOST_AHEAD);
    while (s->buffer.count < size) {
        size_t missing = s->stream ? 0 : size - s->buffer.count;
        if (!read_more(s, tt_max(missing, s->ahead))) return false;
    }
    if (TT_RESERVE(&s->buffer, 1) != TUTTI_OK) s->error = ENOMEM;
    return s->buffer.items != NULL;
}

bool tt_scanner_seek(tt_scanner *s, uint64_t offset) {
    if (offset > s->size || (s->stream && offset < s->buffer_offset)) return false;
    while (s->stream && offset - s->buffer_offset > s->buffer.count) {
        s->next = s->buffer.count;
        if (!tt_scanner_fill(s, 1)) return false;
    }
    if (offset < s->buffer_offset || offset - s->buffer_offset > s->buffer.count) {
        s->buffer_offset = offset;
        s->buffer.count = s->ahead = 0;
    }
    s->next = (size_t)(offset - s->buffer_offset);
    return true;
}

tutti_status tt_scanner_status(const tt_scanner *scanner) {
    if (scanner->error == ENOMEM) return TT_NO_MEMORY();
    if (!scanner->error) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "cannot read: %s", strerror(scanner->error));
}

tutti_status tt_scanner_fail_short(const tt_scanner *scanner, const char *what) {
    TT_TRY(tt_scanner_status(scanner));
    return TT_FAIL(TUTTI_ERR_DATA, "the data ends inside %s; the file is cut short or damaged",
                   what);
}

void tt_scanner_detect_encoding(tt_scanner *scanner) {
    const uint8_t *start = scanner->encoding == TT_UTF8 ? tt_scanner_look(scanner, 2) : NULL;
    if (start && memcmp(start, "\0B", 2) != 0) scanner->encoding = tt_encoding_of(start);
}

static size_t unit_bytes(const tt_scanner *scanner) {
    return scanner->encoding == TT_UTF8 ? 1 : 2;
}

int32_t tt_scanner_peek(tt_scanner *scanner) {
    const uint8_t *at = tt_scanner_look(scanner, unit_bytes(scanner));
    return at ? tt_code_unit(scanner->encoding, at) : TT_END_OF_TEXT;
}

bool tt_scanner_pass(tt_scanner *scanner, int32_t unit) {
    if (tt_scanner_peek(scanner) != unit) return false;
    scanner->next += unit_bytes(scanner);
    return true;
}

void tt_scanner_pass_blanks(tt_scanner *scanner) {
    while (tt_scanner_pass(scanner, ' ') || tt_scanner_pass(scanner, '\t')) {
    }
}

bool tt_scanner_pass_line_end(tt_scanner *scanner) {
    tt_scanner_pass_blanks(scanner);
    bool has_return = tt_scanner_pass(scanner, '\r');
    bool has_ended = tt_scanner_pass(scanner, '\n') || has_return;
    scanner->n_lines += has_ended;
    return has_ended;
}

static bool pass_mark(tt_scanner *scanner) {
    if (scanner->encoding != TT_UTF8) return tt_scanner_pass(scanner, 0xFEFF);
    const uint8_t *at = tt_scanner_look(scanner, 3);
    return at && memcmp(at, "\xEF\xBB\xBF", 3) == 0 && tt_scanner_take(scanner, 3);
}

void tt_scanner_pass_space(tt_scanner *scanner) {
    while (tt_scanner_pass_line_end(scanner) || pass_mark(scanner)) {
    }
}

bool tt_scanner_word(tt_scanner *scanner, bool ends_at_bracket, size_t longest, tt_text *word) {
    tt_text_clear(word);
    for (int32_t unit; (unit = tt_scanner_peek(scanner)) > ' ';) {
        if (ends_at_bracket && (unit == '[' || unit == ']')) break;
        if (word->length >= longest) return false;
        scanner->next += unit_bytes(scanner);
        if (scanner->encoding == TT_UTF8)
            tt_text_append(word, &(char){(char)unit}, 1);
        else if (tt_append_utf16(word, unit, tt_scanner_peek(scanner)))
            scanner->next += 2;
    }
    return true;
}

#include "quote.h"

#include <stdbool.h>
#include <string.h>

/* The length of the UTF-8 character at `at`, or 0 if there is no valid one. */
static size_t character_length(const unsigned char *at) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80) return 1;
    if (*at < 0xC0 || *at > 0xF4) return 0;
    size_t length = *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    unsigned point = *at & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (at[i] & 0x3F);
    }
    return point >= least[length] && point <= 0x10FFFF && point >> 11 != 0xD800 >> 11 ? length : 0;
}

void print_quoted(const char *text) {
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = character_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\')
            printf("\\u%04x", length ? *at : 0xFFFD);
        else
            fwrite(at, 1, length, stdout);
        at += length ? length : 1;
    }
    putchar('"');
}

void print_shell_word(FILE *stream, const char *word) {
    bool is_plain = *word && !strpbrk(word, " \t\n\r'\"\\$`!&|;<>()[]{}*?#~");
    if (!is_plain) fputc('\'', stream);
    for (const char *at = word; *at; at++) {
        if (*at == '\'') fputs("'\\'", stream);
        fputc(*at, stream);
    }
    if (!is_plain) fputc('\'', stream);
}

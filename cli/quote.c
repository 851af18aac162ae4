#include "quote.h"

#include <stdbool.h>
#include <string.h>

#include "tools.h"

void print_quoted(const char *text) {
    putchar('"');
    for (; *text; text += tt_character_length(text)) {
        if (tt_starts_malformed(text))
            fputs("\\ufffd", stdout);
        else if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            printf("\\u%04x", *text);
        else
            fwrite(text, 1, tt_character_length(text), stdout);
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

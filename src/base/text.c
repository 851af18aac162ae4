#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

void tt_text_append(tt_text *text, const char *bytes, size_t length) {
    if (tt_array_reserve(&text->bytes, &text->capacity, text->length + length + 1, 1) != TUTTI_OK) {
        text->out_of_memory = true;
        return;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void tt_text_format(tt_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *piece = NULL;
    int length = vasprintf(&piece, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->out_of_memory = true;
        return;
    }
    tt_text_append(text, piece, (size_t)length);
    free(piece);
}

void tt_text_clear(tt_text *text) {
    text->length = 0;
    if (text->bytes) text->bytes[0] = '\0';
}

const char *tt_text_string(const tt_text *text) {
    return text->bytes ? text->bytes : "";
}

tutti_status tt_text_status(const tt_text *text) {
    return text->out_of_memory ? TT_NO_MEMORY() : TUTTI_OK;
}

void tt_text_free(tt_text *text) {
    free(text->bytes);
    *text = (tt_text){0};
}

const char *tt_text_keep(tt_text *text, tt_arena *arena) {
    const char *copy = text->out_of_memory ? NULL : tt_arena_string(arena, tt_text_string(text));
    tt_text_free(text);
    return copy;
}

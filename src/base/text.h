/* A growing string. Appending cannot fail; check tt_text_status() once, at the end. */
#ifndef TUTTI_BASE_TEXT_H
#define TUTTI_BASE_TEXT_H

#include "base/arena.h"

typedef struct tt_text {
    char *bytes;
    size_t length, capacity;
    bool out_of_memory;
} tt_text;

void tt_text_append(tt_text *text, const char *bytes, size_t length);
void tt_text_format(tt_text *text, const char *format, ...) TT_PRINTF(2, 3);
void tt_text_clear(tt_text *text);
/* Never NULL. */
const char *tt_text_string(const tt_text *text);
TT_MUST_USE tutti_status tt_text_status(const tt_text *text);
void tt_text_free(tt_text *text);
/* Frees it, and returns a copy in the arena; NULL if memory has run out. */
const char *tt_text_keep(tt_text *text, tt_arena *arena);

#endif

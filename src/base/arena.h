/* Memory that is freed all at once, with its owner. A zeroed arena is ready to use. */
#ifndef TUTTI_BASE_ARENA_H
#define TUTTI_BASE_ARENA_H

#include <stdarg.h>

#include "base/error.h"

typedef struct tt_arena {
    struct tt_arena_block *newest;
} tt_arena;

/* Each returns NULL when memory runs out. New memory is zeroed. */
void *tt_arena_alloc(tt_arena *arena, size_t count, size_t size);
void *tt_arena_copy(tt_arena *arena, const void *source, size_t count, size_t size);
char *tt_arena_string(tt_arena *arena, const char *text);
char *tt_arena_substring(tt_arena *arena, const char *text, size_t length);
char *tt_arena_format(tt_arena *arena, const char *format, ...) TT_PRINTF(2, 3);
char *tt_arena_vformat(tt_arena *arena, const char *format, va_list arguments) TT_PRINTF(2, 0);

#define TT_ARENA_NEW(arena, type, count) ((type *)tt_arena_alloc(arena, count, sizeof(type)))

void tt_arena_free(tt_arena *arena);

#endif

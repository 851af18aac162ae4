#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum { BLOCK_BYTES = 32 * 1024 };

struct tt_arena_block {
    struct tt_arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
};

static void *take(tt_arena *arena, size_t bytes, size_t alignment) {
    struct tt_arena_block *block = arena->newest;
    size_t start = block ? tt_round_up(block->used, alignment) : 0;
    if (!block || start + bytes > block->capacity) {
        size_t capacity = tt_max(bytes, BLOCK_BYTES);
        block = calloc(1, sizeof *block + capacity);
        if (!block) return NULL;
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
        start = 0;
    }
    block->used = start + bytes;
    return block->bytes + start;
}

void *tt_arena_alloc(tt_arena *arena, size_t count, size_t size) {
    if (size && count > PTRDIFF_MAX / size) return NULL;
    return take(arena, count * size, alignof(max_align_t));
}

void *tt_arena_copy(tt_arena *arena, const void *source, size_t count, size_t size) {
    void *copy = tt_arena_alloc(arena, count, size);
    if (copy && count) memcpy(copy, source, count * size);
    return copy;
}

char *tt_arena_string(tt_arena *arena, const char *text) {
    return tt_arena_substring(arena, text, strlen(text));
}

char *tt_arena_substring(tt_arena *arena, const char *text, size_t length) {
    char *copy = take(arena, length + 1, 1);
    if (copy) memcpy(copy, text, length);
    return copy;
}

char *tt_arena_format(tt_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tt_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *tt_arena_vformat(tt_arena *arena, const char *format, va_list arguments) {
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) return NULL;
    char *copy = tt_arena_substring(arena, text, (size_t)length);
    free(text);
    return copy;
}

void tt_arena_free(tt_arena *arena) {
    while (arena->newest) {
        struct tt_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

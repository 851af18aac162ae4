#include "data/keys.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct tt_table_slot {
    const char *key;
    uint32_t value, repeat;
};

const char *tt_base_name(const char *path) {
    const char *base = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\') base = at + 1;
    return base;
}

static const char *last_dot(const char *name) {
    const char *base = tt_base_name(name), *dot = strrchr(base, '.');
    return dot == base ? NULL : dot;
}

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_extension(const char *text) {
    return strspn(text, LETTERS) > 0 && !text[strspn(text, LETTERS "0123456789")];
}

size_t tt_key_length(const char *name) {
    const char *dot = last_dot(name);
    return dot && is_extension(dot + 1) ? (size_t)(dot - name) : strlen(name);
}

size_t tt_other_key_length(const char *name) {
    const char *dot = last_dot(name);
    if (!dot) return 0;
    return is_extension(dot + 1) ? strlen(name) : (size_t)(dot - name);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct tt_table_slot *probe(const tt_table *table, const char *key) {
    for (size_t at = XXH3_64bits(key, strlen(key));; at++) {
        struct tt_table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0) return slot;
    }
}

static tutti_status grow(tt_table *table) {
    tt_table grown = {.count = table->count,
                      .capacity = table->capacity ? 2 * table->capacity : 64};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return TT_NO_MEMORY();
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key) *probe(&grown, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = grown;
    return TUTTI_OK;
}

tutti_status tt_table_add(tt_table *table, const char *key, uint32_t value, uint32_t *earlier) {
    if (3 * table->count >= 2 * table->capacity) TT_TRY(grow(table));
    struct tt_table_slot *slot = probe(table, key);
    if (earlier) *earlier = slot->key ? slot->value : TT_ABSENT;
    if (!slot->key) {
        *slot = (struct tt_table_slot){key, value, TT_ABSENT};
        table->count++;
    } else if (slot->repeat == TT_ABSENT) {
        slot->repeat = value;
    }
    return TUTTI_OK;
}

uint32_t tt_table_find(const tt_table *table, const char *key) {
    const struct tt_table_slot *slot = table->count ? probe(table, key) : NULL;
    return slot && slot->key ? slot->value : TT_ABSENT;
}

uint32_t tt_table_find_repeat(const tt_table *table, const char *key) {
    const struct tt_table_slot *slot = table->count ? probe(table, key) : NULL;
    return slot && slot->key ? slot->repeat : TT_ABSENT;
}

void tt_table_free(tt_table *table) {
    free(table->slots);
    *table = (tt_table){0};
}

/* Hashes that are built up piece by piece. Each step takes the hash so far. */
#ifndef TUTTI_DATA_HASH_H
#define TUTTI_DATA_HASH_H

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline uint64_t tt_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, hash);
}

static inline uint64_t tt_hash_number(uint64_t hash, uint64_t number) {
    return tt_hash_bytes(hash, &number, sizeof number);
}

/* NULL differs from every text. */
static inline uint64_t tt_hash_text(uint64_t hash, const char *text) {
    return tt_hash_bytes(hash, text, text ? strlen(text) + 1 : 0);
}

#endif

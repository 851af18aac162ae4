#include "backend/codec.h"

#include <string.h>

size_t tt_message_size(tt_code code, size_t rows, size_t cols) {
    if (code.format == TT_FORMAT_BF16) return cols * sizeof(uint16_t);
    if (code.format == TT_FORMAT_QUANTA) return tt_map_words(cols) * sizeof(uint32_t);
    return (TT_LEVEL_ROWS + tt_divide_up(rows * code.bits, TT_WORD_BITS)) * cols * sizeof(uint32_t);
}

/* Returns the length of the list, or that of the map if a list will not do. */
static size_t list_quanta(const uint32_t *map, size_t n_words, uint32_t *list) {
    size_t count = 0;
    for (size_t i = 0; i < n_words; i++) {
        uint32_t plus = (uint16_t)map[i], minus = map[i] >> TT_MAP_VALUES;
        if (plus & minus) return n_words;
        for (uint32_t left = plus | minus; left; left &= left - 1) {
            if (count == n_words) return n_words;
            unsigned bit = (unsigned)__builtin_ctz(left);
            list[count++] = (uint32_t)(i * TT_MAP_VALUES + bit) | (minus >> bit & 1) * TT_MINUS;
        }
    }
    return count;
}

size_t tt_quanta_shorten(const uint32_t *map, size_t n_values, uint32_t *message) {
    size_t n_words = tt_map_words(n_values);
    size_t count = n_values <= TT_MINUS ? list_quanta(map, n_words, message) : n_words;
    if (count == n_words) memcpy(message, map, n_words * sizeof *map);
    return count * sizeof *message;
}

size_t tt_quanta_count(tt_bytes message, size_t n_values) {
    const uint32_t *words = message.data;
    size_t n_words = message.size / sizeof *words, count = 0;
    if (!tt_quanta_are_mapped(message, n_values)) return n_words;
    for (size_t i = 0; i < n_words; i++)
        count += (size_t)__builtin_popcount(words[i]);
    return count;
}

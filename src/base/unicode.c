#include "base/unicode.h"

#include <string.h>

#include "base/array.h"

/* Without a mark, UTF-16 shows in the zero half of its first character. */
tt_encoding tt_encoding_of(const uint8_t start[2]) {
    if ((start[0] == 0xFF && start[1] == 0xFE) || (start[0] && !start[1])) return TT_UTF16_LITTLE;
    if ((start[0] == 0xFE && start[1] == 0xFF) || (!start[0] && start[1])) return TT_UTF16_BIG;
    return TT_UTF8;
}

static void append_utf8(tt_text *text, uint32_t point) {
    static const unsigned char lead[] = {0, 0x00, 0xC0, 0xE0, 0xF0};
    size_t length = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3F));
    bytes[0] = (char)(lead[length] | point);
    tt_text_append(text, bytes, length);
}

bool tt_append_utf16(tt_text *text, int32_t unit, int32_t following) {
    bool is_pair = (unit & 0xFC00) == 0xD800 && (following & 0xFC00) == 0xDC00;
    if (is_pair) unit = 0x10000 + ((unit & 0x3FF) << 10) + (following & 0x3FF);
    append_utf8(text, (uint32_t)unit);
    return is_pair;
}

size_t tt_character_length(const char *text) {
    uint8_t lead = (uint8_t)*text;
    size_t length = lead >= 0xF8 ? 1 : 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
    for (size_t i = 1; i < length; i++)
        if (((uint8_t)text[i] & 0xC0) != 0x80) return 1;
    if (length == 1) return 1;
    unsigned start = (unsigned)lead << 8 | (uint8_t)text[1];
    bool is_too_long =
        lead < 0xC2 || (lead == 0xE0 && start < 0xE0A0) || (lead == 0xF0 && start < 0xF090);
    bool is_no_character = (lead == 0xED && start >= 0xEDA0) || start >= 0xF490;
    return is_too_long || is_no_character ? 1 : length;
}

size_t tt_wide_blank_length(const char *text) {
    static const char *const blanks[] = {"\u00A0", "\u2000", "\u2001", "\u2002", "\u2003",
                                         "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
                                         "\u2009", "\u200A", "\u202F", "\u205F", "\u3000"};
    for (size_t i = 0; i < TT_COUNT(blanks) && (uint8_t)*text >= 0x80; i++)
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0) return strlen(blanks[i]);
    return 0;
}

char *tt_find_wide_blank(const char *text, size_t *length) {
    for (char *at = strpbrk(text, "\xC2\xE2\xE3"); at; at = strpbrk(at + 1, "\xC2\xE2\xE3")) {
        *length = tt_wide_blank_length(at);
        if (*length) return at;
    }
    return NULL;
}

/* The encodings in which people save text. */
#ifndef TUTTI_BASE_UNICODE_H
#define TUTTI_BASE_UNICODE_H

#include "base/text.h"

typedef enum tt_encoding { TT_UTF8, TT_UTF16_LITTLE, TT_UTF16_BIG } tt_encoding;

/* From a text's first two bytes. */
tt_encoding tt_encoding_of(const uint8_t start[2]);

static inline int32_t tt_code_unit(tt_encoding encoding, const uint8_t *at) {
    if (encoding == TT_UTF8) return at[0];
    return encoding == TT_UTF16_BIG ? at[0] << 8 | at[1] : at[1] << 8 | at[0];
}

/* Appends a character as UTF-8. True if the unit that follows was a part of it. */
bool tt_append_utf16(tt_text *text, int32_t unit, int32_t following);

/* The bytes of the UTF-8 character that starts a text which is not empty; 1 if it is malformed. */
size_t tt_character_length(const char *text);
static inline bool tt_starts_malformed(const char *text) {
    return (uint8_t)*text >= 0x80 && tt_character_length(text) == 1;
}

/* The first no-break, ideographic or other space beyond ASCII, and its length in bytes; or NULL. */
char *tt_find_wide_blank(const char *text, size_t *length);
/* The length of such a space at the start of a text, or 0. */
size_t tt_wide_blank_length(const char *text);

#endif

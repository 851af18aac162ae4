#include "report/markup.h"

#include <string.h>

#include "base/unicode.h"

static bool xml_can_hold(const char *at) {
    if ((unsigned char)*at < ' ') return *at == '\n' || *at == '\t';
    return !tt_starts_malformed(at) && strncmp(at, "\xEF\xBF\xBE", 3) != 0 &&
           strncmp(at, "\xEF\xBF\xBF", 3) != 0;
}

void tt_append_escaped(tt_text *markup, const char *text) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (; *text; text += tt_character_length(text)) {
        const char *found = strchr(special, *text);
        if (found || !xml_can_hold(text))
            tt_text_format(markup, "%s", found ? entities[found - special] : "\uFFFD");
        else
            tt_text_append(markup, text, tt_character_length(text));
    }
}

/* $Name$ stands for the text of the top-level key of that name. */
#ifndef TUTTI_CNTK_LANGUAGE_VARIABLES_H
#define TUTTI_CNTK_LANGUAGE_VARIABLES_H

#include "cntk/language/document.h"

/* Replaces the variables in a setting's text. Its lines stay where they were. */
void tt_variables_expand(tt_setting *setting);

/* Whether $name$ occurs from there on in the document's text, in a block that runs or not. */
bool tt_variables_mention_from(const tt_document *document, size_t start, const char *name);

static inline bool tt_variables_mention(const tt_document *document, const char *name) {
    return tt_variables_mention_from(document, 0, name);
}

#endif

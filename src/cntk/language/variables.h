/* $Name$ stands for the text of the top-level key of that name. */
#ifndef TUTTI_CNTK_LANGUAGE_VARIABLES_H
#define TUTTI_CNTK_LANGUAGE_VARIABLES_H

#include "cntk/language/document.h"

/* Replaces the variables in a setting's text. Its lines stay where they were. */
void tt_variables_expand(tt_setting *setting);

/* Whether $name$ occurs anywhere, in a block that runs or not. */
bool tt_variables_mention(const tt_document *document, const char *name);

#endif

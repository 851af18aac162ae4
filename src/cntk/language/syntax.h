/* Cuts text into the items of a block or the elements of an array, one level at a time. What lies
 * inside brackets only has to balance until something asks for it. */
#ifndef TUTTI_CNTK_LANGUAGE_SYNTAX_H
#define TUTTI_CNTK_LANGUAGE_SYNTAX_H

#include "cntk/language/document.h"

void tt_syntax_parse_top(tt_document *document);

/* Whether the text is one whole group in [ ] or { }. */
bool tt_syntax_is_block(const char *text);
/* Adds the items of a setting whose text is a block. */
void tt_syntax_parse_block(tt_block *block, const tt_setting *setting);

/* The setting's elements, with each `v*n` repeated. */
tt_setting_list tt_syntax_parse_array(const tt_setting *setting);

/* A copy without the blanks around it and, if it is one quoted group, without the quotes. */
const char *tt_syntax_unquote(tt_document *document, const char *start, const char *end);

#endif

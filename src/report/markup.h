/* Users' text inside HTML and XML. */
#ifndef TUTTI_REPORT_MARKUP_H
#define TUTTI_REPORT_MARKUP_H

#include "base/text.h"

/* Safe between tags and in a quoted attribute. What XML cannot hold, such as control characters and
 * bytes that are not UTF-8, becomes U+FFFD. */
void tt_append_escaped(tt_text *markup, const char *text);

#endif

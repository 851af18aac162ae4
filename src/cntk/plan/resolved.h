/* A config as one text that runs by itself: its includes read, its variables replaced and its
 * overrides merged. */
#ifndef TUTTI_CNTK_PLAN_RESOLVED_H
#define TUTTI_CNTK_PLAN_RESOLVED_H

#include "cntk/language/document.h"

/* After the plan has been made, which tells blocks of keys from other text in brackets. */
void tt_cntk_resolve(tt_document *document, tt_text *text);

#endif

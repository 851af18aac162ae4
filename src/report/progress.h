/* Events in the form of CNTK's ProgressPrinter, which users' scripts search for. */
#ifndef TUTTI_REPORT_PROGRESS_H
#define TUTTI_REPORT_PROGRESS_H

#include "base/text.h"
#include "tutti/events.h"

/* Appends the line, without its end; nothing for an event that has none. `tag` may be NULL. */
void tt_word_progress(tt_text *line, const tutti_event *event, const char *tag);

#endif

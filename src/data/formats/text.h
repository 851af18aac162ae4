/* What the text formats share. */
#ifndef TUTTI_DATA_FORMATS_TEXT_H
#define TUTTI_DATA_FORMATS_TEXT_H

#include "base/lines.h"
#include "data/source.h"

/* The next line that is not blank, trimmed. */
TT_MUST_USE tutti_status tt_next_filled_line(tt_lines *lines, tt_line *line);

/* Calls `take` on each such line. The file's origin goes before a failure to open it, and the path
 * and line number before a failure of `take`. */
typedef tutti_status tt_line_taker(tt_line *line, void *user);
TT_MUST_USE tutti_status tt_each_line(tutti_path file, tt_line_taker *take, void *user);
/* The same for lines that are open already. */
TT_MUST_USE tutti_status tt_take_lines(tt_lines *lines, tutti_path file, tt_line_taker *take,
                                       void *user);

/* The same for a list with an entry on each line, where a failure of `take` goes to tt_reject. */
TT_MUST_USE tutti_status tt_each_entry_line(tutti_path file, tt_tolerance *tolerance,
                                            tt_line_taker *take, void *user);

/* A finite decimal number that is the whole of `word`. */
bool tt_parse_decimal(const char *word, double *value);

#endif

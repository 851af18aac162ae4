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

/* Reads the entries of text files a second time. */
typedef struct tt_rereader {
    const char *path;
    tt_lines *lines;
    tt_line line; /* the last one read; keep it up to date */
} tt_rereader;

/* The `read` of a format that has a `read_entry`. */
TT_MUST_USE tutti_status tt_reread_entries(tt_source *source, const uint32_t *entries,
                                           size_t n_entries, tt_frames *fields,
                                           tt_notifier notifier);
/* The failure for an entry that is no longer what it was when its source was opened. */
tutti_status tt_fail_changed(const tt_source *source, const tt_entry *entry);
/* Gives that failure if parsing it again ended in an error of the data, or in another length. */
TT_MUST_USE tutti_status tt_check_reread(const tt_source *source, const tt_entry *entry,
                                         tutti_status status, bool has_its_length);

/* A finite decimal number that is the whole of `word`. */
bool tt_parse_decimal(const char *word, double *value);

#endif

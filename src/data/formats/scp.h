/* Scripts of HTK files. A line is `logical=physical[first,last]`, `logical=physical` or `physical`.
 */
#ifndef TUTTI_DATA_FORMATS_SCP_H
#define TUTTI_DATA_FORMATS_SCP_H

#include "base/text.h"
#include "data/inspect.h"
#include "data/source.h"

/* One line of a script. Its strings are reused from line to line. */
typedef struct tt_scp_line {
    tt_text key, other_key, path;
    bool has_range;
    uint64_t first, last; /* frames from 0, both included */
} tt_scp_line;

/* Puts `prefix` before the path if there is one, and otherwise the script's folder for `...`. */
TT_MUST_USE tutti_status tt_scp_parse(char *text, const char *script, const char *prefix,
                                      tt_scp_line *line);
void tt_scp_line_free(tt_scp_line *line);

extern const tt_format tt_scp_format;
TT_MUST_USE tutti_status tt_scp_walk(const char *path, const tt_visitor *visitor);

#endif

/* Opens the locations that a table names, one at a time. For a source's index they are made plain
 * files, and recorded. Otherwise they are only read through. */
#ifndef TUTTI_DATA_TABLES_OPENER_H
#define TUTTI_DATA_TABLES_OPENER_H

#include "data/io/location.h"
#include "data/io/spool.h"
#include "data/tables/scanner.h"

typedef struct tt_opener {
    tt_source *source; /* may be NULL */
    tt_spooler spooler;
    bool needs_files; /* without a folder to spool into, a stream will not do */

    tt_scanner scanner;
    uint32_t file; /* what it reads, among the source's; TT_ABSENT for a stream */

    tt_input *input;
    tt_text location; /* that is open, as it was written */
    tt_table recorded;
    tt_arena arena;
} tt_opener;

/* What to open for a location: its copy in the spool, or else itself. */
TT_MUST_USE tutti_status tt_opener_prepare(tt_opener *opener, const char *location,
                                           const char **path, uint32_t *file);
/* Puts the scanner at this offset of a location that `list`, which may be NULL, names. */
TT_MUST_USE tutti_status tt_opener_go(tt_opener *opener, const char *list, const char *location,
                                      uint64_t offset);
/* Closes the location. Returns `status`, or how its command or gzip failed. */
TT_MUST_USE tutti_status tt_opener_leave(tt_opener *opener, tutti_status status);
void tt_opener_free(tt_opener *opener);

#endif

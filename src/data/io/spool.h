/* Makes any location a plain file in which a reader can seek. A command's output or an unpacked
 * gzip is copied into the cache folder once, and found there by later runs and other workers. */
#ifndef TUTTI_DATA_IO_SPOOL_H
#define TUTTI_DATA_IO_SPOOL_H

#include <stdatomic.h>

#include "base/arena.h"
#include "base/notice.h"

/* Threads may share one. */
typedef struct tt_spooler {
    const char *folder; /* with NULL, only plain files are accepted */
    bool allow_commands;
    _Atomic uint64_t n_files, n_bytes; /* written, and not yet reported */
} tt_spooler;

/* `*path` is the location itself if that is a plain file, and otherwise lies in the arena. A copy
 * is made anew when the command, the working directory or any file of tt_location_each_file
 * changes. Standard input and pipes are copied once for each process. */
TT_MUST_USE tutti_status tt_spool(tt_spooler *spooler, const char *location, tt_arena *arena,
                                  const char **path);

/* Notes how much was written for this list, if anything was. */
void tt_spooler_report(tt_spooler *spooler, const char *list, tt_notifier notifier);

#endif

/* Classes as the cache holds them: runs of one class, in about three bytes each. */
#ifndef TUTTI_DATA_FORMATS_RUNS_H
#define TUTTI_DATA_FORMATS_RUNS_H

#include "data/source.h"

/* Appends a run to the source's store. */
TT_MUST_USE tutti_status tt_runs_append(tt_source *source, uint32_t id, uint32_t length);
/* The same for these classes, one for each frame or token. */
TT_MUST_USE tutti_status tt_runs_append_cells(tt_source *source, const tt_cell *cells, size_t n);
/* Adds the entry that all runs since the previous such entry belong to. `*start` keeps that place
 * between the calls, and is 0 at first. */
TT_MUST_USE tutti_status tt_runs_add_entry(tt_source *source, tt_entry entry, uint64_t *start);

/* The `read` of a format whose entries were added so. An entry may have been shortened since. */
TT_MUST_USE tutti_status tt_runs_read(const tt_source *source, const tt_entry *entries,
                                      size_t n_entries, tt_frames *fields, tt_notifier notifier);

#endif

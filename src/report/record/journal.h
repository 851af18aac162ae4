/* The file of a run's events, one JSON object on each line. Its writer holds a lock on it, which
 * tells a live run from a killed one. */
#ifndef TUTTI_REPORT_RECORD_JOURNAL_H
#define TUTTI_REPORT_RECORD_JOURNAL_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "report/record/place.h"
#include "store/lineage.h"

/* A zeroed one is closed. */
typedef struct tt_journal {
    const char *path; /* borrowed */
    FILE *stream;
} tt_journal;

/* Opens it to be added to. */
TT_MUST_USE tutti_status tt_journal_open(tt_journal *journal, const char *path);
/* Takes the line, which is NULL if memory has run out, and adds the time to it. */
TT_MUST_USE tutti_status tt_journal_add(tt_journal *journal, json_t *line);
/* Drops the figures from that place on, and any damaged lines. Remarks stay. */
TT_MUST_USE tutti_status tt_journal_rewind(tt_journal *journal, tt_run_place place);
TT_MUST_USE tutti_status tt_journal_clear(tt_journal *journal);
void tt_journal_close(tt_journal *journal);

/* Gets each whole line, with its `event`. */
typedef tutti_status tt_journal_visitor(const char *kind, const json_t *line, void *user);
/* Passes over what is no event. `damaged` may be NULL; it is set to the number of such a line that
 * has events after it, and so was not just cut short by a kill. */
TT_MUST_USE tutti_status tt_journal_read(const char *path, tt_journal_visitor *visit, void *user,
                                         uint64_t *damaged);
bool tt_journal_is_live(const char *path);

#endif

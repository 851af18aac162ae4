/* The models that a run leaves: PATH.n after epoch n, and PATH at the end. Each names the hash of
 * its predecessor, which tells it from the leftovers of an earlier run without file times. */
#ifndef TUTTI_STORE_LINEAGE_H
#define TUTTI_STORE_LINEAGE_H

#include "base/text.h"

#define TT_FINAL_MODEL UINT64_MAX /* in place of an epoch's number */

/* Sets `name` to that model's path with a suffix, and returns it. */
const char *tt_lineage_name(tt_text *name, const char *path, uint64_t epoch, const char *suffix);

/* Finds the newest model that descends from those before it. Numbered ones count up to
 * `max_epochs`; the final one counts however long it has trained. */
TT_MUST_USE tutti_status tt_lineage_newest(const char *path, uint64_t max_epochs, bool *found,
                                           uint64_t *epoch);

#endif

/* The models that a run leaves: PATH.n after epoch n, and PATH at the end. Each names the hash of
 * its predecessor, which tells it from the leftovers of an earlier run without file times. */
#ifndef TUTTI_STORE_LINEAGE_H
#define TUTTI_STORE_LINEAGE_H

#include "base/text.h"

#define TT_FINAL_MODEL UINT64_MAX /* in place of an epoch's number */

/* Sets `name` to that model's path with a suffix, and returns it. */
const char *tt_lineage_name(tt_text *name, const char *path, uint64_t epoch, const char *suffix);

typedef struct tt_heir {
    uint64_t epoch; /* or TT_FINAL_MODEL */
    bool exists, has_checkpoint;
} tt_heir;

/* Finds the newest model that descends from those before it and has its checkpoint or, if none has,
 * the newest without. Numbered ones count up to `max_epochs`; the final one counts at any age. */
TT_MUST_USE tutti_status tt_lineage_newest(const char *path, uint64_t max_epochs, tt_heir *heir);

/* Whether there is any model, of whatever run. */
bool tt_lineage_exists(const char *path);
/* A run that starts afresh may repeat an earlier one's first epochs bit for bit, and that run's
 * later models then descend from it too. Removing their checkpoints marks them as leftovers. */
TT_MUST_USE tutti_status tt_lineage_disown(const char *path);

#endif

/* The files that a run leaves at PATH. Each model names the hash of its predecessor, and each
 * checkpoint how far it has come, which orders them without file times. */
#ifndef TUTTI_STORE_LINEAGE_H
#define TUTTI_STORE_LINEAGE_H

#include "base/array.h"
#include "base/text.h"

/* The run's record (report/record/), after PATH. */
#define TT_EVENTS_SUFFIX ".events.jsonl"
#define TT_CONFIG_SUFFIX ".resolved.cntk"
/* After either, while an older run still has the place. */
#define TT_WAITING_SUFFIX ".new"

/* A point of a run, as its files are named: an epoch's number (PATH.n), a step's mark (PATH.stepN,
 * which has only a checkpoint), or the end (PATH). */
typedef uint64_t tt_mark;

#define TT_FINAL_MODEL UINT64_MAX
#define TT_NO_MARK (UINT64_MAX - 1)
#define TT_FIRST_STEP_MARK (UINT64_C(1) << 62)

static inline tt_mark tt_step_mark(uint64_t step) {
    return TT_FIRST_STEP_MARK + step;
}

static inline bool tt_marks_step(tt_mark mark) {
    return mark >= TT_FIRST_STEP_MARK && mark < TT_NO_MARK;
}

/* Sets `name` to that point's path with a suffix, and returns it. */
const char *tt_lineage_name(tt_text *name, const char *path, tt_mark mark, const char *suffix);

/* Whether `file` is spelled as a model or a checkpoint of the run at `path`. */
bool tt_lineage_names(const char *path, const char *file);
/* The same, whatever folders and links lead to it. */
bool tt_lineage_holds(const char *path, const char *file);

/* The newest model that descends from those before it, or TT_NO_MARK. Numbered ones count up to
 * `max_epochs`; the final one counts at any age. */
TT_MUST_USE tutti_status tt_lineage_newest_model(const char *path, uint64_t max_epochs,
                                                 tt_mark *newest);
typedef TT_ARRAY(tt_mark) tt_marks;
/* That model and all that it descends from, one for each epoch and the oldest first. */
TT_MUST_USE tutti_status tt_lineage_line(const char *path, tt_marks *line);
/* Whether there is any model, of whatever run. */
bool tt_lineage_exists(const char *path);

typedef struct tt_checkpoint_list {
    TT_ARRAY(tt_mark) marks; /* the newest first, after any whose header cannot be read */
    uint64_t n_eras;         /* that any checkpoint at the path has seen */
    bool has_later;          /* checkpoints, of epochs beyond the last that counts */
} tt_checkpoint_list;

/* Lists the checkpoints up to `max_epochs`, and the final one. That of an epoch's end counts only
 * beside its model, so that removing a model takes a run back. Free `marks` whatever it returns. */
TT_MUST_USE tutti_status tt_lineage_list(const char *path, uint64_t max_epochs,
                                         tt_checkpoint_list *list);

/* Offers the files with trained values that a run would resume from, the newest first, until
 * `accept` takes one. False if it takes none. */
bool tt_lineage_offer_trained(const char *path, uint64_t max_epochs,
                              bool (*accept)(const char *file, void *user), void *user);

typedef struct tt_keep_list {
    tt_mark newest, previous;
    uint64_t n_epochs; /* and the ends of the epochs below this one, from 0 */
} tt_keep_list;

/* Removes all other checkpoints, with their shards. */
void tt_lineage_prune(const char *path, tt_keep_list keep);
/* Removes the temporary files of saves that were killed. No run may be saving to `path`. */
void tt_lineage_sweep(const char *path);

#endif

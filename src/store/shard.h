/* The part of a checkpoint that is one worker's own. */
#ifndef TUTTI_STORE_SHARD_H
#define TUTTI_STORE_SHARD_H

#include "store/state.h"

/* Says whose it is, and which checkpoint it belongs to. */
typedef struct tt_shard_stamp {
    char text[128];
} tt_shard_stamp;

TT_MUST_USE tutti_status tt_shard_save(const char *path, const tt_shard_stamp *stamp,
                                       const tt_state *state);
/* Whether the file is there, bears this stamp, and names every array of the state. */
bool tt_shard_fits(const char *path, const tt_shard_stamp *stamp, const tt_state *state);
TT_MUST_USE tutti_status tt_shard_restore(const char *path, const tt_state *state);

#endif

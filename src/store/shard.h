/* A *shard* is the part of a checkpoint that is one worker's own. The checkpoint at PATH has its
 * shards in PATH.workerN, or else in PATH.workerN.alt: one that replaces another takes the other
 * names, so that the old one stays whole until the new PATH appears. */
#ifndef TUTTI_STORE_SHARD_H
#define TUTTI_STORE_SHARD_H

#include "base/text.h"
#include "store/model_file.h"
#include "store/tensor_file.h"

/* What PATH says of its shards. Each bears it as a stamp, so none is taken for another's. */
typedef struct tt_shard_set {
    uint64_t count; /* of the workers that saved it, or 0 if they had no state of their own */
    uint64_t is_alternate;
    uint64_t step, params_hash;
} tt_shard_set;

/* Of the checkpoint at `path`; an empty set if there is none. */
tt_shard_set tt_shard_set_of(const char *path);
/* Adds it to a checkpoint's metadata. */
TT_MUST_USE tutti_status tt_shard_set_describe(tt_shard_set set, json_t *metadata);

/* Sets `name` to that of a worker's shard, and returns it. */
const char *tt_shard_name(tt_text *name, const char *path, tt_shard_set set, size_t worker);
TT_MUST_USE tutti_status tt_shard_save(const char *name, tt_shard_set set, size_t worker,
                                       const tt_state *state);
/* Fails if it is damaged, or another's. Close the file even then. */
TT_MUST_USE tutti_status tt_shard_open(tt_tensor_file *file, const char *name, tt_shard_set set,
                                       size_t worker);

#endif

/* A trainer's whole state, at any step. PATH, the *manifest*, is a model file that also holds what
 * the workers share. What is a worker's own lies in a shard beside it (store/shard.h).
 *
 * All calls are collective, and a file that cannot be written or read fails them on all workers. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_CHECKPOINT_H
#define TUTTI_TRAIN_CHECKPOINTS_CHECKPOINT_H

#include "store/shard.h"
#include "train/trainer.h"

/* Waits until it is on the disk; saver.h does not. An older one at `path` stays whole until then.
 */
TT_MUST_USE tutti_status tt_trainer_save(tutti_trainer *trainer, const char *path);
/* The shards of other workers, or of another method, are merged, with a note. Damage is found
 * before the trainer changes. */
TT_MUST_USE tutti_status tt_trainer_restore(tutti_trainer *trainer, const char *path);
/* Gives all workers the model and the shared state of worker 0. */
TT_MUST_USE tutti_status tt_trainer_broadcast(tutti_trainer *trainer);

/* A checkpoint whose files have been verified: tt_trainer_restore in two halves. */
typedef struct tt_checkpoint {
    const char *path;
    tt_tensor_file manifest; /* on worker 0 */
    tt_shard_set set;
    TT_ARRAY(tt_inherited_shard) shards; /* that this worker reads */
    tt_arena names;
    bool lacks_shards;
} tt_checkpoint;

/* Fails with TUTTI_ERR_DATA if a file is damaged. Borrows `path`. Close it even after a failure. */
TT_MUST_USE tutti_status tt_checkpoint_open(tt_checkpoint *checkpoint, tutti_job *job,
                                            const char *path);
TT_MUST_USE tutti_status tt_checkpoint_restore(const tt_checkpoint *checkpoint,
                                               tutti_trainer *trainer);
void tt_checkpoint_close(tt_checkpoint *checkpoint);

/* The one shared array whose size varies. */
static inline tt_array tt_checkpoint_carried(const tutti_trainer *trainer) {
    return (tt_array){"trainer/carried", trainer->carried.values.items, 1,
                      trainer->carried.values.count, TT_DOUBLE};
}

#endif

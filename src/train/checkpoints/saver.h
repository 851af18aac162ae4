/* Saves a checkpoint behind the training's back: the state is copied in memory, and a thread on
 * each worker then does its part of one *chore* after another.
 *
 *   SHARDS    each worker writes what is its own
 *   MANIFEST  worker 0 writes the model with the shared state, which makes the checkpoint exist
 *   TIDYING   the files that it replaces are removed
 *
 * The threads never speak to each other. The workers move on to the next chore together, in
 * tt_saver_advance, and the votes of their steps tell them when that will not have to wait. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_SAVER_H
#define TUTTI_TRAIN_CHECKPOINTS_SAVER_H

#include <pthread.h>

#include "store/frozen.h"
#include "store/lineage.h"
#include "store/shard.h"
#include "train/trainer.h"

typedef enum tt_chore { TT_NO_CHORE, TT_SHARDS, TT_MANIFEST, TT_TIDYING } tt_chore;

/* The saver borrows all of it until it has no chore left. */
typedef struct tt_save_order {
    const char *path;
    const char *model_path; /* for the model by itself; may be NULL */
    json_t *metadata;       /* may be NULL */
    const char *run_path;   /* unless NULL, that run's checkpoints are pruned afterwards */
    tt_keep_list keep;
} tt_save_order;

/* Set the first member, and zero the rest. */
typedef struct tt_saver {
    tutti_trainer *trainer;
    tt_chore chore;

    tt_save_order order;
    json_t *metadata;
    tutti_model model; /* with frozen tensors */
    tt_frozen tensors, shared, own;
    tt_shard_set shards, replaced;

    pthread_t thread;
    bool has_thread;
    tt_failure failure;
    bool has_manifest;
    uint64_t n_begun;
    _Atomic uint64_t n_done;
} tt_saver;

/* Gets the memory for the copies, so that a lack of it shows before there is work to lose. */
TT_MUST_USE tutti_status tt_saver_reserve(tt_saver *saver);
/* Collective, once no chore is left. Returns as soon as the state has been copied. */
TT_MUST_USE tutti_status tt_saver_start(tt_saver *saver, const tt_save_order *order);
/* Between steps: casts this worker's vote, and tells whether all are known to be done with the
 * present chore. Every worker gets the same answer. */
bool tt_saver_poll(tt_saver *saver);
/* Collective. Waits for the present chore on all workers, and starts the next. Any worker's failure
 * ends the save, and is returned on all. */
TT_MUST_USE tutti_status tt_saver_advance(tt_saver *saver);
/* Waits for this worker's thread. */
void tt_saver_free(tt_saver *saver);

#endif

/* Keeps a second run off a model path. The lock is the system's, so it dies with its process. */
#ifndef TUTTI_STORE_RUN_LOCK_H
#define TUTTI_STORE_RUN_LOCK_H

#include "base/text.h"

/* A zeroed one is not held. */
typedef struct tt_run_lock {
    tt_text name; /* PATH.lock */
    int descriptor;
    bool is_held;
} tt_run_lock;

/* Fails, naming the holder, if another process has it. A file system without locks lets it pass.
 * Release it whatever this returns. */
TT_MUST_USE tutti_status tt_run_lock_take(tt_run_lock *lock, const char *path);
void tt_run_lock_release(tt_run_lock *lock);

#endif

/* The agreed model. Where workers train models of their own, it is that of their last exchange. */
#ifndef TUTTI_TRAIN_ARRAYS_AGREED_H
#define TUTTI_TRAIN_ARRAYS_AGREED_H

#include "train/trainer.h"

/* Between these two the trainer's model is the agreed one, and `*own` holds what it had. */
TT_MUST_USE tutti_status tt_agreed_enter(tutti_trainer *trainer, void **own);
void tt_agreed_leave(tutti_trainer *trainer, void *own);

/* The files that worker 0 has saved since its own last step. They are meant to hold the model
 * after all steps before them, which other workers may not have taken yet. */
typedef struct tt_saved {
    TT_ARRAY(char *) paths;
    uint64_t hash; /* of this worker's model when they were written */
    bool was_asked;
} tt_saved;

void tt_saved_free(tt_saved *saved);

/* As tutti_trainer_save_model. */
TT_MUST_USE tutti_status tt_saved_add(tt_saved *saved, tutti_trainer *trainer, const char *path);
/* Before this worker waits for the others: forgets the files if its model has changed since. */
void tt_saved_review(tt_saved *saved, const tutti_trainer *trainer);
/* Afterwards: writes them again if the model has moved on. */
TT_MUST_USE tutti_status tt_saved_renew(tt_saved *saved, tutti_trainer *trainer);
/* Collective. Fails if only other workers than the first were ever asked to save. */
TT_MUST_USE tutti_status tt_saved_check(const tt_saved *saved, const tutti_trainer *trainer);

#endif

/* What becomes of a step that is not finite.
 *
 * A loss that is not finite is known to all workers before the update, which is then left out. A
 * gradient or an update that is not is refused by the learner, value by value, and perhaps on one
 * worker only. That worker votes in the next step, and so all fail at one point, with one message.
 * Under asynchronous methods a worker fails alone, and at once.
 *
 * A GPU updates while its worker goes on. So its refusal is heard only once the next step's loss is
 * in, before that step's vote, and when the samples that caused it are gone. */
#ifndef TUTTI_TRAIN_HEALTH_DIVERGENCE_H
#define TUTTI_TRAIN_HEALTH_DIVERGENCE_H

#include "graph/layout.h"
#include "train/totals.h"

struct tt_batch;
struct tutti_trainer;

enum { TT_FAULT_SIZE = 1024 };

/* What a worker has found, until all have heard of it. */
typedef struct tt_fault {
    uint64_t step; /* 0 if there is none */
    uint64_t lateness;
    char text[TT_FAULT_SIZE];
} tt_fault;

/* Whether a step with these figures may change any value. */
bool tt_figures_are_sound(const tt_totals *figures);

/* After a step on this batch. Notes a fault, if there was one. */
void tt_divergence_examine(struct tutti_trainer *trainer, const struct tt_batch *batch,
                           const tt_totals *figures, const tt_tensor *refused);
/* Waits for the device. Fails if that or one of its sums has, and notes a fault if it has refused
 * an update since. */
TT_MUST_USE tutti_status tt_divergence_await_device(struct tutti_trainer *trainer);
/* When a step's figures are in. Fails if the workers have come to know of a fault. */
TT_MUST_USE tutti_status tt_divergence_check_step(struct tutti_trainer *trainer,
                                                  const tt_totals *figures);
/* Notes a fault if some of the model's values have overflowed. */
void tt_divergence_examine_values(struct tutti_trainer *trainer);
/* Collective, before values are saved. Fails if any worker has a fault. */
TT_MUST_USE tutti_status tt_divergence_check_all(struct tutti_trainer *trainer);

#endif

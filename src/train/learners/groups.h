/* A trainer's parameters, divided among its learners. */
#ifndef TUTTI_TRAIN_LEARNERS_GROUPS_H
#define TUTTI_TRAIN_LEARNERS_GROUPS_H

#include "base/notice.h"
#include "train/learners/learner.h"
#include "tutti/trainer.h"

/* Some tensors, with the learner that changes them and the method by which the workers agree. */
typedef struct tt_group {
    tt_learner learner;
    tt_sync *sync;
    tt_range own_arrays; /* of the learner, among the state that is this worker's own */
    bool is_late;        /* its gradients are applied a step after they are made */
} tt_group;

/* Where a parameter tensor belongs. */
typedef struct tt_membership {
    tt_group *group; /* NULL if it is frozen */
    size_t index;    /* among that group's tensors */
} tt_membership;

typedef struct tt_groups {
    tt_arena arena;
    tt_group *items;
    size_t count;
    tt_membership *members; /* for each parameter tensor of the layout */
    bool *frozen;           /* by node */
} tt_groups;

/* `whole` is the scope of all parameters. Close the groups even after a failure. */
TT_MUST_USE tutti_status tt_groups_open(tt_groups *groups, const tutti_trainer_options *options,
                                        tt_sync_scope whole, tt_states *states,
                                        tt_notifier notifier);
void tt_groups_close(tt_groups *groups);

static inline tt_group *tt_groups_end(const tt_groups *groups) {
    return groups->items + groups->count;
}

#endif

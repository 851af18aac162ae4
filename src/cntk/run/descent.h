/* Tells the models of one training from those that an older run left under the same name. */
#ifndef TUTTI_CNTK_RUN_DESCENT_H
#define TUTTI_CNTK_RUN_DESCENT_H

#include "cntk/run/task.h"

typedef struct tt_relative {
    const char *path; /* NULL if there is none, or its hashes cannot be compared */
    tutti_model_info info;
} tt_relative;

typedef struct tt_descent {
    tt_relative final, previous;
    bool previous_follows_final;
} tt_descent;

/* Looks at the task's final model, if there is one. */
tt_descent tt_descent_start(const tt_task *task);
/* Takes the models in turn, and warns of one that belongs to another run. Borrows `path`. */
void tt_descent_check(tt_descent *descent, const tt_task *task, const char *path,
                      const tutti_model *model);

#endif

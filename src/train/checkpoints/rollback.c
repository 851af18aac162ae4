#include "train/checkpoints/rollback.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ROLLBACKS = 10 }; /* which mend a rate that is a thousand times too high */

tutti_status tt_rollbacks_open(tt_rollbacks *r, const tt_run_files *files) {
    tutti_trainer *t = files->trainer;
    if (files->options->rollback && !files->options->model_path.path)
        return TT_FAIL(TUTTI_ERR_USAGE, "rolling back needs checkpoints, and so a model path");
    if (files->options->rollback && t->lag > 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "an asynchronous method cannot be rolled back, since its "
                                        "workers do not diverge at one step; leave --rollback out");
    return tt_state_add(&t->states.shared, "trainer",
                        TT_HOST_ARRAY("rollbacks", &r->count, TT_UINT64));
}

double tt_rollbacks_factor(const tt_rollbacks *r) {
    return exp2(-(double)r->count);
}

/* A save that is under way has copied an earlier state, which may be sound. */
static tutti_status settle_if_sound(tt_run_files *files) {
    tutti_status status = tt_run_files_settle(files);
    return status == TUTTI_ERR_DIVERGED ? TUTTI_OK : status;
}

/* If half the rate has not put the divergence off by one step, the checkpoint is to blame. */
tutti_status tt_roll_back(tt_rollbacks *r, tt_run_files *files) {
    tutti_trainer *t = files->trainer;
    tt_failure cause;
    tt_failure_capture(&cause, TUTTI_ERR_DIVERGED);
    TT_TRY(settle_if_sound(files));
    if (files->newest == TT_NO_MARK) return tt_failure_raise(&cause);
    if (r->count >= MOST_ROLLBACKS)
        return TT_FAIL(TUTTI_ERR_DIVERGED, "%s. Halving the rate %d times has not helped",
                       cause.message, MOST_ROLLBACKS);
    tt_rollbacks next = {r->count + 1, t->model->history.steps + 1};
    tt_text name = {0};
    tutti_status status = tt_run_files_go_back(files, next.diverged_at == r->diverged_at, &name);
    *r = next;
    if (status == TUTTI_OK) {
        tt_warn(tt_job_notifier(t->job),
                "%s. Rolling back to step %" PRIu64 " with half the learning rate, which is now %g "
                "times the configured one",
                cause.message, t->model->history.steps, tt_rollbacks_factor(r));
        tutti_event event = tt_run_files_event(files, TUTTI_EVENT_RESUME, name.bytes);
        tt_job_emit(t->job, &event);
    }
    tt_text_free(&name);
    return status;
}

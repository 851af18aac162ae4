/* Gradient exchange without a trainer: tensors of any shapes, with gradients that a test makes up.
 */
#ifndef TUTTI_TESTS_SYNC_RIG_H
#define TUTTI_TESTS_SYNC_RIG_H

#include "support/ranks.h"
#include "sync/sync.h"

enum { MOST_TENSORS = 12 };

/* Between any two of the learner's tensors lies one that is not its own, and must stay untouched.
 */
typedef struct rig {
    tutti_model *model;
    void *gradients;
    tt_tensor tensors[MOST_TENSORS];
    size_t n_tensors, n_values;
    tt_states states;
    tt_bridge bridge;
    tt_sync *sync;
} rig;

/* `shapes` ends with a zeroed one. Close the rig even after a failure. */
tutti_status rig_open(rig *r, const tt_shape *shapes, tutti_model_options model,
                      tutti_gradient_options options);
void rig_close(rig *r);

/* `values` holds all tensors one after another, and is replaced by what the learner would get. Both
 * return the count of samples that this covers. */
double rig_step(rig *r, double *values, double n_samples);
double rig_drain(rig *r, double *values);

/* NULL if the rig has no state of that name. */
const tt_array *rig_state(const rig *r, const char *prefix, const char *name);
void read_array(const tt_array *array, double *values);

#endif

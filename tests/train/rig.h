/* A trainer of two linear layers, 5 -> 5 -> 3, on minibatches that it makes itself. */
#ifndef TUTTI_TESTS_RIG_H
#define TUTTI_TESTS_RIG_H

#include "train/trainer.h"

enum { RIG_ROWS = 10, RIG_MOST_ROWS = 64 };
/* The parameters' nodes. */
enum { W0 = 2, B0 = 3, W1 = 7, B1 = 8 };

typedef struct rig {
    tutti_job job;
    tutti_model *model;
    tutti_trainer *trainer;
    tt_text notes;
} rig;

/* What has been reported since the last summary. */
typedef struct summary {
    double samples, loss, errors;
} summary;

/* The rig must stay where it is, and be closed even after a failure. */
TT_MUST_USE tutti_status rig_open(rig *r, tutti_trainer_options options);
void rig_close(rig *r);

/* One step on these samples of an endless, fixed data set. Adds its figures to `sum`, if given. */
void rig_step(rig *r, tt_range samples, summary *sum);
/* One step on this worker's share of minibatch `index`, or on all of it during a warm start. */
void rig_step_shared(rig *r, size_t index, summary *sum);

/* The largest difference between the values of two rigs' models. */
double rig_distance(const rig *a, const rig *b);
bool is_same_on_all_workers(rig *r, const void *bytes, size_t size);

#endif

/* Warns once of a network that still has a finite loss, but has stopped telling its inputs apart.
 *
 * Worker 0 takes a *look* now and then: it runs a few rows of its minibatches forward, in a program
 * of its own, which changes nothing. Two bad looks in a row give the warning. */
#ifndef TUTTI_TRAIN_HEALTH_COLLAPSE_H
#define TUTTI_TRAIN_HEALTH_COLLAPSE_H

#include "base/error.h"

struct tt_batch;
struct tutti_trainer;

/* A zeroed one is ready to use. */
typedef struct tt_collapse_watch {
    struct tt_look *look; /* while one is under way */
    uint64_t next_step;
    double first_loss;
    double learnt_loss; /* the lowest with which it told classes apart; 0 before it has */
    bool was_bad, has_warned;
} tt_collapse_watch;

/* After a sound step on this batch. It gives up quietly where it lacks the memory. */
void tt_collapse_watch_step(struct tutti_trainer *trainer, const struct tt_batch *batch);
void tt_collapse_watch_free(tt_collapse_watch *watch);

#endif

/* Points of progress, made from the ticks of training, whatever the log has asked for. Each covers
 * the steps since the one before. */
#ifndef TUTTI_REPORT_RECORD_POINTS_H
#define TUTTI_REPORT_RECORD_POINTS_H

#include "train/totals.h"

typedef struct tt_points {
    /* Steps between points. With 0 they are a 200th of the steps so far, so that a curve is always
     * smooth to the eye, and a million steps make some 2,000 points. */
    uint64_t every;

    /* Of the last tick. */
    uint64_t step, minibatch;
    double rate;

    tutti_event base; /* the epoch's figures up to the last point */
    tt_score_sum base_scores[TT_MAX_SCORES];

    tutti_event point;
    tutti_score scores[TT_MAX_SCORES];
} tt_points;

/* Takes each TICK of training and each EPOCH. Returns a PROGRESS event if one is due, or NULL. */
const tutti_event *tt_points_follow(tt_points *points, const tutti_event *event);

#endif

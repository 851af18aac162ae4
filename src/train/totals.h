/* The figures of some minibatches, laid out so that one collective adds up the workers'. */
#ifndef TUTTI_TRAIN_TOTALS_H
#define TUTTI_TRAIN_TOTALS_H

#include "train/health/witness.h"
#include "tutti/events.h"

enum { TT_MAX_SCORES = 15 };

/* Of a loss or metric. The weight is the count of its samples, unless it weighs them. */
typedef struct tt_score_sum {
    double sum, weight;
} tt_score_sum;

/* What the workers decide together without a collective of its own. */
typedef struct tt_votes {
    double stop;        /* workers that have been asked to */
    double save;        /* worker 0's clock says that a checkpoint is due */
    double diverged;    /* workers with a fault (divergence.h) from an earlier step */
    double chores_done; /* by the workers' writing threads, since they began */
    double trainer;     /* its number in the job, if the caller drives it */
    tt_witness witness;
    double timed_worker; /* whose turn it is to say where its time went, from 1; or 0 */
    tutti_worker_time time;
} tt_votes;

typedef struct tt_totals {
    double samples;
    double workers_with_data;
    tt_votes votes;
    tt_score_sum scores[TT_MAX_SCORES];
} tt_totals;

/* The doubles up to the last of so many scores. */
static inline size_t tt_totals_length(size_t n_scores) {
    return offsetof(tt_totals, scores) / sizeof(double) + 2 * n_scores;
}

static inline void tt_totals_add(tt_totals *to, const tt_totals *from) {
    to->samples += from->samples;
    for (size_t i = 0; i < TT_MAX_SCORES; i++) {
        to->scores[i].sum += from->scores[i].sum;
        to->scores[i].weight += from->scores[i].weight;
    }
}

/* Errors without any weight, such as insertions into empty transcripts, count in full. */
static inline double tt_score_mean(tt_score_sum score) {
    return score.weight != 0 ? score.sum / score.weight : score.sum;
}

#endif

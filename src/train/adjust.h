/* Chooses each epoch's rate and minibatch size, and judges the epoch afterwards. All workers decide
 * alike, because they decide from the same sums. */
#ifndef TUTTI_TRAIN_ADJUST_H
#define TUTTI_TRAIN_ADJUST_H

#include "train/checkpoints/snapshot.h"
#include "train/epoch.h"

enum { TT_MOST_REMEMBERED_RATES = 32 };

/* Part of each checkpoint, and so all of one type. */
typedef struct tt_adjust_state {
    double rate;         /* the last epoch's, as adjusted since; 0 before the first */
    double factor;       /* of all decisions after epochs, on the listed rate */
    double undone_up_to; /* the furthest epoch that has been undone */
    double accepted; /* the control value of the last epochs that were kept; infinite before them */
    double control_sum, control_epochs; /* since then */
    double is_decreasing, is_finished;
    double minibatch_size; /* the last that a search chose; 0 before the first */
    double accepted_minibatch_size;
    double n_found, found_rates[TT_MOST_REMEMBERED_RATES]; /* a ring */
} tt_adjust_state;

typedef struct tt_adjuster {
    tutti_trainer *trainer;
    const tutti_fit_options *fit;
    tutti_adjust_options options;
    tt_adjust_state state;
    tt_snapshot before_trials, accepted;
} tt_adjuster;

extern const tutti_adjust_options tt_adjust_defaults;

/* Adds its state to the trainer's. Free it even after a failure. */
TT_MUST_USE tutti_status tt_adjuster_open(tt_adjuster *adjuster, tutti_trainer *trainer,
                                          const tutti_fit_options *fit);
void tt_adjuster_free(tt_adjuster *adjuster);

/* After a resume: says what carries over, and fails if the decisions so far are lost. */
TT_MUST_USE tutti_status tt_adjuster_resume(const tt_adjuster *adjuster, bool has_checkpoint);

/* The rest are collective. */
TT_MUST_USE tutti_status tt_adjuster_choose(tt_adjuster *adjuster, tt_epoch_settings *settings);

/* That of the epoch that has been chosen for, by the listed rates as they are now. */
double tt_adjuster_rate(tt_adjuster *adjuster);
/* Whether the coming epoch would be undone if it diverged. */
bool tt_adjuster_can_undo(const tt_adjuster *adjuster);
/* Takes the control value of `epoch` (from 1), NaN if it diverged. May put the trainer back. */
TT_MUST_USE tutti_status tt_adjuster_judge(tt_adjuster *adjuster, uint64_t epoch, double control);

/* The searches by trial, in search.c. Each changes its part of the settings. */
TT_MUST_USE tutti_status tt_search_rate(tt_adjuster *adjuster, tt_epoch_settings *settings);
/* `rate_ratio` is the rate that calls for a larger minibatch, over the first epoch's. */
TT_MUST_USE tutti_status tt_search_minibatch(tt_adjuster *adjuster, double rate_ratio,
                                             tt_epoch_settings *settings);

#endif

/* Workers with a stale config or data list would each train something else, so they compare first.
 * What counts is a setting's effect: paths, comments and the number of threads may differ. */
#ifndef TUTTI_TRAIN_HEALTH_AGREEMENT_H
#define TUTTI_TRAIN_HEALTH_AGREEMENT_H

#include "train/trainer.h"

/* Both are collective, and fail on all workers, saying what differs on the first that differs. */

/* Compares the network and the settings; and the data, unless `fit` is NULL. */
TT_MUST_USE tutti_status tt_check_same_training(const tutti_trainer *trainer,
                                                const tutti_fit_options *fit);
TT_MUST_USE tutti_status tt_check_same_data(const tutti_job *job, const tutti_reader *reader);

#endif

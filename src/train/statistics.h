/* Means, variances and priors. */
#ifndef TUTTI_TRAIN_STATISTICS_H
#define TUTTI_TRAIN_STATISTICS_H

#include "train/job.h"

/* Collective. Sets all of the model's statistics from one pass, which the workers share. */
TT_MUST_USE tutti_status tt_measure_statistics(tutti_model *model, tutti_job *job,
                                               tutti_reader *reader, uint64_t max_samples,
                                               bool reproducible);

#endif

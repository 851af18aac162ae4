/* Means, variances and priors. */
#ifndef TUTTI_TRAIN_STATISTICS_H
#define TUTTI_TRAIN_STATISTICS_H

#include "train/job.h"
#include "train/program/feeds.h"

/* Collective. Sets the statistics that the model lacks, or else all, from one shared pass. */
TT_MUST_USE tutti_status tt_measure_statistics(tutti_model *model, tutti_job *job,
                                               tutti_reader *reader, uint64_t max_samples,
                                               bool reproducible);

/* Gives this worker's next batch, or NULL after the last. */
typedef tutti_status tt_batch_supplier(void *user, const tt_batch **batch);
/* The same from batches. */
TT_MUST_USE tutti_status tt_measure_batches(tutti_model *model, tutti_job *job, tt_columns columns,
                                            tt_batch_supplier *next, void *user);

#endif

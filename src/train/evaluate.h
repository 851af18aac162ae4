/* Running a model over data without changing it. */
#ifndef TUTTI_TRAIN_EVALUATE_H
#define TUTTI_TRAIN_EVALUATE_H

#include "train/meter.h"
#include "train/program/runner.h"

/* `limit` samples, but at most one pass; 0 for a whole one. */
static inline uint64_t tt_within_one_pass(const tutti_reader *reader, uint64_t limit) {
    return limit ? tt_min(limit, tt_reader_samples(reader)) : tt_reader_samples(reader);
}

/* Collective. Adds the runner's outputs over the plan's samples to the meter. */
TT_MUST_USE tutti_status tt_score(tt_runner *runner, tutti_reader *reader, tt_read_plan plan,
                                  tt_meter *meter);

/* As tutti_model_evaluate and tutti_model_write. */
TT_MUST_USE tutti_status tt_evaluate(tutti_model *model, tutti_job *job, tutti_reader *reader,
                                     const tutti_evaluate_options *options, double *means);
TT_MUST_USE tutti_status tt_write(tutti_model *model, tutti_job *job, tutti_reader *reader,
                                  const tutti_write_options *options, uint64_t *n_samples);

/* Fails for a model whose means, variances or priors have never been measured. */
TT_MUST_USE tutti_status tt_check_statistics(const tutti_model *model);

#endif

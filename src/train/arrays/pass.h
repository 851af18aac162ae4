/* A reader's minibatches as the caller's arrays. The calls are as in tutti/steps.h. */
#ifndef TUTTI_TRAIN_ARRAYS_PASS_H
#define TUTTI_TRAIN_ARRAYS_PASS_H

#include "train/job.h"
#include "tutti/steps.h"

TT_MUST_USE tutti_status tt_pass_open(const tutti_job *job, tutti_reader *reader,
                                      const tutti_pass_options *options, tutti_pass **pass);
TT_MUST_USE tutti_status tt_pass_next(tutti_pass *pass, const tutti_batch **batch);
void tt_pass_close(tutti_pass *pass);

#endif

/* What all collective calls on a batch have in common. */
#ifndef TUTTI_TRAIN_ARRAYS_SHARING_H
#define TUTTI_TRAIN_ARRAYS_SHARING_H

#include "train/arrays/intake.h"
#include "train/job.h"

/* These take an intake that has checked its batch. */

/* This worker's share of a whole batch, or all of a local one. */
tt_portion tt_portion_of(const tutti_job *job, const tt_intake *intake, uint64_t key);
/* Nothing for a lone worker, which so saves the digest. */
tt_witness tt_testimony(const tutti_job *job, const tt_intake *intake);
/* Collective. Fails on all workers alike, and the job can go on, if their batches disagree. */
TT_MUST_USE tutti_status tt_compare_batches(tutti_job *job, const tt_intake *intake,
                                            tt_purpose purpose, const char *call);

/* Fails if the handle is in use, by another thread or from a callback. */
TT_MUST_USE tutti_status tt_claim(atomic_bool *is_busy, const char *handle);

#endif

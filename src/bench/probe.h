/* Times a trainer's steps, with a stopwatch in the place of its method of exchange. */
#ifndef TUTTI_BENCH_PROBE_H
#define TUTTI_BENCH_PROBE_H

#include "bench/bench.h"
#include "train/trainer.h"

/* A trainer of one learner, and its minibatches. So many are timed together, as a *round*. */
typedef struct tt_bench_subject {
    tutti_trainer *trainer;
    tutti_status (*next)(void *user, const tt_batch **batch);
    void *user;
    size_t round;
    double epoch_samples; /* over all workers; infinite if there is no corpus */
} tt_bench_subject;

/* The typical step, in seconds from its start. */
typedef struct tt_step_times {
    double samples, seconds;
    double backward_end;
    double *ready;   /* when backward has finished each of the learner's tensors */
    size_t n_rounds; /* that fit in the time for a measurement */
} tt_step_times;

/* Both are collective. The second takes the first's times. */
TT_MUST_USE tutti_status tt_bench_probe(const tt_bench_subject *subject, tt_arena *arena,
                                        tt_step_times *times);
TT_MUST_USE tutti_status tt_bench_profile(const tt_bench_subject *subject,
                                          const tt_step_times *times, tt_bench_report *report);

/* Once it is plugged in, the workers exchange only their losses and batch statistics. Call
 * tt_bench_unplug before it is destroyed. */
typedef struct tt_stopwatch {
    tt_sync base;
    tt_sync *replaced;
    double start;
    tt_step_times *times; /* gets the times added to it */
} tt_stopwatch;

void tt_bench_plug(tutti_trainer *trainer, tt_stopwatch *stopwatch);
void tt_bench_unplug(tutti_trainer *trainer);

/* Adds a round's samples and times to `times`, which has no `ready` if only those two count. */
TT_MUST_USE tutti_status tt_bench_run_round(const tt_bench_subject *subject, tt_step_times *times);

/* What the process holds now, as Linux tells it; 0 if it does not. */
double tt_bench_resident_bytes(void);

#endif

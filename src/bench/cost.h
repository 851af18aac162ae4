/* The model of a step's costs on many workers, and what it has to be told. */
#ifndef TUTTI_BENCH_COST_H
#define TUTTI_BENCH_COST_H

#include "bench/probe.h"

/* The seconds that a codec's three hooks take for the whole model, on a worker that is alone. */
typedef struct tt_codec_times {
    double send, relay, receive;
} tt_codec_times;

typedef struct tt_cost_inputs {
    const tt_tensor *tensors;
    size_t n_tensors, value_size;
    tt_step_times step;
    double epoch_samples;
    double memory_bytes;    /* of a worker that exchanges nothing */
    double pass_s;          /* to read and write a model's worth of memory */
    const double *energies; /* each tensor's share of the gradient's sum of squares */
    tt_codec_times codecs[TT_BENCH_METHODS];
    tt_bench_link link;
} tt_cost_inputs;

/* Fills in `energies`, from the scope's gradients. */
TT_MUST_USE tutti_status tt_cost_weigh_gradients(tt_sync_scope scope, tt_arena *arena,
                                                 tt_cost_inputs *inputs);
/* Fills in `pass_s` and `codecs`, by running them on the scope's gradients. */
TT_MUST_USE tutti_status tt_cost_time_codecs(tt_sync_scope scope, tt_cost_inputs *inputs);

/* What a method computes in a step, beside carrying its bytes. */
double tt_cost_of_codec(const tt_cost_inputs *inputs, tt_bench_method method, size_t workers);
TT_MUST_USE tutti_status tt_cost_predict(const tt_cost_inputs *inputs, size_t workers,
                                         tt_bench_prediction *prediction);

#endif

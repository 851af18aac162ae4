/* What `tutti bench` measures and predicts. docs/command.md explains the model of costs. */
#ifndef TUTTI_BENCH_BENCH_H
#define TUTTI_BENCH_BENCH_H

#include "tutti/trainer.h"

/* A worker's way to the others. */
typedef struct tt_bench_link {
    double latency_s;       /* of a round in which nothing is sent */
    double bytes_per_s;     /* of payload, in both directions at once */
    double core_s_per_byte; /* that carrying them takes from the computing */
    double touched_bytes;   /* of the lanes and of MPI, which measuring it left resident */
} tt_bench_link;

/* Collective, on two or more workers. */
TUTTI_MUST_USE tutti_status tt_bench_measure_link(tutti_job *job, tt_bench_link *link);
/* TCP over an Ethernet of this speed. */
tt_bench_link tt_bench_ethernet(double bits_per_s, double latency_s);

/* From the method that changes training least to the one that changes it most. */
typedef enum tt_bench_method {
    TT_BENCH_EXACT,
    TT_BENCH_BF16,
    TT_BENCH_8_BITS,
    TT_BENCH_LATE,
    TT_BENCH_POWER_SGD,
    TT_BENCH_1_BIT,
    TT_BENCH_THRESHOLD,
    TT_BENCH_BLOCK_MOMENTUM,
    TT_BENCH_METHODS
} tt_bench_method;

typedef struct tt_bench_method_info {
    const char *name;
    const char *setting; /* that chooses it in a config */
} tt_bench_method_info;

extern const tt_bench_method_info tt_bench_methods[TT_BENCH_METHODS];

/* For each worker, in a step. */
typedef struct tt_bench_cost {
    double efficiency; /* its speed, over that of one worker alone */
    double bytes, memory_bytes;
} tt_bench_cost;

enum { TT_BENCH_SIZES = 10, TT_BENCH_LABEL_SIZE = 64, TT_BENCH_MOST_OPS = 64 };

typedef struct tt_bench_prediction {
    size_t workers;
    tt_bench_cost costs[TT_BENCH_METHODS];
    tt_bench_method choice;
} tt_bench_prediction;

/* Instructions of one kind, in a step. */
typedef struct tt_bench_op {
    char label[TT_BENCH_LABEL_SIZE];
    double seconds, calls;
} tt_bench_op;

/* The times are those of this worker's share of a minibatch, without any exchange. */
typedef struct tt_bench_report {
    char kernels[TT_BENCH_LABEL_SIZE];
    int threads;
    uint64_t parameters;
    double samples, seconds; /* of a step */

    tt_bench_op ops[TT_BENCH_MOST_OPS]; /* the slowest first */
    size_t n_ops;

    bool has_predictions; /* not on a GPU, for which the model of costs is not made */
    double codec_seconds[TT_BENCH_METHODS];          /* of a step, on one of two workers */
    tt_bench_prediction predictions[TT_BENCH_SIZES]; /* for 2, 4, 8... workers */
} tt_bench_report;

typedef struct tt_bench_request {
    bool profiles;             /* fills in the ops */
    const tt_bench_link *link; /* fills in the codecs and the predictions, unless NULL */
} tt_bench_request;

/* These two are collective. The first spoils the trainer and its model for any other use. */
TUTTI_MUST_USE tutti_status tt_bench_training(tutti_trainer *trainer, const tutti_fit_options *fit,
                                              tt_bench_request request, tt_bench_report *report);
TUTTI_MUST_USE tutti_status tt_bench_builtin(tutti_job *job, const char *name,
                                             tutti_model_options options, tt_bench_request request,
                                             tt_bench_report *report);
/* NULL past the last. */
const char *tt_bench_builtin_name(size_t index);

#endif

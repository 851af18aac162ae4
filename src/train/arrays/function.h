/* A data-parallel function. A call has two stages. First *sweeps* over this worker's share give the
 * values per sample and the gradients, which the workers then reduce. Then one program without any
 * samples is fed those gradients, and computes the fixed outputs and the updates. */
#ifndef TUTTI_TRAIN_ARRAYS_FUNCTION_H
#define TUTTI_TRAIN_ARRAYS_FUNCTION_H

#include "train/arrays/intake.h"
#include "train/arrays/result.h"
#include "train/job.h"
#include "tutti/function.h"

/* An output, or the value of an update. */
typedef struct tt_outlet {
    tutti_output output;
    bool is_fixed;
    size_t place;    /* among the outputs of the first sweep or, if fixed, of the last program */
    double *reduced; /* of a value per sample: a row, and then the weight of its samples */
    tt_result result;
} tt_outlet;

typedef struct tt_gradient {
    tutti_node node;
    const tt_tensor *by;
    size_t sweep;
    double *values; /* a sum and then its weight, until it is divided by that */
} tt_gradient;

/* One for each loss, or else one for the values per sample, if there are any. */
typedef struct tt_sweep {
    TT_ARRAY(tutti_node) nodes; /* its loss comes first */
    bool *frozen;               /* by node; NULL without a loss */
    tt_adaptive program;
} tt_sweep;

struct tutti_function {
    tutti_job *job;
    tutti_model *model;
    atomic_bool is_busy;
    tt_arena arena;
    tutti_function_options options; /* with copies of the lists */
    tt_intake intake;
    uint64_t n_calls;

    tt_outlet *outlets; /* the outputs, and then the updates */
    size_t n_outlets;
    tutti_array *arrays;
    TT_ARRAY(tt_gradient) gradients;
    TT_ARRAY(tt_sweep) sweeps;
    bool has_batch_norm; /* that a sweep trains */
    void *gradient_buffer;
    TT_ARRAY(tutti_node) fixed_nodes;
    tt_runner last;
    TT_ARRAY(double) staged;
};

/* As in tutti/function.h. The first two are in function.c, and the call in function_call.c. */
TT_MUST_USE tutti_status tt_function_create(tutti_job *job, tutti_model *model,
                                            const tutti_function_options *options,
                                            tutti_function **function);
void tt_function_destroy(tutti_function *function);
TT_MUST_USE tutti_status tt_function_call(tutti_function *function, const tutti_batch *batch,
                                          size_t n_slices, const tutti_array **results);

/* Compiles the sweeps for the present form of the intake. */
TT_MUST_USE tutti_status tt_function_compile(tutti_function *function);

#endif

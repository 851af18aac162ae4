/* Where a model computes: on the CPU, or on an NVIDIA GPU. */
#ifndef TUTTI_DEVICE_H
#define TUTTI_DEVICE_H

#include "tutti/job.h"

typedef enum tutti_precision {
    TUTTI_PRECISION_FLOAT,  /* the tuned kernels */
    TUTTI_PRECISION_DOUBLE, /* the plain reference kernels, on the CPU alone */
    /* As float, but the network's matrix products round their factors to bf16. Values are held and
     * stored as floats. Faster on a GPU, and on a CPU with AVX512-BF16. */
    TUTTI_PRECISION_BF16,
    /* As float, but a GPU's matrix products may round their factors to TF32. */
    TUTTI_PRECISION_TF32
} tutti_precision;

/* A zeroed one is the CPU. */
typedef struct tutti_device {
    bool is_gpu;
    int number; /* of the GPU, among those that CUDA_VISIBLE_DEVICES leaves */
} tutti_device;

typedef struct tutti_device_options {
    /* "cpu";  "gpu", for a GPU by the worker's place on its host;  a GPU's number, such as "1";
     * or "auto", which is "gpu" if that works on every worker, and else "cpu". NULL is "auto" too,
     * but passes in silence where there is no GPU. */
    const char *name;
    tutti_precision precision; /* that the models will have */
    const int *excluded;       /* the numbers of GPUs to leave alone */
    size_t n_excluded;
} tutti_device_options;

/* Collective; or with a NULL job, for this process alone. Gives all workers a GPU, or none. A GPU
 * must first pass a quick test against the reference. A note or a warning tells the choice. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_device_choose(tutti_job *job,
                                                          const tutti_device_options *options,
                                                          tutti_device *device);

#endif

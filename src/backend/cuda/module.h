/* What tutti-cuda.so offers to the library that loads it. */
#ifndef TUTTI_BACKEND_CUDA_MODULE_H
#define TUTTI_BACKEND_CUDA_MODULE_H

#include "backend/device.h"

/* Raise the first term when a meaning changes. Most changes of layout show in the others. */
#define TT_CUDA_VERSION                                                                            \
    (int)((1 << 24) + (sizeof(tt_backend) << 14) + sizeof(tt_instr) + sizeof(tt_frame))

typedef struct tt_cuda_module {
    int version;
    /* Comes first. The module's failures then set the library's message, as its own do. */
    void (*attach)(void (*set_error)(const char *format, ...));
    /* Those that CUDA_VISIBLE_DEVICES leaves. Without any, it fails and says why. */
    tutti_status (*count)(int *n_gpus);
    tutti_status (*open)(int index, tt_device **device);
} tt_cuda_module;

#endif

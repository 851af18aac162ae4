/* NVIDIA GPUs, through the module tutti-cuda.so. TUTTI_CUDA_MODULE may name another file. */
#ifndef TUTTI_BACKEND_GPU_H
#define TUTTI_BACKEND_GPU_H

#include "backend/device.h"

/* Without any, it fails and says why. */
TT_MUST_USE tutti_status tt_gpu_count(int *n_gpus);
TT_MUST_USE tutti_status tt_gpu_open(int index, tt_device **device);

#endif

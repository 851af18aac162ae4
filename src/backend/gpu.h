/* NVIDIA GPUs, through the module that is loaded when one is first asked for. Messages are clauses,
 * so that they can follow a "since". */
#ifndef TUTTI_BACKEND_GPU_H
#define TUTTI_BACKEND_GPU_H

#include "backend/device.h"

/* At least one. Fails with TUTTI_ERR_UNSUPPORTED where there is none, and with TUTTI_ERR_SYSTEM
 * where there seems to be one that cannot be used. */
TT_MUST_USE tutti_status tt_gpu_count(int *n_gpus);
TT_MUST_USE tutti_status tt_gpu_open(int number, tt_device **device);

TT_MUST_USE tutti_status tt_gpu_check_type(tt_type type);

#endif

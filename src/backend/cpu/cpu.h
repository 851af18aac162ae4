/* The tuned back end: float kernels on a team of OpenMP threads. */
#ifndef TUTTI_BACKEND_CPU_H
#define TUTTI_BACKEND_CPU_H

#include "backend/cpu/kernels.h"
#include "backend/device.h"

TT_MUST_USE tutti_status tt_cpu_open(const tt_kernels *kernels, int threads, tt_device **device);

#endif

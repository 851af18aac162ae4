/* The calls of backend/peers.h, through NCCL. */
#ifndef TUTTI_BACKEND_CUDA_NCCL_CUH
#define TUTTI_BACKEND_CUDA_NCCL_CUH

#include "backend/cuda/gpu.cuh"

namespace tt {

extern const tt_peer_calls nccl_calls;

} // namespace tt

#endif

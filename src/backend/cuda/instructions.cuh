/* Running instructions. Each function here queues the kernels of one opcode. */
#ifndef TUTTI_BACKEND_CUDA_INSTRUCTIONS_CUH
#define TUTTI_BACKEND_CUDA_INSTRUCTIONS_CUH

#include "backend/cuda/gpu.cuh"

extern "C" {
#include "backend/fused.h"
}

namespace tt {

tutti_status reserve(gpu &g, const tt_instr *instrs, size_t count, const tt_frame *frame);
void run(gpu &g, const tt_instr *instrs, size_t count, const tt_frame *frame);

using instruction = void(gpu &g, const tt_instr &instr, const tt_frame &frame);

instruction run_map, run_product;

} // namespace tt

#endif

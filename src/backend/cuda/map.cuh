/* The pass that takes values through an instruction's steps. */
#ifndef TUTTI_BACKEND_CUDA_MAP_CUH
#define TUTTI_BACKEND_CUDA_MAP_CUH

#include "backend/cuda/matrix.cuh"

namespace tt {

/* The instruction's out = its steps of `source`, which may be that out, or missing for zeros. */
void apply_steps(gpu &g, const tt_instr &instr, const tt_frame &frame, matrix source);

} // namespace tt

#endif

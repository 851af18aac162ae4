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

instruction run_map, run_product, run_ordered_product, run_column_sum, run_row_reduction, run_move;
instruction run_lookup, run_lookup_grad, run_standardize, run_standardize_grad;
instruction run_lstm, run_lstm_grad, run_gru, run_gru_grad;
instruction run_attention, run_attention_grad, run_ctc, run_edit_distance;

} // namespace tt

#endif

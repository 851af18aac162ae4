#include "backend/cuda/instructions.cuh"

#include "backend/cuda/blas.cuh"
#include "backend/cuda/queue.cuh"
#include "backend/cuda/tables.cuh"

namespace tt {

/* No default, so that the compiler asks for a new opcode's kernels. */
static instruction *function_of(tt_opcode opcode, const tt_frame &frame) {
    switch (opcode) {
    case TT_MAP: return run_map;
    case TT_PRODUCT: return frame.n_slices ? run_ordered_product : run_product;
    case TT_COLUMN_SUM: return run_column_sum;
    case TT_ROW_SUM:
    case TT_ROW_LOG_SUM_EXP:
    case TT_ROW_ARGMAX:
    case TT_ROW_PICK: return run_row_reduction;
    case TT_JOIN:
    case TT_GATHER_COLUMNS:
    case TT_GATHER_FRAMES:
    case TT_SCATTER_FRAMES:
    case TT_STORE_STEP:
    case TT_RECALL:
    case TT_REMEMBER:
    case TT_POSITIONS: return run_move;
    case TT_LOOKUP: return run_lookup;
    case TT_LOOKUP_GRAD: return run_lookup_grad;
    case TT_STANDARDIZE: return run_standardize;
    case TT_STANDARDIZE_GRAD: return run_standardize_grad;
    case TT_LSTM: return run_lstm;
    case TT_LSTM_GRAD: return run_lstm_grad;
    case TT_GRU: return run_gru;
    case TT_GRU_GRAD: return run_gru_grad;
    case TT_ATTENTION: return run_attention;
    case TT_ATTENTION_GRAD: return run_attention_grad;
    case TT_CTC: return run_ctc;
    case TT_EDIT_DISTANCE: return run_edit_distance;
    case TT_SCAN:
    case TT_END_SCAN:
    case TT_AGREE:
    case TT_LEAD:
    case TT_CALL:
    case TT_OPCODE_COUNT: break;
    }
    return nullptr;
}

/* Scratch and tables grow as instructions ask for them, so there is only tidying to do here. */
tutti_status reserve(gpu &g, const tt_instr *, size_t, const tt_frame *) {
    free_retired(g);
    trim_tables(g);
    trim_plans(g);
    return status(g);
}

void run(gpu &g, const tt_instr *instrs, size_t count, const tt_frame *frame) {
    start_recording(g);
    for (const tt_instr *instr = instrs; instr < instrs + count && !has_failed(g); instr++) {
        reuse_scratch(g);
        if (instruction *function = function_of(instr->opcode, *frame))
            function(g, *instr, *frame);
        else
            fail(g, TUTTI_ERR_UNSUPPORTED, "it has no instruction number %d", instr->opcode);
    }
    submit_recording(g);
}

} // namespace tt

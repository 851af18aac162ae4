#include "backend/cuda/instructions.cuh"

#include "backend/cuda/blas.cuh"
#include "backend/cuda/queue.cuh"
#include "backend/cuda/tables.cuh"

namespace tt {

static instruction *function_of(tt_opcode opcode) {
    switch (opcode) {
    case TT_MAP: return run_map;
    case TT_PRODUCT: return run_product;
    default: return nullptr;
    }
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
        if (instruction *function = function_of(instr->opcode))
            function(g, *instr, *frame);
        else
            fail(g, TUTTI_ERR_UNSUPPORTED, "it has no instruction number %d", instr->opcode);
    }
    submit_recording(g);
}

} // namespace tt

#include "graph/emit.h"

#include <assert.h>

tt_operand tt_new_temporary(tt_emitter *e, size_t rows, size_t cols) {
    return (tt_operand){TT_UNPLACED, e->n_temporaries++, rows, cols, cols};
}

tt_operand tt_emit(tt_emitter *e, tt_instr instr) {
    if (e->status == TUTTI_OK) e->status = TT_PUSH(&e->program->instrs, instr);
    return instr.out;
}

tt_operand tt_emit_map(tt_emitter *e, tt_operand a, const tt_step *steps, size_t n_steps) {
    assert(n_steps <= TT_MAX_STEPS);
    tt_instr instr = {TT_MAP, .a = a, .n_steps = n_steps};
    size_t rows = a.rows, cols = a.cols;
    for (size_t i = 0; i < n_steps; i++) {
        instr.steps[i] = steps[i];
        if (!steps[i].x.space) continue;
        if (rows == 1) rows = steps[i].x.rows;
        cols = tt_max(cols, steps[i].x.cols);
    }
    instr.out = tt_new_temporary(e, rows, cols);
    return tt_emit(e, instr);
}

tt_operand tt_emit_fill(tt_emitter *e, size_t rows, size_t cols, tt_step step) {
    return tt_emit(
        e, (tt_instr){TT_MAP, tt_new_temporary(e, rows, cols), .n_steps = 1, .steps = {step}});
}

tt_operand tt_emit_product(tt_emitter *e, tt_operand a, tt_operand b, tt_transpose transpose) {
    bool of_a = transpose == TT_TRANSPOSE_A, of_b = transpose == TT_TRANSPOSE_B;
    tt_operand out = tt_new_temporary(e, of_a ? a.cols : a.rows, of_b ? b.rows : b.cols);
    return tt_emit(e, (tt_instr){TT_PRODUCT, out, a, b, of_a, of_b});
}

tt_operand tt_emit_by_row(tt_emitter *e, tt_opcode opcode, tt_operand a) {
    return tt_emit(e, (tt_instr){opcode, tt_new_temporary(e, a.rows, 1), a});
}

tt_operand tt_emit_column_sum(tt_emitter *e, tt_operand a) {
    return tt_emit(e, (tt_instr){TT_COLUMN_SUM, tt_new_temporary(e, 1, a.cols), a});
}

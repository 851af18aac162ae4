#include "graph/emit.h"

#include <assert.h>

tt_operand tt_new_temporary(tt_emitter *e, tt_axis axis, size_t rows, size_t cols) {
    tt_operand whole = {TT_UNPLACED, axis, e->temporaries.count, rows, cols, cols};
    if (e->status == TUTTI_OK) e->status = TT_PUSH(&e->temporaries, (tt_temporary){whole});
    return whole;
}

tt_operand tt_fold(tt_emitter *e, tt_operand x, size_t cols) {
    if (x.cols == cols) return x;
    bool has_gaps = x.cols != x.stride && !tt_is_fixed_row(x);
    if (has_gaps) x = tt_emit_map(e, x, NULL, 0);
    if (x.space == TT_UNPLACED && e->status == TUTTI_OK)
        e->temporaries.items[x.offset].is_dense = true;
    x.rows = x.rows * x.cols / cols;
    x.cols = x.stride = cols;
    return x;
}

tt_operand tt_emit(tt_emitter *e, tt_instr instr) {
    if (e->status == TUTTI_OK) e->status = TT_PUSH(&e->program->instrs, instr);
    return instr.out;
}

tt_operand tt_emit_map(tt_emitter *e, tt_operand a, const tt_step *steps, size_t n_steps) {
    assert(n_steps <= TT_MAX_STEPS);
    tt_instr instr = {TT_MAP, .a = a, .n_steps = n_steps};
    tt_operand like = a;
    size_t cols = a.cols;
    for (size_t i = 0; i < n_steps; i++) {
        instr.steps[i] = steps[i];
        if (!steps[i].x.space) continue;
        if (tt_is_fixed_row(like)) like = steps[i].x;
        cols = tt_max(cols, steps[i].x.cols);
    }
    instr.out = tt_new_like(e, like, cols);
    return tt_emit(e, instr);
}

tt_operand tt_emit_fill(tt_emitter *e, tt_operand like, size_t cols, tt_step step) {
    return tt_emit(e,
                   (tt_instr){TT_MAP, tt_new_like(e, like, cols), .n_steps = 1, .steps = {step}});
}

tt_operand tt_emit_constant(tt_emitter *e, tt_operand like, size_t cols, double value) {
    return tt_emit_fill(e, like, cols, (tt_step){TT_SHIFT, .constant = value});
}

tt_operand tt_emit_repeat(tt_emitter *e, tt_operand like, size_t cols, tt_operand a) {
    if (a.axis == like.axis && a.rows == like.rows && a.cols == cols) return a;
    return tt_emit(e, (tt_instr){TT_MAP, tt_new_like(e, like, cols), a});
}

tt_operand tt_emit_product(tt_emitter *e, tt_operand a, tt_operand b, tt_transpose transpose) {
    bool of_a = transpose == TT_TRANSPOSE_A, of_b = transpose == TT_TRANSPOSE_B;
    size_t cols = of_b ? b.rows : b.cols;
    tt_operand out = of_a ? tt_new_temporary(e, TT_FIXED, a.cols, cols) : tt_new_like(e, a, cols);
    return tt_emit(e, (tt_instr){TT_PRODUCT, out, a, b, of_a, of_b});
}

tt_operand tt_emit_by_row(tt_emitter *e, tt_opcode opcode, tt_operand a) {
    return tt_emit(e, (tt_instr){opcode, tt_new_like(e, a, 1), a});
}

tt_operand tt_emit_column_sum(tt_emitter *e, tt_operand a) {
    return tt_emit(e, (tt_instr){TT_COLUMN_SUM, tt_new_temporary(e, TT_FIXED, 1, a.cols), a});
}

tt_operand tt_emit_join(tt_emitter *e, tt_operand like, const tt_operand *parts, size_t count) {
    assert(count <= TT_MORE_INPUTS);
    tt_instr instr = {TT_JOIN};
    size_t cols = 0;
    for (size_t i = 0; i < count; i++) {
        instr.in[i] = parts[i];
        cols += parts[i].cols;
    }
    instr.out = tt_new_like(e, like, cols);
    return tt_emit(e, instr);
}

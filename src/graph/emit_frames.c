/* Moves in time, and the state that truncated training carries from window to window. */
#include "graph/emit.h"

tt_operand tt_emit_gather_frames(tt_emitter *e, tt_operand a, tt_axis axis, tt_taps taps,
                                 tt_operand outside) {
    tt_operand out = tt_new_temporary(e, axis, 1, (size_t)taps.count * a.cols);
    return tt_emit(e, (tt_instr){TT_GATHER_FRAMES, out, a, outside, .taps = taps});
}

tt_operand tt_emit_scatter_frames(tt_emitter *e, tt_operand a, tt_axis axis, tt_taps taps) {
    tt_operand out = tt_new_temporary(e, axis, 1, a.cols / (size_t)taps.count);
    return tt_emit(e, (tt_instr){TT_SCATTER_FRAMES, out, a, .taps = taps});
}

tt_operand tt_emit_sum_over_time(tt_emitter *e, tt_operand a) {
    return a.axis == TT_SEQUENCES ? a : tt_emit_scatter_frames(e, a, TT_SEQUENCES, TT_EVERY_FRAME);
}

tt_operand tt_emit_lengths(tt_emitter *e, tt_axis axis) {
    return tt_emit_sum_over_time(e, tt_emit_constant(e, tt_rows_along(axis), 1, 1));
}

tt_past tt_emit_recall(tt_emitter *e, tt_operand initial, size_t cols, size_t depth) {
    if (initial.space) initial = tt_emit_repeat(e, tt_rows_along(TT_SEQUENCES), cols, initial);
    if (!e->mode.truncated || depth == 0) return (tt_past){initial};
    if (initial.space && depth > 1)
        initial = tt_emit_gather_frames(e, initial, TT_SEQUENCES,
                                        (tt_taps){.count = (int32_t)depth}, TT_NOTHING);
    size_t all = depth * cols, *carried = &e->program->work[TT_SLOTS];
    tt_operand slots = {TT_WORK, TT_SLOTS, *carried, 1, all, all};
    *carried += all;
    tt_operand before = tt_new_temporary(e, TT_SEQUENCES, 1, all);
    return (tt_past){tt_emit(e, (tt_instr){TT_RECALL, before, initial, slots}), slots, depth};
}

/* It reads `before`, so no pass can move it ahead of the recall whose slots it overwrites. */
void tt_emit_remember(tt_emitter *e, tt_past history, tt_operand x) {
    if (!history.slots.space) return;
    int32_t depth = (int32_t)history.depth;
    tt_taps last = {depth, 1 - depth, 1, .from_end = true};
    tt_operand end = tt_emit_gather_frames(e, x, TT_SEQUENCES, last, history.before);
    tt_emit(e, (tt_instr){TT_REMEMBER, history.slots, end});
}

tt_operand tt_emit_fresh_only(tt_emitter *e, tt_operand gradient) {
    if (!e->mode.truncated) return gradient;
    return tt_emit(e, (tt_instr){TT_RECALL, tt_new_like(e, gradient, gradient.cols), gradient});
}

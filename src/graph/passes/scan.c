/* A scan runs a cycle's instructions on one frame of every sequence at a time. Those frames lie
 * apart, so the body works on small temporaries along TT_STEP: it loads what it reads from outside,
 * and stores what it computes. Pruning then drops the stores that nobody reads. */
#include <stdlib.h>

#include "graph/passes/passes.h"

typedef struct scan {
    tt_emitter *e;
    tt_axis axis;
    size_t *stand_ins; /* for each temporary: 1 + the number of its step's, or 0 */
} scan;

static tt_operand unfolded(const scan *s, size_t temporary) {
    return tt_unfold(s->e, s->e->temporaries.items[temporary].whole);
}

static size_t make_stand_in(scan *s, size_t temporary) {
    tt_temporary model = s->e->temporaries.items[temporary];
    size_t made = tt_new_temporary(s->e, TT_STEP, model.whole.rows, model.whole.cols).offset;
    if (s->e->status != TUTTI_OK) return temporary;
    s->e->temporaries.items[made].is_dense = model.is_dense;
    s->stand_ins[temporary] = 1 + made;
    return made;
}

static void load(scan *s, size_t temporary) {
    tt_operand out = unfolded(s, make_stand_in(s, temporary));
    tt_emit(s->e, (tt_instr){TT_GATHER_FRAMES, out, unfolded(s, temporary), .taps = {1, 0, 1, 1}});
}

static void redirect(const scan *s, tt_operand *operand) {
    operand->axis = TT_STEP;
    operand->offset = s->stand_ins[operand->offset] - 1;
}

static void emit_step(scan *s, tt_instr instr) {
    tt_operand *reads[TT_MAX_OPERANDS], *writes[TT_MAX_OPERANDS];
    for (size_t i = tt_is_delay(&instr) ? 0 : tt_instr_reads(&instr, reads); i-- > 0;) {
        if (reads[i]->axis != s->axis) continue;
        if (!s->stand_ins[reads[i]->offset]) load(s, reads[i]->offset);
        redirect(s, reads[i]);
    }
    tt_instr stores[TT_MAX_OPERANDS];
    size_t n_writes = tt_instr_writes(&instr, writes);
    for (size_t i = 0; i < n_writes; i++) {
        size_t whole = writes[i]->offset;
        tt_operand step = unfolded(s, make_stand_in(s, whole));
        stores[i] = (tt_instr){TT_STORE_STEP, unfolded(s, whole), step};
        redirect(s, writes[i]);
    }
    tt_emit(s->e, instr);
    for (size_t i = 0; i < n_writes; i++)
        tt_emit(s->e, stores[i]);
}

void tt_emit_scan(tt_emitter *e, const tt_instr *body, const size_t *order, size_t count) {
    const tt_instr *delay = &body[order[0]];
    for (size_t i = 1; i < count && !tt_is_delay(delay); i++)
        delay = &body[order[i]];
    bool backwards = (delay->taps.first > 0) == (delay->opcode == TT_GATHER_FRAMES);
    scan s = {e, delay->out.axis, calloc(e->temporaries.count + 1, sizeof *s.stand_ins)};
    if (!s.stand_ins) {
        e->status = TT_NO_MEMORY();
        return;
    }
    tt_emit(e, (tt_instr){TT_SCAN, .scan = {s.axis, backwards}});
    for (size_t i = 0; i < count && e->status == TUTTI_OK; i++)
        emit_step(&s, body[order[i]]);
    tt_emit(e, (tt_instr){TT_END_SCAN});
    free(s.stand_ins);
}

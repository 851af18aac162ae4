/* Places the temporaries so that those that are never alive together share memory. Each axis is
 * planned for one row, which makes the plan hold for any minibatch. */
#include <stdlib.h>

#include "graph/passes/passes.h"

enum { LINE = 16 }; /* floats in a cache line */

typedef struct placement {
    bool is_placed;
    tt_axis axis;
    size_t offset, size;
    size_t last_use; /* an instruction's number */
} placement;

typedef struct planner {
    tt_program *program;
    const tt_temporary *temporaries;
    placement *places;
    size_t count;
} planner;

/* Rows start on a cache line. Rows a multiple of 1 KiB apart would crowd into a few cache sets. */
static size_t padded_stride(size_t cols) {
    if (cols < LINE) return cols;
    size_t stride = tt_round_up(cols, LINE);
    return stride % 256 ? stride : stride + LINE;
}

static size_t lowest_free_offset(const planner *p, tt_axis axis, size_t size, size_t now) {
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (const placement *t = p->places; t < p->places + p->count; t++) {
            size_t end = t->offset + t->size;
            if (!t->is_placed || t->axis != axis || t->last_use < now) continue;
            if (offset >= end || offset + size <= t->offset) continue;
            offset = end;
            moved = true;
        }
    }
    return offset;
}

/* Gives a temporary its place when it first appears, and puts that place into `operand`. */
static void place(planner *p, tt_operand *operand, size_t now) {
    if (operand->space != TT_UNPLACED) return;
    const tt_temporary *temporary = &p->temporaries[operand->offset];
    placement *t = &p->places[operand->offset];
    tt_operand whole = temporary->whole;
    if (!temporary->is_dense) operand->stride = whole.stride = padded_stride(whole.cols);
    if (!t->is_placed) {
        size_t size = tt_round_up(whole.rows * whole.stride, whole.axis == TT_FIXED ? LINE : 1);
        size_t offset = lowest_free_offset(p, whole.axis, size, now);
        *t = (placement){true, whole.axis, offset, size, t->last_use};
        p->program->work[whole.axis] = tt_max(p->program->work[whole.axis], offset + size);
    }
    operand->space = TT_WORK;
    operand->offset = t->offset;
}

static void note_use(planner *p, tt_operand *operand, size_t now) {
    if (operand->space == TT_UNPLACED) p->places[operand->offset].last_use = now;
}

/* A scan counts as one moment, since each of its steps needs all that it uses. */
static void visit_operands(planner *p, void (*visit)(planner *, tt_operand *, size_t)) {
    tt_program *program = p->program;
    for (size_t i = 0; i < program->inputs.count; i++)
        visit(p, &program->inputs.items[i], 0);
    bool in_scan = false;
    for (size_t i = 0, now = 0; i < program->instrs.count; i++, now += !in_scan) {
        tt_instr *instr = &program->instrs.items[i];
        in_scan = instr->opcode == TT_SCAN || (in_scan && instr->opcode != TT_END_SCAN);
        tt_operand *operands[2 * TT_MAX_OPERANDS];
        size_t count = tt_instr_reads(instr, operands);
        count += tt_instr_writes(instr, operands + count);
        for (size_t k = 0; k < count; k++)
            visit(p, operands[k], now);
    }
    for (size_t i = 0; i < program->outputs.count; i++)
        visit(p, &program->outputs.items[i], program->instrs.count);
}

tutti_status tt_plan_memory(tt_emitter *e) {
    size_t count = e->temporaries.count;
    planner p = {e->program, e->temporaries.items, calloc(count + 1, sizeof(placement)), count};
    if (!p.places) return TT_NO_MEMORY();
    visit_operands(&p, note_use);
    visit_operands(&p, place);
    free(p.places);
    return TUTTI_OK;
}

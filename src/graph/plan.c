/* Places the temporaries so that those that are never alive together share memory. Values per
 * sample are planned for one row, which makes the plan hold for any size of minibatch. */
#include <stdlib.h>

#include "graph/compile.h"

enum { LINE = 16 }; /* floats in a cache line */

typedef struct temporary {
    tt_operand place; /* TT_NOWHERE until it has one */
    size_t size;
    size_t last_use; /* an instruction's number */
} temporary;

typedef struct planner {
    tt_program *program;
    temporary *temporaries;
    size_t count;
} planner;

/* Rows start on a cache line. Rows a multiple of 1 KiB apart would crowd into a few cache sets. */
static size_t padded_stride(size_t cols) {
    if (cols < LINE) return cols;
    size_t stride = tt_round_up(cols, LINE);
    return stride % 256 ? stride : stride + LINE;
}

static size_t lowest_free_offset(const planner *p, tt_space space, size_t size, size_t now) {
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (const temporary *t = p->temporaries; t < p->temporaries + p->count; t++) {
            size_t end = t->place.offset + t->size;
            if (t->place.space != space || t->last_use < now) continue;
            if (offset >= end || offset + size <= t->place.offset) continue;
            offset = end;
            moved = true;
        }
    }
    return offset;
}

/* Gives a temporary its place when it first appears, and puts that place into `operand`. */
static void place(planner *p, tt_operand *operand, size_t now) {
    if (operand->space != TT_UNPLACED) return;
    temporary *t = &p->temporaries[operand->offset];
    if (!t->place.space) {
        tt_space space = operand->rows ? TT_WORK_FIXED : TT_WORK_ROWS;
        size_t stride = padded_stride(operand->cols);
        t->size = operand->rows ? tt_round_up(operand->rows * stride, LINE) : stride;
        size_t offset = lowest_free_offset(p, space, t->size, now);
        t->place = (tt_operand){space, offset, operand->rows, operand->cols, stride};
        size_t *total = operand->rows ? &p->program->fixed_elements : &p->program->row_elements;
        *total = tt_max(*total, offset + t->size);
    }
    *operand = t->place;
}

static void note_use(planner *p, tt_operand *operand, size_t now) {
    if (operand->space == TT_UNPLACED) p->temporaries[operand->offset].last_use = now;
}

static void visit_operands(planner *p, void (*visit)(planner *, tt_operand *, size_t)) {
    tt_program *program = p->program;
    for (size_t i = 0; i < program->inputs.count; i++)
        visit(p, &program->inputs.items[i], 0);
    for (size_t now = 0; now < program->instrs.count; now++) {
        tt_operand *operands[2 * TT_MAX_OPERANDS];
        size_t count = tt_instr_reads(&program->instrs.items[now], operands);
        count += tt_instr_writes(&program->instrs.items[now], operands + count);
        for (size_t i = 0; i < count; i++)
            visit(p, operands[i], now);
    }
    for (size_t i = 0; i < program->outputs.count; i++)
        visit(p, &program->outputs.items[i], program->instrs.count);
}

tutti_status tt_plan_memory(tt_program *program, size_t n_temporaries) {
    planner p = {program, calloc(n_temporaries + 1, sizeof(temporary)), n_temporaries};
    if (!p.temporaries) return TT_NO_MEMORY();
    visit_operands(&p, note_use);
    visit_operands(&p, place);
    free(p.temporaries);
    return TUTTI_OK;
}

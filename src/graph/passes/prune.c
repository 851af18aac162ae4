#include <stdlib.h>

#include "graph/passes/passes.h"

size_t *tt_find_writers(const tt_emitter *e) {
    size_t *writers = malloc((e->temporaries.count + 1) * sizeof *writers);
    for (size_t i = 0; writers && i < e->temporaries.count; i++)
        writers[i] = TT_NO_WRITER;
    for (size_t i = 0; writers && i < e->program->instrs.count; i++) {
        tt_operand *writes[TT_MAX_OPERANDS];
        for (size_t k = tt_instr_writes(&e->program->instrs.items[i], writes); k-- > 0;)
            if (writes[k]->space == TT_UNPLACED) writers[writes[k]->offset] = i;
    }
    return writers;
}

/* True if that is news. */
static bool mark_needed(bool *needed, const tt_operand *operand) {
    if (operand->space != TT_UNPLACED || needed[operand->offset]) return false;
    return needed[operand->offset] = true;
}

static bool is_needed(const bool *needed, tt_instr *instr) {
    tt_operand *writes[TT_MAX_OPERANDS];
    size_t count = tt_instr_writes(instr, writes);
    for (size_t i = 0; i < count; i++)
        if (writes[i]->space != TT_UNPLACED || needed[writes[i]->offset]) return true;
    return count == 0;
}

/* One sweep is enough, unless there are cycles. */
static bool sweep(tt_program *program, bool *needed) {
    bool changed = false;
    for (size_t i = program->instrs.count; i-- > 0;) {
        tt_instr *instr = &program->instrs.items[i];
        tt_operand *reads[TT_MAX_OPERANDS];
        for (size_t k = is_needed(needed, instr) ? tt_instr_reads(instr, reads) : 0; k-- > 0;)
            changed |= mark_needed(needed, reads[k]);
    }
    return changed;
}

tutti_status tt_prune(tt_emitter *e) {
    tt_program *program = e->program;
    bool *needed = calloc(e->temporaries.count + 1, sizeof *needed);
    if (!needed) return TT_NO_MEMORY();
    for (size_t i = 0; i < program->outputs.count; i++)
        mark_needed(needed, &program->outputs.items[i]);
    while (sweep(program, needed))
        continue;

    size_t kept = 0;
    for (size_t i = 0; i < program->instrs.count; i++)
        if (is_needed(needed, &program->instrs.items[i]))
            program->instrs.items[kept++] = program->instrs.items[i];
    program->instrs.count = kept;
    for (size_t i = 0; i < program->inputs.count; i++) {
        tt_operand *input = &program->inputs.items[i];
        if (input->space && !needed[input->offset]) input->space = TT_NOWHERE;
    }
    free(needed);
    return TUTTI_OK;
}

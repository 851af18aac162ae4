/* Drops the instructions and the inputs that neither an output nor a gradient needs. */
#include <stdlib.h>

#include "graph/compile.h"

static void mark_needed(bool *needed, const tt_operand *operand) {
    if (operand->space == TT_UNPLACED) needed[operand->offset] = true;
}

static bool is_needed(const bool *needed, tt_operand operand) {
    return operand.space != TT_UNPLACED || needed[operand.offset];
}

tutti_status tt_prune(tt_program *program, size_t n_temporaries) {
    bool *needed = calloc(n_temporaries + 1, sizeof *needed);
    if (!needed) return TT_NO_MEMORY();
    for (size_t i = 0; i < program->outputs.count; i++)
        mark_needed(needed, &program->outputs.items[i]);

    tt_instr *instrs = program->instrs.items;
    for (size_t i = program->instrs.count; i-- > 0;) {
        tt_operand *reads[TT_MAX_OPERANDS];
        size_t n_reads = is_needed(needed, instrs[i].out) ? tt_instr_reads(&instrs[i], reads) : 0;
        while (n_reads > 0)
            mark_needed(needed, reads[--n_reads]);
    }

    size_t kept = 0;
    for (size_t i = 0; i < program->instrs.count; i++)
        if (is_needed(needed, instrs[i].out)) instrs[kept++] = instrs[i];
    program->instrs.count = kept;
    for (size_t i = 0; i < program->inputs.count; i++)
        if (!is_needed(needed, program->inputs.items[i]))
            program->inputs.items[i] = (tt_operand){0};
    free(needed);
    return TUTTI_OK;
}

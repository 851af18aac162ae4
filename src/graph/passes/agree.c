/* A gradient that is one sum over the samples has the same bits on any number of workers, since the
 * exchange completes its tree. One that is computed from sums has not: that of a weight which is
 * used twice, or scaled by a stabiliser. So the workers complete those sums first, all compute the
 * same gradient from them, and one of them hands it in. */
#include <stdlib.h>

#include "graph/passes/passes.h"

static bool delivers(const tt_instr *instr) {
    return instr->out.space == TT_GRADIENTS;
}

static void find_computed_from(tt_program *program, bool *is_computed_from) {
    for (size_t i = 0; i < program->instrs.count; i++) {
        tt_instr *instr = &program->instrs.items[i];
        tt_operand *reads[TT_MAX_OPERANDS];
        for (size_t k = delivers(instr) ? 0 : tt_instr_reads(instr, reads); k-- > 0;)
            if (reads[k]->space == TT_UNPLACED) is_computed_from[reads[k]->offset] = true;
    }
}

/* The scheduler will put the new instruction in its place. */
static void complete_sum(tt_emitter *e, size_t sum) {
    tt_operand whole = e->program->instrs.items[sum].out, own = tt_new_like(e, whole, whole.cols);
    e->program->instrs.items[sum].out = own;
    tt_emit(e, (tt_instr){TT_AGREE, whole, own});
}

static void rewrite(tt_emitter *e, const size_t *writers, const bool *is_computed_from) {
    for (size_t i = 0, count = e->program->instrs.count; i < count; i++) {
        tt_instr *instrs = e->program->instrs.items, *instr = &instrs[i];
        if (tt_sums_samples(instr) && is_computed_from[instr->out.offset]) {
            complete_sum(e, i);
        } else if (delivers(instr) && instr->a.space) {
            size_t source = instr->a.offset;
            if (is_computed_from[source] || !tt_sums_samples(&instrs[writers[source]]))
                instr->opcode = TT_LEAD;
        }
    }
}

tutti_status tt_agree_on_sums(tt_emitter *e) {
    size_t *writers = tt_find_writers(e);
    bool *is_computed_from = calloc(e->temporaries.count + 1, sizeof *is_computed_from);
    if (writers && is_computed_from) {
        find_computed_from(e->program, is_computed_from);
        rewrite(e, writers, is_computed_from);
    } else {
        e->status = TT_NO_MEMORY();
    }
    free(writers);
    free(is_computed_from);
    return e->status;
}

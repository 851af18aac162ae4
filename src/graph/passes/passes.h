/* What turns the ops' instructions into a program that can run, in the order of their use. Each
 * expects temporaries that are numbered, and written by one instruction. */
#ifndef TUTTI_GRAPH_PASSES_H
#define TUTTI_GRAPH_PASSES_H

#include "graph/emit.h"

/* Drops the instructions and the inputs that no output, gradient or carried state needs. */
TT_MUST_USE tutti_status tt_prune(tt_emitter *e);
/* For reproducible training: nothing may be computed from one worker's part of a sum. */
TT_MUST_USE tutti_status tt_agree_on_sums(tt_emitter *e);
/* Puts each instruction after those that it reads from, and makes a scan of each cycle. */
TT_MUST_USE tutti_status tt_schedule(tt_emitter *e);
TT_MUST_USE tutti_status tt_fuse(tt_emitter *e);
TT_MUST_USE tutti_status tt_plan_memory(tt_emitter *e);
/* This one comes after the plan. */
TT_MUST_USE tutti_status tt_cut_into_bands(tt_emitter *e);

/* For each temporary, the number of the instruction that writes it, or TT_NO_WRITER for an input.
 * NULL if memory runs out; otherwise the caller frees it. */
#define TT_NO_WRITER SIZE_MAX
size_t *tt_find_writers(const tt_emitter *e);

/* Within a cycle, these read another step's frames. */
static inline bool tt_is_delay(const tt_instr *instr) {
    return instr->opcode == TT_GATHER_FRAMES || instr->opcode == TT_SCATTER_FRAMES;
}

/* Emits a scan over the instructions `body[order[0]]`... of a cycle, which are in an order that
 * suits one step. */
void tt_emit_scan(tt_emitter *e, const tt_instr *body, const size_t *order, size_t count);

#endif

/* A flat list of instructions, with the places where values go in and come out. */
#ifndef TUTTI_BACKEND_PROGRAM_H
#define TUTTI_BACKEND_PROGRAM_H

#include "backend/instruction.h"
#include "base/arena.h"
#include "base/array.h"
#include "base/text.h"

/* A time axis has a row for every `stride` frames of its root, which an input lies along. */
typedef struct tt_axis_rule {
    tt_axis root;
    size_t stride;
} tt_axis_rule;

typedef struct tt_program {
    TT_ARRAY(tt_instr) instrs;
    /* One that nothing reads is TT_NOWHERE, but keeps its axis if its lengths are needed. */
    TT_ARRAY(tt_operand) inputs;
    TT_ARRAY(tt_operand) outputs; /* in pairs: a value, then its samples' weights or TT_NOWHERE */
    tt_axis_rule axes[TT_MAX_AXES];
    size_t n_axes;
    size_t work[TT_MAX_AXES]; /* the elements of each axis's temporaries, for one of its rows */
    tt_arena arena;           /* of the column maps */
} tt_program;

void tt_program_free(tt_program *program);

/* The operands of an instruction, in two lists. Each has room for TT_MAX_OPERANDS. */
enum { TT_MAX_OPERANDS = TT_MAX_STEPS + TT_MORE_INPUTS + 2 };
size_t tt_instr_reads(tt_instr *instr, tt_operand **operands);
size_t tt_instr_writes(tt_instr *instr, tt_operand **operands);

/* How many instructions must have run before the outputs are complete. */
size_t tt_program_outputs_ready(const tt_program *program);
/* How many must have run before the first `n_values` of the gradient at this offset are. */
size_t tt_program_gradient_ready(const tt_program *program, size_t offset, size_t n_values);

/* The first instruction with this opcode, or NULL. */
const tt_instr *tt_program_find(const tt_program *program, tt_opcode opcode);
bool tt_program_spans_time(const tt_program *program);

/* One line for each instruction. */
void tt_program_format(const tt_program *program, tt_text *text);

#endif

/* A flat list of instructions, with the places where values go in and come out. */
#ifndef TUTTI_BACKEND_PROGRAM_H
#define TUTTI_BACKEND_PROGRAM_H

#include "backend/instruction.h"
#include "base/array.h"
#include "base/text.h"

typedef struct tt_program {
    TT_ARRAY(tt_instr) instrs;
    TT_ARRAY(tt_operand) inputs; /* TT_NOWHERE for one that nothing reads */
    TT_ARRAY(tt_operand) outputs;
    size_t row_elements, fixed_elements; /* the sizes of the two work spaces */
} tt_program;

void tt_program_free(tt_program *program);

/* The operands of an instruction, in two lists. Each has room for TT_MAX_OPERANDS. */
enum { TT_MAX_OPERANDS = TT_MAX_STEPS + 2 };
size_t tt_instr_reads(tt_instr *instr, tt_operand **operands);
size_t tt_instr_writes(tt_instr *instr, tt_operand **operands);

/* How many instructions must have run before the outputs are complete. */
size_t tt_program_outputs_ready(const tt_program *program);
/* How many must have run before the gradients in this range of elements are complete. */
size_t tt_program_gradients_ready(const tt_program *program, tt_range range);

/* Whether the gradient at this offset is zero or one plain sum over the samples. Only then is it
 * the same however the samples are shared out, since nothing is computed from a partial sum. */
bool tt_program_gradient_is_one_sum(const tt_program *program, size_t offset);

/* One line for each instruction. */
void tt_program_format(const tt_program *program, tt_text *text);

#endif

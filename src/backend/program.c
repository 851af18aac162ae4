#include "backend/program.h"

#include <stdlib.h>

void tt_program_free(tt_program *program) {
    free(program->instrs.items);
    free(program->inputs.items);
    free(program->outputs.items);
    tt_arena_free(&program->arena);
    *program = (tt_program){0};
}

size_t tt_instr_reads(tt_instr *instr, tt_operand **operands) {
    size_t count = 0;
    if (instr->a.space) operands[count++] = &instr->a;
    if (instr->b.space) operands[count++] = &instr->b;
    for (tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++)
        if (step->x.space && step->kind != TT_STORE) operands[count++] = &step->x;
    for (size_t i = 0; i < TT_MORE_INPUTS; i++)
        if (instr->in[i].space) operands[count++] = &instr->in[i];
    return count;
}

size_t tt_instr_writes(tt_instr *instr, tt_operand **operands) {
    size_t count = 0;
    if (instr->out.space) operands[count++] = &instr->out;
    for (size_t i = 0; i < TT_MORE_OUTPUTS; i++)
        if (instr->also[i].space) operands[count++] = &instr->also[i];
    for (tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++)
        if (step->kind == TT_STORE) operands[count++] = &step->x;
    return count;
}

/* The count of instructions up to the last that writes to the first `n_values` at the place of
 * `target`. */
static size_t after_last_write(const tt_program *program, tt_operand target, size_t n_values) {
    for (size_t count = program->instrs.count; count > 0; count--) {
        tt_operand *writes[TT_MAX_OPERANDS];
        size_t n_writes = tt_instr_writes(&program->instrs.items[count - 1], writes);
        for (size_t i = 0; i < n_writes; i++)
            if (writes[i]->space == target.space && writes[i]->axis == target.axis &&
                writes[i]->offset == target.offset && writes[i]->column < n_values)
                return count;
    }
    return 0;
}

size_t tt_program_outputs_ready(const tt_program *program) {
    size_t count = 0;
    for (size_t i = 0; i < program->outputs.count; i++)
        count = tt_max(count, after_last_write(program, program->outputs.items[i], SIZE_MAX));
    return count;
}

size_t tt_program_gradient_ready(const tt_program *program, size_t offset, size_t n_values) {
    return after_last_write(program, (tt_operand){TT_GRADIENTS, TT_FIXED, offset}, n_values);
}

const tt_instr *tt_program_find(const tt_program *program, tt_opcode opcode) {
    for (size_t i = 0; i < program->instrs.count; i++)
        if (program->instrs.items[i].opcode == opcode) return &program->instrs.items[i];
    return NULL;
}

bool tt_program_spans_time(const tt_program *program) {
    for (size_t i = 0; i < program->instrs.count; i++)
        if (tt_opcode_table[program->instrs.items[i].opcode].spans_time) return true;
    return false;
}

static void format_operand(tt_text *text, tt_operand operand, bool transposed) {
    static const char *const spaces[] = {"", "temp", "work", "values", "gradients"};
    static const char *const axes[] = {"", "sequences", "slots", "step", "time"};
    if (!operand.space) return;
    tt_text_format(text, " %s@%zu", spaces[operand.space], operand.offset);
    if (operand.column) tt_text_format(text, "+%zu", operand.column);
    tt_text_format(text, "[%s", axes[tt_min(operand.axis, TT_TIME)]);
    if (operand.axis > TT_TIME) tt_text_format(text, "%d", (int)(operand.axis - TT_TIME));
    if (operand.axis == TT_FIXED || operand.rows > 1)
        tt_text_format(text, "%s%zu", operand.axis == TT_FIXED ? "" : "*", operand.rows);
    tt_text_format(text, " x %zu]%s", operand.cols, transposed ? "'" : "");
}

void tt_program_format(const tt_program *program, tt_text *text) {
    for (size_t i = 0; i < program->instrs.count; i++) {
        const tt_instr *instr = &program->instrs.items[i];
        format_operand(text, instr->out, false);
        for (size_t k = 0; k < TT_MORE_OUTPUTS; k++)
            format_operand(text, instr->also[k], false);
        tt_text_format(text, " = %s", tt_opcode_table[instr->opcode].name);
        format_operand(text, instr->a, instr->transpose_a);
        format_operand(text, instr->b, instr->transpose_b);
        for (size_t k = 0; k < TT_MORE_INPUTS; k++)
            format_operand(text, instr->in[k], false);
        for (const tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++) {
            tt_text_format(text, " | %s", tt_step_table[step->kind].name);
            format_operand(text, step->x, false);
            if (tt_step_table[step->kind].has_constant) tt_text_format(text, " %g", step->constant);
        }
        tt_text_format(text, "\n");
    }
}

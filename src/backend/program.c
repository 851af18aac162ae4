#include "backend/program.h"

#include <stdlib.h>

void tt_program_free(tt_program *program) {
    free(program->instrs.items);
    free(program->inputs.items);
    free(program->outputs.items);
    *program = (tt_program){0};
}

size_t tt_instr_reads(tt_instr *instr, tt_operand **operands) {
    size_t count = 0;
    if (instr->a.space) operands[count++] = &instr->a;
    if (instr->b.space) operands[count++] = &instr->b;
    for (tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++)
        if (step->x.space && step->kind != TT_STORE) operands[count++] = &step->x;
    return count;
}

size_t tt_instr_writes(tt_instr *instr, tt_operand **operands) {
    size_t count = 0;
    operands[count++] = &instr->out;
    for (tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++)
        if (step->kind == TT_STORE) operands[count++] = &step->x;
    return count;
}

/* The count of instructions up to the last that writes an operand which starts in `range`. */
static size_t after_last_write(const tt_program *program, tt_space space, tt_range range) {
    for (size_t count = program->instrs.count; count > 0; count--) {
        tt_operand *writes[TT_MAX_OPERANDS];
        size_t n_writes = tt_instr_writes(&program->instrs.items[count - 1], writes);
        for (size_t i = 0; i < n_writes; i++)
            if (writes[i]->space == space && writes[i]->offset >= range.begin &&
                writes[i]->offset < range.end)
                return count;
    }
    return 0;
}

size_t tt_program_outputs_ready(const tt_program *program) {
    size_t count = 0;
    for (size_t i = 0; i < program->outputs.count; i++) {
        tt_operand output = program->outputs.items[i];
        tt_range start = {output.offset, output.offset + 1};
        count = tt_max(count, after_last_write(program, output.space, start));
    }
    return count;
}

size_t tt_program_gradients_ready(const tt_program *program, tt_range range) {
    return after_last_write(program, TT_GRADIENTS, range);
}

bool tt_program_gradient_is_one_sum(const tt_program *program, size_t offset) {
    size_t ready = tt_program_gradients_ready(program, (tt_range){offset, offset + 1});
    if (ready == 0) return true;
    const tt_instr *last = &program->instrs.items[ready - 1];
    return last->n_steps == 0 && (!last->a.space || tt_sums_samples(last));
}

static void format_operand(tt_text *text, tt_operand operand, bool transposed) {
    static const char *const spaces[] = {"", "temp", "rows", "fixed", "values", "gradients"};
    if (!operand.space) return;
    tt_text_format(text, " %s@%zu[", spaces[operand.space], operand.offset);
    if (operand.rows)
        tt_text_format(text, "%zu", operand.rows);
    else
        tt_text_format(text, "n");
    tt_text_format(text, "x%zu]%s", operand.cols, transposed ? "'" : "");
}

void tt_program_format(const tt_program *program, tt_text *text) {
    for (size_t i = 0; i < program->instrs.count; i++) {
        const tt_instr *instr = &program->instrs.items[i];
        format_operand(text, instr->out, false);
        tt_text_format(text, " = %s", tt_opcode_names[instr->opcode]);
        format_operand(text, instr->a, instr->transpose_a);
        format_operand(text, instr->b, instr->transpose_b);
        for (const tt_step *step = instr->steps; step < instr->steps + instr->n_steps; step++) {
            tt_text_format(text, " | %s", tt_step_table[step->kind].name);
            format_operand(text, step->x, false);
            if (tt_step_table[step->kind].has_constant) tt_text_format(text, " %g", step->constant);
        }
        tt_text_format(text, "\n");
    }
}

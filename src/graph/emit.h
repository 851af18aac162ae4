/* How ops append instructions. Each result is a new temporary that is written once. Ops emit
 * freely: later passes drop what nobody reads, fuse what remains, and share the memory. */
#ifndef TUTTI_GRAPH_EMIT_H
#define TUTTI_GRAPH_EMIT_H

#include "backend/program.h"

typedef struct tt_emitter {
    tt_program *program;
    bool training;
    size_t n_temporaries;
    tutti_status status; /* the first failure; emitting goes on harmlessly after it */
} tt_emitter;

tt_operand tt_new_temporary(tt_emitter *e, size_t rows, size_t cols);

/* Appends the instruction, and returns its `out`. */
tt_operand tt_emit(tt_emitter *e, tt_instr instr);

/* TT_EMIT_MAP(e, a, {TT_ADD, b}, {TT_TANH}) is tanh(a + b). Its shape is that of the largest
 * operand; the others are repeated. */
#define TT_EMIT_MAP(e, a, ...)                                                                     \
    tt_emit_map(e, a, (const tt_step[]){__VA_ARGS__},                                              \
                sizeof((tt_step[]){__VA_ARGS__}) / sizeof(tt_step))
tt_operand tt_emit_map(tt_emitter *e, tt_operand a, const tt_step *steps, size_t n_steps);

/* One step on a matrix of zeros. */
tt_operand tt_emit_fill(tt_emitter *e, size_t rows, size_t cols, tt_step step);

typedef enum tt_transpose { TT_PLAIN, TT_TRANSPOSE_A, TT_TRANSPOSE_B } tt_transpose;
tt_operand tt_emit_product(tt_emitter *e, tt_operand a, tt_operand b, tt_transpose transpose);

/* One of the TT_ROW_ opcodes, which give a column. */
tt_operand tt_emit_by_row(tt_emitter *e, tt_opcode opcode, tt_operand a);
tt_operand tt_emit_column_sum(tt_emitter *e, tt_operand a);

#endif

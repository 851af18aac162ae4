#include "backend/reference/reference.h"

#include <stdlib.h>

#include "backend/host.h"
#include "backend/mistakes.h"
#include "backend/moves.h"
#include "backend/reference/instructions.h"

typedef struct reference_device {
    tt_device device;
    TT_ARRAY(double) scratch;
} reference_device;

static const struct {
    tt_reference_instr *run;
    tt_reference_need *need; /* NULL if it needs no scratch */
    tt_host_move *move;      /* instead of `run` */
} instructions[TT_DEVICE_OPCODES] = {
    [TT_MAP] = {tt_reference_elements},
    [TT_PRODUCT] = {tt_reference_elements},
    [TT_COLUMN_SUM] = {tt_reference_elements},
    [TT_ROW_SUM] = {tt_reference_elements},
    [TT_ROW_LOG_SUM_EXP] = {tt_reference_elements},
    [TT_ROW_ARGMAX] = {tt_reference_elements},
    [TT_ROW_PICK] = {tt_reference_elements},
    [TT_LSTM] = {tt_reference_lstm, tt_reference_lstm_need},
    [TT_LSTM_GRAD] = {tt_reference_lstm_grad, tt_reference_lstm_need},
    [TT_GRU] = {tt_reference_gru, tt_reference_gru_need},
    [TT_GRU_GRAD] = {tt_reference_gru_grad, tt_reference_gru_need},
    [TT_JOIN] = {.move = tt_host_join},
    [TT_GATHER_COLUMNS] = {tt_reference_gather_columns},
    [TT_GATHER_FRAMES] = {.move = tt_host_gather_frames},
    [TT_SCATTER_FRAMES] = {tt_reference_scatter_frames},
    [TT_STORE_STEP] = {.move = tt_host_store_step},
    [TT_RECALL] = {.move = tt_host_recall},
    [TT_REMEMBER] = {.move = tt_host_remember},
    [TT_POSITIONS] = {tt_reference_positions},
    [TT_LOOKUP] = {tt_reference_lookup},
    [TT_LOOKUP_GRAD] = {tt_reference_lookup_grad},
    [TT_STANDARDIZE] = {tt_reference_standardize},
    [TT_STANDARDIZE_GRAD] = {tt_reference_standardize_grad},
    [TT_ATTENTION] = {tt_reference_attention},
    [TT_ATTENTION_GRAD] = {tt_reference_attention_grad},
    [TT_CTC] = {tt_reference_ctc, tt_reference_ctc_need},
    [TT_EDIT_DISTANCE] = {tt_reference_edit_distance, tt_mistakes_scratch},
};

static void close_reference(tt_device *device) {
    free(((reference_device *)device)->scratch.items);
    free(device);
}

static tutti_status reserve(tt_device *device, const tt_instr *instrs, size_t count,
                            const tt_frame *frame) {
    reference_device *self = (reference_device *)device;
    for (size_t i = 0; i < count; i++) {
        const tt_instr *instr = &instrs[i];
        if (instr->opcode < TT_DEVICE_OPCODES && instructions[instr->opcode].need)
            TT_TRY(TT_RESERVE(&self->scratch, instructions[instr->opcode].need(instr, frame)));
    }
    return TUTTI_OK;
}

static void run(tt_device *device, const tt_instr *instrs, size_t count, const tt_frame *frame) {
    double *scratch = ((reference_device *)device)->scratch.items;
    for (const tt_instr *instr = instrs; instr < instrs + count; instr++) {
        if (instructions[instr->opcode].move)
            instructions[instr->opcode].move(instr, frame, 0, 1);
        else
            instructions[instr->opcode].run(instr, frame, scratch);
    }
}

static void blend(tt_device *device, const tt_blend *task) {
    (void)device;
    const double *x = task->x, *y = task->y;
    for (size_t i = 0; i < task->count; i++)
        ((double *)task->out)[i] =
            (task->a == 0 ? 0 : task->a * x[i]) + (task->b == 0 ? 0 : task->b * y[i]);
}

static const tt_backend backend = {
    .close = close_reference,
    .alloc = tt_host_alloc,
    .release = tt_host_release,
    .upload = tt_host_upload,
    .download = tt_host_download,
    .reserve = reserve,
    .run = run,
    .update = tt_reference_update,
    .blend = blend,
    .sum_of_squares = tt_reference_sum_of_squares,
    .encode = tt_reference_encode,
    .decode = tt_reference_decode,
    .low_rank = tt_reference_low_rank,
    .orthonormalize = tt_host_orthonormalize,
};

tutti_status tt_reference_open(tt_device **device) {
    reference_device *self = malloc(sizeof *self);
    *device = self ? &self->device : NULL;
    if (!self) return TT_NO_MEMORY();
    *self = (reference_device){{&backend, "reference", TT_DOUBLE, .threads = 1}};
    return TUTTI_OK;
}

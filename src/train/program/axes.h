/* Lays a minibatch out along a program's axes: which rows belong to which sequence and slice. */
#ifndef TUTTI_TRAIN_PROGRAM_AXES_H
#define TUTTI_TRAIN_PROGRAM_AXES_H

#include "backend/program.h"
#include "data/batch.h"

typedef struct tt_axis_memory {
    TT_ARRAY(uint32_t) starts, cuts;
    TT_ARRAY(tt_place) places;
    TT_ARRAY(uint64_t) keys;
} tt_axis_memory;

/* What a frame's axes point to. A zeroed one is ready to use. */
typedef struct tt_axes {
    tt_axis_memory memory[TT_MAX_AXES];
    size_t columns[TT_MAX_AXES]; /* for each root: a column of the batches that has its lengths */
    TT_ARRAY(tt_origin) origins;
} tt_axes;

void tt_axes_free(tt_axes *axes);

/* Sets all of the frame's axes but their memory. In a batch of frames each has the same rows. */
TT_MUST_USE tutti_status tt_axes_lay_out(tt_axes *axes, const tt_program *program,
                                         const tt_batch *batch, tt_frame *frame);

/* Moves TT_STEP to step `step` of a scan, which must be 0 or the next. False after the last. */
bool tt_axes_step(tt_axes *axes, const tt_instr *scan, size_t step, tt_frame *frame);

#endif
